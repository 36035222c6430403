import type { Visit } from "../../session/store/history.ts";
import { directoryInfo, focusedSession, type SessionSummary, type State } from "../state/state.ts";
import { pathCompletions, typedPath } from "../state/typed-path.ts";
import { displayed, displayedPath } from "../text.ts";
import { filterRows, type Row } from "./filter.ts";
import { memoizeLast } from "./memoize.ts";

export interface HistoryRow extends Row {
  /** The directory as displayed. `text` starts with it. */
  path: string;
  role: "current" | "previous" | null;
  at: number | null;
}

export const historyRows = (state: State): HistoryRow[] => {
  const visited = buildHistory(focusedSession(state), state.visits, state.home, state.directories);
  return withTypedPath(state, filteredHistory(visited, state.query));
};

/**
 * Puts a typed path and its completions before the `matches`. The path itself is listed if it exists. Until that is
 * known, it is listed only if it cannot be a filter: it starts with a dot, or it matches no row.
 */
function withTypedPath(state: State, matches: HistoryRow[]): HistoryRow[] {
  const typed = typedPath(state);
  if (typed === null) return matches;
  const cannotBeFilter = state.query.startsWith(".") || matches.length === 0;
  const listsTypedPath = directoryInfo(state.directories, typed.directory)?.exists ?? cannotBeFilter;
  const rowOf = (directory: string): HistoryRow =>
    matches.find(({ key }) => key === directory) ?? historyRow(directory, state.home, state.directories);
  const paths = [
    ...(listsTypedPath ? [typed.directory] : []),
    ...pathCompletions(state, typed),
    ...matches.map(({ key }) => key),
  ];
  return [...new Set(paths)].map(rowOf);
}

const filteredHistory = memoizeLast(filterRows<HistoryRow>);

/** Lists each directory once, at its latest visit. The workspace is there even if the session never went back to it. */
const buildHistory = memoizeLast(
  (
    session: SessionSummary | undefined,
    visits: Visit[],
    home: string,
    directories: State["directories"],
  ): HistoryRow[] => {
    if (!session) return [];
    const { directory: current, previous, workspace } = session;
    const visitedAt = new Map(visits.toReversed().map(({ directory, at }) => [directory, Date.parse(at)]));
    const roles = new Map<string | null, HistoryRow["role"]>().set(previous, "previous").set(current, "current");
    const paths = new Set([current, previous ?? current, ...visits.map(({ directory }) => directory), workspace]);
    return [...paths].map((directory) => ({
      ...historyRow(directory, home, directories),
      role: roles.get(directory) ?? null,
      at: visitedAt.get(directory) ?? null,
    }));
  },
);

function historyRow(directory: string, home: string, directories: State["directories"]): HistoryRow {
  const path = displayedPath(directory, home);
  return {
    key: directory,
    directory,
    path,
    text: `${path} ${displayed(directoryInfo(directories, directory)?.branch ?? "")}`,
    role: null,
    at: null,
  };
}
