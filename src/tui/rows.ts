import { basename } from "node:path";
import type { Survey } from "../checkout/survey.ts";
import type { Visit } from "../session/history.ts";
import type { DiffQuery } from "./diff.ts";
import { filterRows, type Row, remembering } from "./filter.ts";
import { completions, focusedSession, type SessionSummary, type State, typedPath } from "./state.ts";
import { displayed, displayedPath } from "./text.ts";
import { type ChangeRow, type CheckoutRow, changeRows, checkoutRows } from "./work-rows.ts";

export interface HistoryRow extends Row {
  /** The start of `text`. */
  path: string;
  role: "current" | "previous" | null;
  at: number | null;
}

export interface SessionRow extends Row {
  session: SessionSummary;
  /** How far below a top-level session it is. */
  depth: number;
  /** The parts of `text`, which joins them with spaces. The id follows them. */
  fields: [name: string, host: string, project: string, directory: string, branch: string, activity: string];
}

export const historyRows = (state: State): HistoryRow[] => {
  const visited = buildHistory(focusedSession(state), state.visits, state.home, state.facts);
  return withTypedPath(state, filteredHistory(visited, state.query));
};

export const sessionRows = (state: State): SessionRow[] =>
  filteredSessions(buildTree(state.sessions, state.home, state.facts), state.query);

/** A path that starts with a dot is surely meant as one. Any other comes first only once it is known to exist. */
function withTypedPath(state: State, matches: HistoryRow[]): HistoryRow[] {
  const typed = typedPath(state);
  if (typed === null) return matches;
  const known = state.facts.get(typed.directory);
  const exists = typeof known === "object" ? known.exists : state.query.startsWith(".") || matches.length === 0;
  const rowOf = (directory: string): HistoryRow =>
    matches.find(({ key }) => key === directory) ?? historyRow(directory, state.home, state.facts);
  const directories = [
    ...(exists ? [typed.directory] : []),
    ...completions(state, typed),
    ...matches.map(({ key }) => key),
  ];
  return [...new Set(directories)].map(rowOf);
}

export function rowsOf(state: State): Row[] {
  return { work: checkoutRows, changes: changeRows, sessions: sessionRows, history: historyRows }[state.view](state);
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
  const { view, changesOf, sessions } = state;
  if (view === "history") return focusedSession(state);
  if (view === "sessions") return sessionRows(state)[selectedIndex(state)]?.session;
  if (view === "work") return checkoutInHand(state)?.agents[0];
  const id = changesOf && "session" in changesOf ? changesOf.session : changeInHand(state)?.change.session;
  return sessions.find((session) => session.id === id);
}

export function checkoutInHand(state: State): CheckoutRow | undefined {
  return state.view === "work" ? checkoutRows(state)[selectedIndex(state)] : undefined;
}

export function changeInHand(state: State): ChangeRow | undefined {
  return state.view === "changes" ? changeRows(state)[selectedIndex(state)] : undefined;
}

/** The diff that belongs to the selected row. */
export function diffInHand(state: State): DiffQuery | null {
  const [checkout, change] = [checkoutInHand(state)?.checkout, changeInHand(state)?.change];
  const part = state.pager?.part ?? "all";
  if (checkout) return { kind: "work-diff", repository: checkout.commonDirectory, root: checkout.root, part };
  return change ? { kind: "change-diff", id: change.id } : null;
}

/** Null until that diff has been read. */
export function diffShown(state: State): State["diff"] {
  return Bun.deepEquals(state.diff?.query, diffInHand(state)) ? state.diff : null;
}

const filteredHistory = remembering(filterRows<HistoryRow>);
const filteredSessions = remembering(filterRows<SessionRow>);

/** One row a directory, at its latest visit. The workspace is there even if the session never went back to it. */
const buildHistory = remembering(
  (session: SessionSummary | undefined, visits: Visit[], home: string, facts: State["facts"]): HistoryRow[] => {
    if (!session) return [];
    const { directory: current, previous, workspace } = session;
    const visitedAt = new Map(visits.toReversed().map(({ directory, at }) => [directory, Date.parse(at)]));
    const directories = new Set([current, previous ?? current, ...visits.map(({ directory }) => directory), workspace]);
    return [...directories].map((directory) => ({
      ...historyRow(directory, home, facts),
      role: directory === current ? "current" : directory === previous ? "previous" : null,
      at: visitedAt.get(directory) ?? null,
    }));
  },
);

function historyRow(directory: string, home: string, facts: State["facts"]): HistoryRow {
  const path = displayedPath(directory, home);
  return {
    key: directory,
    directory,
    path,
    text: `${path} ${displayed(surveyOf(facts, directory)?.branch ?? "")}`,
    role: null,
    at: null,
  };
}

function surveyOf(facts: State["facts"], directory: string): Survey | undefined {
  const known = facts.get(directory);
  return known === "slow" ? undefined : known;
}

function repositoryOf({ directory, workspace }: SessionSummary, facts: State["facts"]): string {
  return surveyOf(facts, directory)?.repository ?? workspace;
}

/** The live ones first. Among each kind, a repository's stay together, where its most recent one is. */
function inOrder(sessions: SessionSummary[], facts: State["facts"]): SessionSummary[] {
  return [false, true].flatMap((hasEnded) => {
    const alike = sessions.filter(({ activity }) => (activity === "ended") === hasEnded);
    return [...Map.groupBy(alike, (session) => repositoryOf(session, facts)).values()].flat();
  });
}

/** Subagents go under their parent, and a family stands where its first member would. */
const buildTree = remembering((recentFirst: SessionSummary[], home: string, facts: State["facts"]): SessionRow[] => {
  const sessions = inOrder(recentFirst, facts);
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
    rows.push(sessionRow(next.session, next.depth, home, facts));
    for (const child of below(next.session, next.depth + 1)) stack.push(child);
  }
  return rows;
});

const knownRows = new WeakMap<SessionSummary, { row: SessionRow; survey: Survey | undefined }>();

function sessionRow(session: SessionSummary, depth: number, home: string, facts: State["facts"]): SessionRow {
  const { id, title, host, directory, activity, guard, relocation } = session;
  const survey = surveyOf(facts, directory);
  const known = knownRows.get(session);
  if (known?.row.depth === depth && known.survey === survey) return known.row;
  const fields: SessionRow["fields"] = [
    displayed(title ?? id),
    displayed(host ?? ""),
    displayed(basename(repositoryOf(session, facts)) || "/"),
    displayedPath(directory, home),
    displayed(survey?.branch ?? ""),
    activity,
  ];
  const words = [...fields, title && displayed(id), guard && "guard", relocation?.state];
  const text = words.map((word) => word ?? "").join(" ");
  const row = { key: id, directory, text, session, depth, fields };
  knownRows.set(session, { row, survey });
  return row;
}

export function liveSessions({ sessions }: State): SessionSummary[] {
  return sessions.filter(({ activity }) => activity !== "ended");
}

/**
 * The checkouts where two or more live sessions work, with their ids. An alias is its owner, and a parent does
 * not count beside its own subagent.
 */
export function sharedCheckouts(state: State): Map<string, string[]> {
  const shared = new Map<string, string[]>();
  const groups = Map.groupBy(liveSessions(state), ({ directory }) => {
    const facts = state.facts.get(directory);
    return typeof facts === "object" ? facts.checkout : null;
  });
  for (const [checkout, members] of groups) {
    const parents = new Set(members.filter(({ isSubagent }) => isSubagent).map(({ parent }) => parent));
    const workers = new Set(members.map(({ owner }) => owner).filter((id) => !parents.has(id)));
    if (checkout !== null && workers.size > 1) shared.set(checkout, [...workers]);
  }
  return shared;
}

/** The relocations that the user should hear of. The first is the one in the banner. */
export function pendingRelocations(state: State): SessionSummary[] {
  const inHand = sessionInHand(state);
  const isWaiting = ({ relocation }: SessionSummary): boolean => relocation?.state === "awaiting-user";
  const others = state.sessions.filter((other) => isWaiting(other) && !other.isAlias && other.id !== inHand?.owner);
  if (!inHand?.relocation) return others;
  return isWaiting(inHand) ? [inHand, ...others] : [...others, inHand];
}
