import { ancestorsOf, checkoutOf, othersIn, recordOf } from "../session/activity/presence.ts";
import type { SessionRecord } from "../session/store/record.ts";
import { printable } from "../system/text.ts";

// How messages name other sessions.

export const WORKTREE_ADVICE =
  "For a worktree of your own, use the cd tool's `worktree`, or run `cdsh worktree NAME` as a command of its own.";

const MAX_NAMES_SHOWN = 4;

/** The first few, and how many more there are. */
export function abridgedList(items: string[], limit: number = MAX_NAMES_SHOWN): string {
  return `${items.slice(0, limit).join(", ")}${items.length > limit ? ` and ${items.length - limit} more` : ""}`;
}

export function describeSessions(others: Pick<SessionRecord, "id">[]): string {
  return `${others.length === 1 ? "the session" : "the sessions"} ${abridgedList(others.map(({ id }) => sessionName(id)))}`;
}

/** A session's title and host, where it has them. The title or id is quoted, so that it cannot pass for an instruction. */
export function sessionName(id: string): string {
  const record = recordOf(id);
  const titled = record && [record, ...ancestorsOf(record)].find(({ adapter }) => adapter.title);
  const hasAncestorsTitle = titled && titled !== record;
  const kind = [record?.host, hasAncestorsTitle && "subagent"].filter(Boolean).join(" ");
  return printable(`${JSON.stringify(titled?.adapter.title ?? id)}${kind && ` (${kind})`}`);
}

export function sharingLine(others: Pick<SessionRecord, "id">[]): string {
  return `This ${describeSharing(others)}`;
}

function describeSharing(others: Pick<SessionRecord, "id">[]): string {
  return `checkout is also in use by ${describeSessions(others)}. ${WORKTREE_ADVICE}`;
}

/** Tells a session that has just arrived in its checkout who else is there. */
export function arrivalLines(record: SessionRecord): string[] {
  const others = othersIn(checkoutOf(record), record);
  return others.length > 0 ? [`this ${describeSharing(others)}`] : [];
}
