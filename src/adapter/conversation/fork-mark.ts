import { stat } from "../../system/files.ts";
import { isObject } from "../../system/json.ts";
import { linesWith } from "../../system/lines.ts";

/** The source of a fork, for hosts that mark each copied line of a transcript. A fork of a fork has the newest last. */
export function sourceMarkedIn(transcript: string | undefined): string | null {
  if (transcript === undefined || !stat(transcript)) return null;
  let source: unknown = null;
  for (const { forkedFrom: mark } of linesWith(transcript, '"forkedFrom"')) if (isObject(mark)) source = mark.sessionId;
  return typeof source === "string" ? source : null;
}
