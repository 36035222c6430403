import type { ReactElement } from "react";
import { sessionFolder } from "../../session/store/locations.ts";
import { matchPositions } from "../rows/filter.ts";
import { type HistoryRow, historyRows } from "../rows/history.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedIndex } from "../state/selection.ts";
import { focusedSession, type SessionSummary, type State } from "../state/state.ts";
import { age, fitted, gap, highlighted, paragraph, type Span, span, widthOf } from "../text.ts";
import { branchLabel, isGone, Lines, pointer, rowTone } from "./lines.tsx";

const MARKS = { current: span("● ", "good"), previous: span("- ", "warning") };
const ROLE_WIDTH = "workspace".length;
const MARK_WIDTH = 4;
const MIN_BRANCH_WIDTH = 4;
const MIN_PATH_WIDTH = 32;
const MIN_COLUMNS_FOR_ROLES = 70;
const AGE_WIDTH = 3;
const GAP_COLUMNS = 2;

export function HistoryView({ state }: { state: State }): ReactElement {
  const session = focusedSession(state);
  const lines = session ? historyLines(state, session) : [[], ...noSessionLines(state)];
  return <Lines lines={lines} width={state.size.columns} height={layoutOf(state).listRows} />;
}

function historyLines(state: State, session: SessionSummary): Span[][] {
  const rows = historyRows(state);
  const selected = rows[selectedIndex(state, rows)];
  if (!selected) return [[gap(2), span("No directory matches.", "quiet")]];
  const visible = rows.slice(state.top, state.top + layoutOf(state).listRows);
  const widths = columnWidths(visible, state);
  const lines = visible.map((row) => {
    const info = state.directories.get(row.directory);
    const tone = rowTone({ isSelected: row === selected, isInactive: isGone(info) });
    const role = row.role ?? (row.directory === session.workspace ? "workspace" : "");
    return [
      pointer(row === selected),
      row.role ? MARKS[row.role] : gap(2),
      ...fitted(highlighted(row.path, tone, matchPositions(row.text, state.query)), widths.path, "tail"),
      gap(GAP_COLUMNS),
      ...fitted([branchLabel(info)], widths.branch),
      ...fitted([gap(GAP_COLUMNS), span(role, "quiet")], widths.role),
      span(age(row.at, state.now).padStart(GAP_COLUMNS + AGE_WIDTH), "quiet"),
    ];
  });
  const advice = adviceFor(session, state);
  return advice === null ? lines : [...lines, [], ...paragraph(advice, "quiet", state.size.columns - 2)];
}

/** The role's width includes the gap before it, and is 0 in a narrow window. */
function columnWidths(rows: HistoryRow[], state: State): Record<"path" | "branch" | "role", number> {
  const { columns } = state.size;
  const widest = (cell: (row: HistoryRow) => Span): number => Math.max(...rows.map((row) => widthOf([cell(row)])));
  const longestBranch = widest(({ directory }) => branchLabel(state.directories.get(directory)));
  const branch = Math.max(Math.min(longestBranch, Math.floor(columns / 4)), MIN_BRANCH_WIDTH);
  const role = columns >= MIN_COLUMNS_FOR_ROLES ? GAP_COLUMNS + ROLE_WIDTH : 0;
  const room = columns - (MARK_WIDTH + GAP_COLUMNS + branch + role + GAP_COLUMNS + AGE_WIDTH + 1);
  // On a wide screen the other columns stay near the paths.
  const longestPath = widest(({ path }) => span(path));
  return { path: Math.min(room, Math.max(longestPath, MIN_PATH_WIDTH)), branch, role };
}

function adviceFor({ workspace, previous }: SessionSummary, { query, directories }: State): string | null {
  if (query !== "") return null;
  if (isGone(directories.get(workspace)))
    return "Its workspace is gone. To give it another, select a directory or type a path such as ~/project, and press ^O.";
  return previous === null ? "This session has not moved yet. Each `cd` that its agent makes will appear here." : null;
}

function noSessionLines({ focus, faults, size }: State): Span[][] {
  if (focus === null) return paragraph("No session is known here, so there is no history.", "quiet", size.columns - 2);
  const fault = faults.get(sessionFolder(focus));
  if (fault) return paragraph(fault, "danger", size.columns - 2);
  const advice = "This session has run nothing yet. It will appear here with its first command, such as:";
  return [...paragraph(advice, "plain", size.columns - 2), [], [gap(4), span("cdsh -c 'cd DIR'", "accent")]];
}
