import type { Session } from "../../session/types.ts";
import { attempt } from "../../system/errors.ts";
import type { Adapter } from "../contract.ts";
import type { HostEvent } from "../event.ts";
import { adapterState, saveState } from "./state.ts";

const MAX_TITLE_CHARACTERS = 80;
/** Bounds the work for a huge prompt, and leaves room for the spaces and escapes that are dropped. */
const MAX_READ_CHARACTERS = 100 * MAX_TITLE_CHARACTERS;

/** Stores the host's own title, else the first prompt. Called at every turn, as hosts name a conversation late. */
export function saveTitle(adapter: Adapter, event: HostEvent, session: Session): void {
  const storedTitle = adapterState(session).title;
  const hostTitle = event.title || attempt(() => adapter.titleOf?.(event));
  const prompt = event.kind === "turn-start" ? event.prompt : undefined;
  const title = asTitle(hostTitle || storedTitle || prompt || "");
  if (title !== "" && title !== storedTitle) saveState(session, { title });
}

/** Cuts a text to one short line with no control characters. */
export function asTitle(text: string): string {
  const plain = Bun.stripANSI(text.slice(0, MAX_READ_CHARACTERS)).replace(/[\s\p{Cc}]+/gu, " ");
  const characters = [...plain.trim()];
  if (characters.length <= MAX_TITLE_CHARACTERS) return characters.join("");
  return `${characters.slice(0, MAX_TITLE_CHARACTERS - 1).join("")}…`;
}
