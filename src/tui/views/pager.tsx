import type { ReactElement } from "react";
import { counted } from "../../system/text.ts";
import { type DiffText, matchingRows } from "../rows/diff.ts";
import { pagerLayout } from "../state/layout.ts";
import { pagedText, partIndex, reviewParts } from "../state/pager.ts";
import { selectedChange, selectedCheckout } from "../state/selection.ts";
import type { PagerState, State } from "../state/state.ts";
import { clipped, fitted, type Span, span, spread, widthOf } from "../text.ts";
import { diffRowSpans, labelSpans, missingDiffLines } from "./diff.tsx";
import { type Hint, hintLine, Lines, pointer, rule, titled } from "./lines.tsx";

/**
 * The selected row's diff, on the whole screen. The lists of commits and files stand beside it, or in a narrow window
 * take its place while the user chooses from one.
 */
export function Pager({ state, pager }: { state: State; pager: PagerState }): ReactElement {
  const { columns } = state.size;
  const { rows: height, diffColumns } = pagerLayout(state);
  const text = pagedText(state);
  const total = text.rows.length;
  const top = Math.max(Math.min(pager.top, total - 1), 0);
  const fileIndex = text.files.findLastIndex(({ row }) => row <= pager.cursor);
  const part = pager.part === "all" ? undefined : reviewParts(state)[partIndex(state)];
  const subtitles = [part?.title, text.files[fileIndex]?.line.text].filter(Boolean).map((name) => span(`  ${name}`));
  const position = total > 0 ? `${top + 1}-${Math.min(top + height, total)}/${total}` : "";
  const diff =
    missingDiffLines(state, diffColumns) ??
    text.rows.slice(top, top + height).map((row) => diffRowSpans(row, pager.search, diffColumns));

  const isBeside = diffColumns < columns;
  const width = isBeside ? columns - diffColumns - 2 : columns;
  const parts = (room: number): Span[][] => partLines(state, room, width);
  const files = (room: number): Span[][] => fileLines(text, fileIndex, room, width);
  const partsBox = reviewParts(state).length > 0 ? [...parts(Math.floor(height / 2)), [rule(width)]] : [];
  const sidebar = [...partsBox, ...files(height - partsBox.length)];
  const narrowBody = { files: files(height), parts: parts(height), reading: diff, searching: diff }[pager.mode];
  const body = Array.from({ length: height }, (_, at): Span[] =>
    isBeside ? [...fitted(sidebar[at] ?? [], width), span("│ ", "quiet"), ...(diff[at] ?? [])] : (narrowBody[at] ?? []),
  );
  const title = selectedCheckout(state)?.name ?? selectedChange(state)?.change.command ?? "";
  const head = titled([span(title, "strong"), ...subtitles], position, columns);
  return <Lines lines={[head, ...body, footLine(state, pager, text)]} width={columns} />;
}

function partLines(state: State, height: number, width: number): Span[][] {
  return listLines(reviewParts(state), partIndex(state), height, ({ title }, tone) =>
    clipped([span(title, tone)], width - 3),
  );
}

function fileLines({ files }: DiffText, current: number, height: number, width: number): Span[][] {
  return listLines(files, current, height, ({ line }, tone) => {
    const labels = clipped(labelSpans(line), Math.floor(width / 2));
    return [...clipped([span(line.text, tone)], width - 3 - widthOf(labels), "tail"), ...labels];
  });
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

function footLine(state: State, pager: PagerState, text: DiffText): Span[] {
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
    [["↑↓", "scroll"], ["?", "keys"], searchHint(pager, text), ["f", "files"], ...viewHints, back],
    columns,
  );
}

function searchHint({ search, cursor }: PagerState, text: DiffText): Hint {
  if (search === "") return ["/", "search"];
  const matches = matchingRows(text, search);
  const index = matches.indexOf(cursor);
  return ["n N", index < 0 ? counted(matches.length, "matching line") : `match ${index + 1}/${matches.length}`];
}
