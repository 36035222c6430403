import type { ReactElement } from "react";
import { counted } from "../../system/text.ts";
import { type DiffText, matchingRows } from "../rows/diff.ts";
import { pagerLayout } from "../state/layout.ts";
import { pagedText, partIndex, reviewParts } from "../state/pager.ts";
import { selectedChange, selectedCheckout } from "../state/selection.ts";
import type { PagerState, State } from "../state/state.ts";
import { clipped, type Span, span, spread } from "../text.ts";
import { diffRowSpans, missingDiffLines, withLabels } from "./diff.tsx";
import {
  type Area,
  DIVIDER_COLUMNS,
  type Hint,
  hintLine,
  Lines,
  pointer,
  ROW_MARGIN_COLUMNS,
  rule,
  sideBySide,
  titled,
} from "./lines.tsx";

/**
 * The selected row's diff, on the whole screen. The lists of commits and files stand beside it, or in a narrow window
 * take its place while the user chooses from one.
 */
export function Pager({ state, pager }: { state: State; pager: PagerState }): ReactElement {
  const lines = [titleLine(state, pager), ...bodyLines(state, pager), footLine(state, pager)];
  return <Lines lines={lines} width={state.size.columns} />;
}

function titleLine(state: State, pager: PagerState): Span[] {
  const { columns } = state.size;
  const { rows, files } = pagedText(state);
  const subject = selectedCheckout(state)?.name ?? selectedChange(state)?.change.command ?? "";
  const part = pager.part === "all" ? undefined : reviewParts(state)[partIndex(state)];
  const file = files[fileIndex(state, pager)];
  // A long command or commit subject must leave room for the file's name.
  const shortened = (name: Span): Span[] => (file ? clipped([name], Math.floor(columns / 3)) : [name]);
  const title = [
    ...shortened(span(subject, "strong")),
    ...(part ? shortened(span(`  ${part.title}`)) : []),
    span(file ? `  ${file.line.text}` : ""),
  ];
  const top = firstRow(state, pager);
  const end = Math.min(top + pagerLayout(state).rows, rows.length);
  return titled(title, rows.length > 0 ? `${top + 1}-${end}/${rows.length}` : "", columns);
}

function bodyLines(state: State, pager: PagerState): Span[][] {
  const { columns } = state.size;
  const { rows: height, diffColumns } = pagerLayout(state);
  if (diffColumns < columns) {
    const width = columns - diffColumns - DIVIDER_COLUMNS;
    return sideBySide(sidebarLines(state, pager, { height, width }), diffLines(state, pager), { height, width });
  }
  const room = { height, width: columns };
  let lines = diffLines(state, pager);
  if (pager.mode === "files") lines = fileLines(state, pager, room);
  if (pager.mode === "parts") lines = partLines(state, room);
  return Array.from({ length: height }, (_, at) => lines[at] ?? []);
}

function diffLines(state: State, pager: PagerState): Span[][] {
  const { rows: height, diffColumns } = pagerLayout(state);
  const top = firstRow(state, pager);
  const visible = pagedText(state).rows.slice(top, top + height);
  return missingDiffLines(state, diffColumns) ?? visible.map((row) => diffRowSpans(row, pager.search, diffColumns));
}

/** The diff may have become shorter since the user scrolled, as after a commit in the shell. */
function firstRow(state: State, { top }: PagerState): number {
  return Math.max(Math.min(top, pagedText(state).rows.length - 1), 0);
}

/** The file that the cursor is in, or -1 above the first. */
function fileIndex(state: State, { cursor }: PagerState): number {
  return pagedText(state).files.findLastIndex(({ row }) => row <= cursor);
}

function sidebarLines(state: State, pager: PagerState, { height, width }: Area): Span[][] {
  const parts = partLines(state, { height: Math.floor(height / 2), width });
  const above = parts.length > 0 ? [...parts, [rule(width)]] : [];
  return [...above, ...fileLines(state, pager, { height: height - above.length, width })];
}

function partLines(state: State, { height, width }: Area): Span[][] {
  return listLines(reviewParts(state), partIndex(state), height, ({ title }, tone) =>
    clipped([span(title, tone)], width - ROW_MARGIN_COLUMNS),
  );
}

function fileLines(state: State, pager: PagerState, { height, width }: Area): Span[][] {
  return listLines(pagedText(state).files, fileIndex(state, pager), height, ({ line }, tone) =>
    withLabels([span(line.text, tone)], line, width - ROW_MARGIN_COLUMNS),
  );
}

/** At most `height` items, with the current one in the middle. */
function listLines<Item>(
  items: Item[],
  current: number,
  height: number,
  spansOf: (item: Item, tone: "accent" | "plain") => Span[],
): Span[][] {
  const first = Math.max(Math.min(current - Math.floor(height / 2), items.length - height), 0);
  return items.slice(first, first + height).map((item, at) => {
    const isCurrent = first + at === current;
    return [pointer(isCurrent), ...spansOf(item, isCurrent ? "accent" : "plain")];
  });
}

function footLine(state: State, pager: PagerState): Span[] {
  const { columns } = state.size;
  const back: Hint = ["esc", "back"];
  if (state.message !== null) return [span(`  ${state.message}`, "warning")];
  if (pager.mode === "searching")
    return spread([span("/", "accent"), span(pager.search)], hintLine([back], columns), columns, "tail");
  if (pager.mode !== "reading")
    return hintLine([["↑↓", pager.mode === "files" ? "file" : "commit"], ["enter", "read it"], back], columns);
  // biome-ignore format: one view a line
  const viewHints: Hint[] = state.view === "changes"
    ? [["^Z", "undo"]]
    : [["c", "commits"], ["^L", "land"], ["!", "shell"]];
  return hintLine(
    [["↑↓", "scroll"], ["?", "keys"], searchHint(pager, pagedText(state)), ["f", "files"], ...viewHints, back],
    columns,
  );
}

function searchHint({ search, cursor }: PagerState, text: DiffText): Hint {
  if (search === "") return ["/", "search"];
  const matches = matchingRows(text, search);
  const index = matches.indexOf(cursor);
  return ["n N", index < 0 ? counted(matches.length, "matching line") : `match ${index + 1}/${matches.length}`];
}
