import { checkoutOf, othersIn } from "../session/presence.ts";
import type { SessionRecord } from "../session/record.ts";
import { printable } from "../system/text.ts";

export const OWN_WORKTREE = "For a worktree of your own, use the cd tool's `worktree`, or `cdsh worktree BRANCH`.";

const NAMES_SHOWN = 4;

/** Quoted, so that an id cannot pass for an instruction. */
export function namesOf(others: Pick<SessionRecord, "id">[]): string {
  const names = others.slice(0, NAMES_SHOWN).map(({ id }) => printable(JSON.stringify(id)));
  const more = others.length > NAMES_SHOWN ? ` and ${others.length - NAMES_SHOWN} more` : "";
  return `${others.length === 1 ? "the session" : "the sessions"} ${names.join(", ")}${more}`;
}

export function sharingLine(others: Pick<SessionRecord, "id">[]): string {
  return `This checkout is also in use by ${namesOf(others)}. ${OWN_WORKTREE}`;
}

/** For a session that has just arrived in its checkout. */
export function arrivalLines(record: SessionRecord): string[] {
  const others = othersIn(checkoutOf(record), record);
  return others.length > 0 ? [sharingLine(others).replace("This", "this")] : [];
}
