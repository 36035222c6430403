import type { Visit } from "../session/history.ts";
import { basename } from "../system/path-text.ts";
import { filterRows } from "./filter.ts";
import { focusedSession, type SessionSummary, type State } from "./state.ts";
import { displayed, displayedPath } from "./text.ts";

export interface Row {
  key: string;
  directory: string;
  /** What the filter searches. */
  text: string;
}

export interface HistoryRow extends Row {
  role: "current" | "previous" | null;
  at: number | null;
}

export interface SessionRow extends Row {
  session: SessionSummary;
  /** How far below a top-level session it is. */
  depth: number;
  /** The parts of `text`, which joins them with spaces. */
  fields: [id: string, host: string, workspace: string, directory: string];
}

export const historyRows = (state: State): HistoryRow[] =>
  filteredHistory(buildHistory(focusedSession(state), state.visits, state.home), state.query);

export const sessionRows = (state: State): SessionRow[] =>
  filteredSessions(buildTree(state.sessions, state.home), state.query);

export function rowsOf(state: State): Row[] {
  return state.view === "history" ? historyRows(state) : sessionRows(state);
}

export function selectedIndex(state: State, rows: Row[] = rowsOf(state)): number {
  return state.selected === null
    ? 0
    : Math.max(
        rows.findIndex(({ key }) => key === state.selected),
        0,
      );
}

/** The session that keys act on. */
export function sessionInHand(state: State): SessionSummary | undefined {
  return state.view === "history" ? focusedSession(state) : sessionRows(state)[selectedIndex(state)]?.session;
}

const filteredHistory = remembering(filterRows<HistoryRow>);
const filteredSessions = remembering(filterRows<SessionRow>);

/** One row a directory, at its latest visit. The workspace is there even if the session never went back to it. */
const buildHistory = remembering((session: SessionSummary | undefined, visits: Visit[], home: string): HistoryRow[] => {
  if (!session) return [];
  const { directory: current, previous, workspace } = session;
  const visitedAt = new Map(visits.toReversed().map(({ directory, at }) => [directory, Date.parse(at)]));
  const directories = new Set([current, previous ?? current, ...visits.map(({ directory }) => directory), workspace]);
  return [...directories].map((directory) => ({
    key: directory,
    directory,
    text: displayedPath(directory, home),
    role: directory === current ? "current" : directory === previous ? "previous" : null,
    at: visitedAt.get(directory) ?? null,
  }));
});

/** Subagents go under their parent, and a family is as recent as its most recent member. */
const buildTree = remembering((sessions: SessionSummary[], home: string): SessionRow[] => {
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
      const named: SessionSummary | undefined = member.parent === null ? undefined : byId.get(member.parent);
      const parent: SessionSummary | undefined = named && climbed.has(named) ? undefined : named;
      if (!children.get(parent)?.push(member)) children.set(parent, [member]);
      member = parent;
    }
  }
  const rows: SessionRow[] = [];
  const below = (parent: SessionSummary | undefined, depth: number) =>
    (children.get(parent) ?? []).map((session) => ({ session, depth })).reverse();
  const stack = below(undefined, 0);
  for (let next = stack.pop(); next; next = stack.pop()) {
    rows.push(sessionRow(next.session, next.depth, home));
    for (const child of below(next.session, next.depth + 1)) stack.push(child);
  }
  return rows;
});

const knownRows = new WeakMap<SessionSummary, SessionRow>();

function sessionRow(session: SessionSummary, depth: number, home: string): SessionRow {
  const known = knownRows.get(session);
  if (known?.depth === depth) return known;
  const { id, host, workspace, directory } = session;
  const fields: SessionRow["fields"] = [
    displayed(id),
    displayed(host ?? ""),
    displayed(basename(workspace) || workspace),
    displayedPath(directory, home),
  ];
  const row = { key: id, directory, text: fields.join(" "), session, depth, fields };
  knownRows.set(session, row);
  return row;
}

/** Keeps the last answer, so that thousands of rows are not rebuilt for each use. */
function remembering<Args extends unknown[], Result>(compute: (...args: Args) => Result): (...args: Args) => Result {
  let last: { args: Args; result: Result } | undefined;
  return (...args) => {
    if (!last?.args.every((value, index) => value === args[index])) last = { args, result: compute(...args) };
    return last.result;
  };
}
