import type { ReactElement } from "react";
import { matchPositions } from "../rows/filter.ts";
import { type ChangeRow, changeRows } from "../rows/work.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedIndex } from "../state/selection.ts";
import type { State } from "../state/state.ts";
import { age, displayed, highlighted, paragraph, type Span, span } from "../text.ts";
import { Panes } from "./diff.tsx";
import { EmptyList, ROW_MARGIN_COLUMNS, rowTone, spaced } from "./lines.tsx";
import { type Column, tableLines } from "./table.ts";

const COLUMNS: Column[] = [
  { heading: "ID", minWidth: 6, maxWidth: 8, dropOrder: 3 },
  { heading: "COMMAND", minWidth: 20, maxWidth: 70, dropOrder: 0 },
  { heading: "FILES", minWidth: 14, maxWidth: 22, dropOrder: 1 },
  { heading: "BY", minWidth: 10, maxWidth: 30, dropOrder: 5 },
  { heading: "WHEN", minWidth: 4, maxWidth: 4, dropOrder: 4 },
];

const PROMPT_COLUMN: Column = { heading: "PROMPT", minWidth: 14, maxWidth: 50, dropOrder: 2 };

const COUNT_STYLES = [
  ["added", "+", "good"],
  ["changed", "~", "warning"],
  ["deleted", "-", "danger"],
] as const;

export function ChangesView({ state }: { state: State }): ReactElement {
  const { listRows, listColumns } = layoutOf(state);
  const rows = changeRows(state);
  const selected = rows[selectedIndex(state, rows)];
  if (!selected)
    return <EmptyList state={state} lines={paragraph(emptyListText(state), "quiet", state.size.columns)} />;
  const visible = rows.slice(state.top, state.top + listRows);
  const hasPrompts = rows.some(({ change }) => change.prompt !== undefined);
  const columns = hasPrompts ? [PROMPT_COLUMN, ...COLUMNS] : COLUMNS;
  const cells = visible.map((row, at) => [
    ...(hasPrompts ? [promptCell(row, visible[at - 1], state.query)] : []),
    ...cellsOf(row, state, selected),
  ]);
  const table = tableLines(columns, cells, visible.indexOf(selected), listColumns);
  return <Panes state={state} table={table} about={aboutLines(selected, state)} />;
}

function aboutLines({ change: { command, prompt, undoneBy }, author }: ChangeRow, state: State): Span[][] {
  return [
    ...paragraph(command, "strong", layoutOf(state).paneColumns - ROW_MARGIN_COLUMNS, []),
    [span("by ", "quiet"), span(author)],
    ...(prompt === undefined ? [] : [[span("for the prompt: ", "quiet"), span(prompt)]]),
    ...(undoneBy === null ? [] : [[span(`Change ${undoneBy} has undone it.`)]]),
  ];
}

/** A prompt is shown beside the first of the changes that were made for it. */
function promptCell({ change }: ChangeRow, above: ChangeRow | undefined, query: string): Span[] {
  if (change.prompt === undefined) return [];
  const isSame = above?.change.prompt === change.prompt && above.change.session === change.session;
  const prompt = displayed(change.prompt);
  return isSame ? [span("│", "quiet")] : highlighted(prompt, "branch", matchPositions(prompt, query));
}

function emptyListText({ changeScope, changes }: State): string {
  if (changeScope === null)
    return "Select a worktree or a session, and come back here for what its calls did to files.";
  if (changes === null) return "Reading…";
  return changes.length > 0 ? "No change matches." : "No changes are kept. What a call does to files will appear here.";
}

function cellsOf({ change, author, text }: ChangeRow, state: State, selected: ChangeRow): Span[][] {
  const { id, counts, undoneBy, at } = change;
  const positions = matchPositions(text, state.query);
  const command = displayed(change.command);
  const tone = rowTone({ isSelected: change === selected.change, isInactive: undoneBy !== null });
  return [
    [span(String(id), "quiet")],
    highlighted(command, tone, positions),
    undoneBy === null ? countsCell(counts) : [span("undone", "quiet")],
    highlighted(author, "plain", positions, command.length + 1),
    [span(age(at, state.now), "quiet")],
  ];
}

function countsCell(counts: ChangeRow["change"]["counts"]): Span[] {
  return spaced(COUNT_STYLES.map(([kind, sign, tone]) => (counts[kind] ? span(`${sign}${counts[kind]}`, tone) : null)));
}
