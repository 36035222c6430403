import type { ReactElement } from "react";
import { sessionFolder } from "../../session/store/locations.ts";
import { matchPositions } from "../rows/filter.ts";
import { type HistoryRow, historyRows } from "../rows/history.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedIndex } from "../state/selection.ts";
import { focusedSession, type State } from "../state/state.ts";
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
  const { listRows } = layoutOf(state);
  return <Lines lines={historyLines(state, listRows)} width={state.size.columns} height={listRows} />;
}

function historyLines(state: State, listRows: number): Span[][] {
  const { columns } = state.size;
  const session = focusedSession(state);
  if (!session) return [[], ...noSessionLines(state)];
  const rows = historyRows(state);
  if (rows.length === 0) return [[gap(2), span("No directory matches.", "quiet")]];

  const selected = rows[selectedIndex(state, rows)];
  const visible = rows.slice(state.top, state.top + listRows);
  const branchOf = ({ directory }: HistoryRow): Span => branchLabel(state.directories.get(directory));
  const widest = (cell: (row: HistoryRow) => Span): number => Math.max(...visible.map((row) => widthOf([cell(row)])));
  const branchWidth = Math.min(
    Math.max(widest(branchOf), MIN_BRANCH_WIDTH),
    Math.max(Math.floor(columns / 4), MIN_BRANCH_WIDTH),
  );
  const hasRoles = columns >= MIN_COLUMNS_FOR_ROLES;
  const otherColumns =
    MARK_WIDTH + GAP_COLUMNS + branchWidth + (hasRoles ? GAP_COLUMNS + ROLE_WIDTH : 0) + GAP_COLUMNS + AGE_WIDTH + 1;
  // On a wide screen the other columns stay near the paths.
  const longestPath = widest(({ path }) => span(path));
  const pathWidth = Math.min(columns - otherColumns, Math.max(longestPath, MIN_PATH_WIDTH));

  const lines = visible.map((row) => {
    const tone = rowTone({ isSelected: row === selected, isInactive: isGone(state.directories.get(row.directory)) });
    const role = row.role ?? (row.directory === session.workspace ? "workspace" : "");
    return [
      pointer(row === selected),
      row.role ? MARKS[row.role] : gap(2),
      ...fitted(highlighted(row.path, tone, matchPositions(row.text, state.query)), pathWidth, "tail"),
      gap(GAP_COLUMNS),
      ...fitted([branchOf(row)], branchWidth),
      span(hasRoles ? `  ${role.padEnd(ROLE_WIDTH)}` : "", "quiet"),
      span(age(row.at, state.now).padStart(GAP_COLUMNS + AGE_WIDTH), "quiet"),
    ];
  });
  if (session.previous !== null || state.query !== "") return lines;
  const advice = "This session has not moved yet. Each `cd` that its agent makes will appear here.";
  return [...lines, [], ...paragraph(advice, "quiet", columns - 2)];
}

function noSessionLines({ focus, faults, size }: State): Span[][] {
  if (focus === null) return paragraph("No session is known here, so there is no history.", "quiet", size.columns - 2);
  const fault = faults.get(sessionFolder(focus));
  if (fault) return paragraph(fault, "danger", size.columns - 2);
  const advice = "This session has run nothing yet. It will appear here with its first command, such as:";
  return [...paragraph(advice, "plain", size.columns - 2), [], [gap(4), span("cdsh -c 'cd DIR'", "accent")]];
}
