import { ancestorsOf, checkoutOf, othersIn, recordOf } from "../session/presence.ts";
import type { SessionRecord } from "../session/record.ts";
import { printable } from "../system/text.ts";

export const OWN_WORKTREE =
  "For a worktree of your own, use the cd tool's `worktree`, or run `cdsh worktree NAME` as a command of its own.";

const NAMES_SHOWN = 4;

/** The first few, and how many more there are. */
export function listed(items: string[], limit: number = NAMES_SHOWN): string {
  return `${items.slice(0, limit).join(", ")}${items.length > limit ? ` and ${items.length - limit} more` : ""}`;
}

export function namesOf(others: Pick<SessionRecord, "id">[]): string {
  return `${others.length === 1 ? "the session" : "the sessions"} ${listed(others.map(({ id }) => sessionName(id)))}`;
}

/** Its title and host, where it has them. Quoted, so that neither a title nor an id can pass for an instruction. */
export function sessionName(id: string): string {
  const record = recordOf(id);
  const titled = record && [record, ...ancestorsOf(record)].find(({ adapter }) => adapter.title);
  const kind = [record?.host, titled && titled !== record && "subagent"].filter(Boolean).join(" ");
  return printable(`${JSON.stringify(titled?.adapter.title ?? id)}${kind && ` (${kind})`}`);
}

export function sharingLine(others: Pick<SessionRecord, "id">[]): string {
  return `This checkout is also in use by ${namesOf(others)}. ${OWN_WORKTREE}`;
}

/** For a session that has just arrived in its checkout. */
export function arrivalLines(record: SessionRecord): string[] {
  const others = othersIn(checkoutOf(record), record);
  return others.length > 0 ? [sharingLine(others).replace("This", "this")] : [];
}
