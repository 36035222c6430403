import type { ReactElement } from "react";
import { sessionFolder } from "../../session/locations.ts";
import { matchPositions } from "../rows/filter.ts";
import { type HistoryRow, historyRows } from "../rows/history.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedIndex } from "../state/selection.ts";
import { focusedSession, type State } from "../state/state.ts";
import { age, fitted, gap, highlighted, type Span, span, widthOf } from "../text.ts";
import { branchLabel, isGone, Lines, paragraph, pointer } from "./lines.tsx";

const MARKS = { current: span("● ", "good"), previous: span("- ", "warning") };
const ROLE_WIDTH = "workspace".length;
const AGE_WIDTH = 3;
const GAP = 2;

export function History({ state }: { state: State }): ReactElement {
  const { listRows } = layoutOf(state);
  return <Lines lines={historyLines(state, listRows)} width={state.size.columns} height={listRows} />;
}

function historyLines(state: State, listRows: number): Span[][] {
  const { columns } = state.size;
  const session = focusedSession(state);
  if (!session) return [[], ...missingLines(state)];
  const rows = historyRows(state);
  if (rows.length === 0) return [[gap(2), span("No directory matches.", "quiet")]];

  const chosen = rows[selectedIndex(state, rows)];
  const visible = rows.slice(state.top, state.top + listRows);
  const branchOf = ({ directory }: HistoryRow): Span => branchLabel(state.directories.get(directory));
  const widest = (cell: (row: HistoryRow) => Span): number => Math.max(...visible.map((row) => widthOf([cell(row)])));
  const branchWidth = Math.min(Math.max(widest(branchOf), 4), Math.max(Math.floor(columns / 4), 4));
  const hasRoles = columns >= 70;
  const taken = 4 + GAP + branchWidth + (hasRoles ? GAP + ROLE_WIDTH : 0) + GAP + AGE_WIDTH + 1;
  // On a wide screen the other columns stay near the paths.
  const pathWidth = Math.min(
    columns - taken,
    Math.max(
      widest(({ path }) => span(path)),
      32,
    ),
  );

  const lines = visible.map((row) => {
    const tone = isGone(state.directories.get(row.directory)) ? "quiet" : row === chosen ? "strong" : "plain";
    const role = row.role ?? (row.directory === session.workspace ? "workspace" : "");
    return [
      pointer(row === chosen),
      row.role ? MARKS[row.role] : gap(2),
      ...fitted(highlighted(row.path, tone, matchPositions(row.text, state.query)), pathWidth, "tail"),
      gap(GAP),
      ...fitted([branchOf(row)], branchWidth),
      span(hasRoles ? `  ${role.padEnd(ROLE_WIDTH)}` : "", "quiet"),
      span(age(row.at, state.now).padStart(GAP + AGE_WIDTH), "quiet"),
    ];
  });
  if (session.previous !== null || state.query !== "") return lines;
  const advice = "This session has not moved yet. Each `cd` that its agent makes will appear here.";
  return [...lines, [], ...paragraph(advice, "quiet", columns - 2)];
}

function missingLines({ focus, faults, size }: State): Span[][] {
  if (focus === null) return paragraph("No session is known here, so there is no history.", "quiet", size.columns - 2);
  const fault = faults.get(sessionFolder(focus));
  if (fault) return paragraph(fault, "danger", size.columns - 2);
  const advice = "This session has run nothing yet. It will appear here with its first command, such as:";
  return [...paragraph(advice, "plain", size.columns - 2), [], [gap(4), span("cdsh -c 'cd DIR'", "accent")]];
}
