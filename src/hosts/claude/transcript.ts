import { nodeFs } from "../../system/files.ts";
import { linesWith } from "../../system/lines.ts";

const END_BYTES = 1 << 20;

/** The user's name for the conversation, else the model's, if either is near the end. */
export function titleIn(file: string): string | undefined {
  const lines = [...linesWith(file, '-title"', Math.max(0, nodeFs().statSync(file).size - END_BYTES))].reverse();
  const title =
    lines.find(({ customTitle }) => customTitle)?.customTitle ?? lines.find(({ aiTitle }) => aiTitle)?.aiTitle;
  return typeof title === "string" ? title : undefined;
}
