import { findCheckout } from "../../checkout/checkout.ts";
import { describeHead } from "../../checkout/repository.ts";
import { fencedWorktree } from "../../guard/fence.ts";
import { type Activity, activityOf, othersIn } from "../../session/activity/presence.ts";
import type { Config } from "../../session/config.ts";
import { type Level, sessionPosition, whyBroken } from "../../session/directory.ts";
import { isAlias } from "../../session/session.ts";
import { readGuard } from "../../session/store/guard-record.ts";
import type { Relocation } from "../../session/store/record.ts";
import { readRecord } from "../../session/store/store.ts";
import type { Session } from "../../session/types.ts";
import { errorMessage } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { homeDirectory, withTilde } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";

// A session's status, as JSON, as a table and as one line.

export interface GuardStatus {
  write: string[];
  read: string[] | null;
  worktree: string | null;
  /** Set when the guard's record cannot be read, which refuses everything. */
  error: string | null;
}

/** The public JSON shape. Fields may be added, never changed. */
export interface Status {
  session: string;
  host: string | null;
  workspace: string;
  directory: string;
  level: Level;
  override: string | null;
  previous: string | null;
  /** Where a move from outside takes the session once its turn ends. */
  waitingMove: string | null;
  /** Why the directory cannot be used, or null if it can. */
  broken: string | null;
  aliasOf: string | null;
  parent: string | null;
  relocation: Pick<Relocation, "target" | "state" | "error"> | null;
  guard: GuardStatus | null;
  /** The worktree that the session is fenced in. */
  fence: string | null;
  branch: string | null;
  /** The other live sessions in its checkout. */
  others: string[];
  title: string | null;
  activity: Activity;
}

export function statusOf(session: Session, config: Config): Status {
  const { record } = session;
  const { relocation } = record;
  const position = sessionPosition(record, config);
  const guard = guardStatusOf(session.id);
  const checkout = isDirectory(position.directory) ? findCheckout(position.directory) : null;
  const ownRecord = (isAlias(session) && readRecord(session.id)) || record;
  return {
    session: session.id,
    host: session.host,
    workspace: record.workspace,
    ...position,
    override: record.override?.directory ?? null,
    previous: record.previous,
    waitingMove: record.waitingMove?.to.directory ?? null,
    broken: whyBroken(record, config),
    aliasOf: isAlias(session) ? record.id : null,
    parent: isAlias(session) ? null : record.parent,
    relocation: relocation && { target: relocation.target, state: relocation.state, error: relocation.error },
    guard,
    fence: guard ? null : fencedWorktree(session, config),
    branch: checkout && describeHead(checkout),
    others: othersIn(checkout?.root ?? null, record).map(({ id }) => id),
    title: ownRecord.adapter.title ?? null,
    activity: activityOf(ownRecord),
  };
}

export function guardStatusOf(id: string): GuardStatus | null {
  try {
    const guard = readGuard(id);
    return guard && { write: guard.write, read: guard.read, worktree: guard.worktree, error: null };
  } catch (error) {
    return { write: [], read: [], worktree: null, error: errorMessage(error) };
  }
}

const LEVEL_NAMES: Record<Level, string> = {
  workdir: "the call's workdir",
  override: "the override",
  default: "CDSH_DEFAULT_DIR or defaultDir",
  "orchestrator-default": "_DEFAULT_WORKING_DIR",
  workspace: "the workspace",
};

/** The status for people and models, one fact a line. */
export function describeStatus(status: Status): string {
  const { relocation, guard } = status;
  const rows: [string, string | null][] = [
    ["session", status.host ? `${status.session} (${status.host})` : status.session],
    ["title", status.title],
    ["alias of", status.aliasOf],
    ["fork of", status.parent],
    ["workspace", status.workspace],
    ["directory", `${status.directory} (from ${LEVEL_NAMES[status.level]})`],
    ["branch", status.branch],
    ["others", status.others.join(", ") || null],
    ["broken", status.broken],
    ["waiting", status.waitingMove && `to move to ${status.waitingMove} when the turn ends`],
    ["previous", status.previous],
    ["relocation", relocation && `${relocation.state}: ${relocation.target}`],
    ["error", relocation?.error ?? null],
    ["guard", guard && describeGuard(guard)],
    ["fence", status.fence],
  ];
  return rows.flatMap(([name, value]) => (value === null ? [] : [`${name.padEnd(11)}${printable(value)}`])).join("\n");
}

/** For a prompt or a host's status line. */
export function statusLine({ directory, branch, broken, guard, fence }: Status): string {
  const place = withTilde(directory, homeDirectory());
  const marks = [branch, guard && "guarded", fence && "fenced", broken && "broken"].filter(Boolean);
  return printable(marks.length > 0 ? `${place} (${marks.join(", ")})` : place);
}

export function describeGuard({ write, read, error }: GuardStatus): string {
  if (error) return error.replaceAll("\n", " ");
  return `writes ${write.join(", ") || "nothing"}; reads ${read ? [...new Set([...read, ...write])].join(", ") : "anything"}`;
}
