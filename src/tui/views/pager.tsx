import type { ReactElement } from "react";
import { type DiffRow, type DiffText, matchesIn } from "../diff-text.ts";
import { matchingRows, pagedText } from "../pager.ts";
import { type PagerState, pagerLayout, type State } from "../state.ts";
import { clipped, fitted, highlighted, type Span, span, spread } from "../text.ts";
import { whyNoDiff } from "./diff.tsx";
import { type Hint, hintLine, Lines, pointer, titled } from "./lines.tsx";

/** The selected row's diff, on the whole screen. Its files are listed beside it, or in a narrow window in its place. */
export function Pager({ state, pager, title }: { state: State; pager: PagerState; title: string }): ReactElement {
  const { columns } = state.size;
  const { rows: height, diffColumns } = pagerLayout(state);
  const text = pagedText(state);
  const total = text.rows.length;
  const top = Math.max(Math.min(pager.top, total - 1), 0);
  const current = text.files.findLastIndex(({ row }) => row <= top);
  const head = titled(
    [span(title, "strong"), span(current < 0 ? "" : `  ${text.files[current]?.name}`)],
    total > 0 ? `${top + 1}-${Math.min(top + height, total)}/${total}` : "",
    columns,
  );
  const isBeside = diffColumns < columns;
  const listColumns = isBeside ? columns - diffColumns - 2 : columns;
  const files = fileLines(text, current, height, listColumns);
  const diff =
    whyNoDiff(state, diffColumns) ?? text.rows.slice(top, top + height).map((row) => rowSpans(row, text, pager));
  const body = Array.from({ length: height }, (_, at): Span[] => {
    if (isBeside) return [...fitted(files[at] ?? [], listColumns), span("│ ", "quiet"), ...(diff[at] ?? [])];
    return (pager.mode === "choosing" ? files : diff)[at] ?? [];
  });
  return <Lines lines={[head, ...body, footLine(state, pager, text)]} width={columns} />;
}

function fileLines({ files }: DiffText, current: number, height: number, width: number): Span[][] {
  const first = Math.max(Math.min(current - (height >> 1), files.length - height), 0);
  return files
    .slice(first, first + height)
    .map(({ name }, at) => [
      pointer(first + at === current),
      ...clipped([span(name, first + at === current ? "accent" : "plain")], width - 3, "tail"),
    ]);
}

function rowSpans({ text, tone, line, offset }: DiffRow, { lines }: DiffText, { search }: PagerState): Span[] {
  const matched = matchesIn(lines[line] ?? "", search).flatMap(({ start, end }) =>
    Array.from({ length: end - start }, (_, at) => start + at),
  );
  return [span(offset > 0 ? " ↳" : "", "quiet"), ...highlighted(text, tone, new Set(matched), offset)];
}

function footLine(state: State, { mode, search, top }: PagerState, text: DiffText): Span[] {
  const { columns } = state.size;
  const back: Hint = ["esc", "back"];
  if (state.message !== null) return [span(`  ${state.message}`, "warning")];
  if (mode === "searching")
    return spread([span("/", "accent"), span(search)], hintLine([back], columns), columns, "tail");
  if (mode === "choosing") return hintLine([["↑↓", "file"], ["enter", "read it"], back], columns);
  const matches = matchingRows(text, search);
  const searching: Hint =
    search === "" ? ["/", "search"] : ["n N", `match ${matches.filter((row) => row <= top).length}/${matches.length}`];
  const actions: Hint[] =
    state.view === "changes"
      ? [["^Z", "undo"]]
      : [
          ["^L", "land"],
          ["!", "shell"],
        ];
  return hintLine([["↑↓ space", "scroll"], ["[ ] f", "files"], searching, ...actions, back], columns);
}
