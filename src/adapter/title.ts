import type { Session } from "../session/session.ts";
import type { Adapter } from "./contract.ts";
import type { HostEvent } from "./event.ts";
import { adapterState, keepState } from "./state.ts";

const TITLE_LIMIT = 80;

/** Keeps the host's own title, else the first prompt. Hosts name a conversation late, so each end of a turn asks. */
export async function noteTitle(adapter: Adapter, event: HostEvent, session: Session): Promise<void> {
  const known = adapterState(session).title;
  const own = event.title || (await Promise.try(() => adapter.titleOf?.(event)).catch(() => undefined));
  const title = shortened(own || known || (event.kind === "turn-start" && event.prompt) || "");
  if (title !== "" && title !== known) keepState(session, { title });
}

/** One line of plain text. */
function shortened(text: string): string {
  const plain = Bun.stripANSI(text.slice(0, 100 * TITLE_LIMIT)).replace(/[\s\p{Cc}]+/gu, " ");
  const characters = [...plain.trim()];
  return characters.length > TITLE_LIMIT ? `${characters.slice(0, TITLE_LIMIT - 1).join("")}…` : characters.join("");
}
