import { basename } from "node:path";
import type { DirectoryReport } from "../../checkout/directory-report.ts";
import { directoryInfo, type SessionSummary, type State } from "../state/state.ts";
import { displayed, displayedPath } from "../text.ts";
import { filterRows, type Row } from "./filter.ts";
import { memoizeLast } from "./memoize.ts";

export interface SessionRow extends Row {
  session: SessionSummary;
  /** How many parents are above the session. */
  depth: number;
  /** `text` starts with these fields, in this order and joined by spaces. */
  fields: Record<"name" | "host" | "project" | "directory" | "branch" | "activity", string>;
}

export const sessionRows = (state: State): SessionRow[] =>
  filteredSessions(buildTree(state.sessions, state.home, state.directories), state.query);

const filteredSessions = memoizeLast(filterRows<SessionRow>);

function repositoryOf({ directory, workspace }: SessionSummary, directories: State["directories"]): string {
  return directoryInfo(directories, directory)?.repository ?? workspace;
}

/** Puts live sessions before ended ones, and groups each kind by repository, the most recently used first. */
function groupedByRepository(sessions: SessionSummary[], directories: State["directories"]): SessionSummary[] {
  const grouped = (some: SessionSummary[]): SessionSummary[] =>
    [...Map.groupBy(some, (session) => repositoryOf(session, directories)).values()].flat();
  const live = sessions.filter(({ activity }) => activity !== "ended");
  const ended = sessions.filter(({ activity }) => activity === "ended");
  return [...grouped(live), ...grouped(ended)];
}

/**
 * Each session's children, with the sessions that have no parent under the key `undefined`. A parent is placed where
 * its most recent subagent would be.
 */
function childrenByParent(sessions: SessionSummary[]): Map<SessionSummary | undefined, SessionSummary[]> {
  const byId = new Map(sessions.map((session) => [session.id, session]));
  const children = new Map<SessionSummary | undefined, SessionSummary[]>();
  const placed = new Set<SessionSummary>();
  for (const session of sessions) {
    // Ids can be used again, so parents may form a loop; it is cut where it closes.
    const climbed = new Set<SessionSummary>();
    let member: SessionSummary | undefined = session;
    while (member && !placed.has(member)) {
      placed.add(member);
      climbed.add(member);
      const recordedParent: SessionSummary | undefined = member.parent === null ? undefined : byId.get(member.parent);
      const parent: SessionSummary | undefined =
        recordedParent && climbed.has(recordedParent) ? undefined : recordedParent;
      const siblings = children.get(parent) ?? [];
      siblings.push(member);
      children.set(parent, siblings);
      member = parent;
    }
  }
  return children;
}

/** The rows in depth-first order, so that subagents go under their parent. */
const buildTree = memoizeLast(
  (recentFirst: SessionSummary[], home: string, directories: State["directories"]): SessionRow[] => {
    const children = childrenByParent(groupedByRepository(recentFirst, directories));
    const rows: SessionRow[] = [];
    const childrenOf = (parent: SessionSummary | undefined, depth: number) =>
      (children.get(parent) ?? []).map((session) => ({ session, depth })).reverse();
    const stack = childrenOf(undefined, 0);
    for (let next = stack.pop(); next; next = stack.pop()) {
      rows.push(sessionRow(next.session, next.depth, home, directories));
      for (const child of childrenOf(next.session, next.depth + 1)) stack.push(child);
    }
    return rows;
  },
);

/** A row is built again only when its session or its directory has changed. */
const rowCache = new WeakMap<SessionSummary, { row: SessionRow; report: DirectoryReport | undefined }>();

function sessionRow(
  session: SessionSummary,
  depth: number,
  home: string,
  directories: State["directories"],
): SessionRow {
  const { id, title, host, directory, activity, guard, relocation } = session;
  const report = directoryInfo(directories, directory);
  const cached = rowCache.get(session);
  if (cached?.row.depth === depth && cached.report === report) return cached.row;
  const fields: SessionRow["fields"] = {
    name: displayed(title ?? id),
    host: displayed(host ?? ""),
    project: displayed(basename(repositoryOf(session, directories)) || "/"),
    directory: displayedPath(directory, home),
    branch: displayed(report?.branch ?? ""),
    activity,
  };
  const words = [...Object.values(fields), title && displayed(id), guard && "guard", relocation?.state];
  const text = words.map((word) => word ?? "").join(" ");
  const row = { key: id, directory, text, session, depth, fields };
  rowCache.set(session, { row, report });
  return row;
}

export function liveSessionsOf({ sessions }: State): SessionSummary[] {
  return sessions.filter(({ activity }) => activity !== "ended");
}

/**
 * The checkouts where two or more live sessions work, with their ids. An alias counts as its owner, and a parent does
 * not count beside its own subagent.
 */
export function sharedCheckouts(state: State): Map<string, string[]> {
  const shared = new Map<string, string[]>();
  const groups = Map.groupBy(
    liveSessionsOf(state),
    ({ directory }) => directoryInfo(state.directories, directory)?.checkout ?? null,
  );
  for (const [checkout, members] of groups) {
    const parents = new Set(members.filter(({ isSubagent }) => isSubagent).map(({ parent }) => parent));
    const workers = new Set(members.map(({ owner }) => owner).filter((id) => !parents.has(id)));
    if (checkout !== null && workers.size > 1) shared.set(checkout, [...workers]);
  }
  return shared;
}
