import type { ReactElement } from "react";
import type { DiffLine } from "../data/protocol.ts";
import { continuationOf, type DiffRow, matchesIn, printableLine } from "../rows/diff.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedCheckout, selectedDiff, selectedDiffQuery } from "../state/selection.ts";
import type { State } from "../state/state.ts";
import { clipped, gap, highlighted, paragraph, type Span, sentence, span, type Tone, widthOf } from "../text.ts";
import { DIVIDER_COLUMNS, Lines, rule, sideBySide } from "./lines.tsx";

const TONES: Record<DiffLine["kind"], Tone> = {
  heading: "strong",
  message: "plain",
  remark: "quiet",
  file: "strong",
  hunk: "branch",
  added: "good",
  removed: "danger",
  plain: "plain",
};

/** The least width of the horizontal line around a file's name. */
const FILE_RULE_COLUMNS = 6;

/** A table, and beside or under it what is known of the selected row: the lines `about` it, and then its diff. */
export function Panes({ state, table, about }: { state: State; table: Span[][]; about: Span[][] }): ReactElement {
  const { hasHeadings, listRows, detailRows, listColumns, paneColumns } = layoutOf(state);
  const { columns } = state.size;
  const list = hasHeadings ? table : table.slice(1);
  const height = listRows + Number(hasHeadings);
  const pane = [...about, [], ...previewLines(state, height + detailRows, paneColumns - DIVIDER_COLUMNS)];
  if (listColumns < columns)
    return <Lines lines={sideBySide(list, pane, { width: listColumns, height })} width={columns} />;
  return (
    <>
      <Lines lines={list} width={columns} height={height} />
      <Lines lines={[[rule(columns)], ...pane.map((line) => [gap(2), ...line])]} width={columns} height={detailRows} />
    </>
  );
}

/** Returns the lines that say why no diff is shown, or null when there is one to show. */
export function missingDiffLines(state: State, width: number): Span[][] | null {
  const query = selectedDiffQuery(state);
  const diff = selectedDiff(state);
  if (query?.kind === "work-diff" && state.directories.get(query.root) === "slow")
    return [[span("Its file system does not answer.", "warning")]];
  if (diff === null) return [[span("Reading…", "quiet")]];
  if (diff.fault !== undefined) return paragraph(sentence(diff.fault), "danger", width, []);
  if (diff.lines.length > 0) return null;
  if (query?.kind !== "work-diff" || query.part !== "all") return [[span("Nothing differs.", "quiet")]];
  const commits = selectedCheckout(state)?.checkout.isMain ? "" : "no commits of its own, and ";
  return paragraph(`It has ${commits}no uncommitted files.`, "quiet", width, []);
}

/** The preview leaves out the bodies of commit messages, and wraps no line. */
function previewLines(state: State, count: number, width: number): Span[][] {
  const lines = Iterator.from(selectedDiff(state)?.lines ?? [])
    .filter(({ kind }) => kind !== "message")
    .take(count)
    .map((line) => printableLine({ ...line, text: line.text.slice(0, 2 * width) }))
    .map((line) => diffRowSpans({ line, text: line.text, offset: 0 }, "", width));
  return missingDiffLines(state, width) ?? [...lines];
}

/** Styles a row of a diff, with the matches of `search` marked. A file's name stands in a rule across the `width`. */
export function diffRowSpans(
  { line, text, offset }: Omit<DiffRow, "lineIndex">,
  search: string,
  width: number,
): Span[] {
  const matched = matchesIn(line.text, search).flatMap(({ start, end }) =>
    Array.from({ length: end - start }, (_, at) => start + at),
  );
  const spans = highlighted(text, TONES[line.kind], new Set(matched), offset);
  if (line.kind !== "file") return [span(offset > 0 ? continuationOf(line) : "", "quiet"), ...spans];
  const title = [span("━━ ", "accent"), ...withLabels(spans, line, width - FILE_RULE_COLUMNS), gap(1)];
  return [...title, span("━".repeat(Math.max(width - widthOf(title), 0)), "accent")];
}

/** A file's name and its labels. Where they do not both fit, the labels keep at least half the `width`. */
export function withLabels(name: Span[], { labels = [] }: DiffLine, width: number): Span[] {
  const all = labels.map((label) => span(`  ${label}`, "warning"));
  const shown = clipped(all, Math.max(width - widthOf(name), Math.floor(width / 2)));
  return [...clipped(name, width - widthOf(shown), "tail"), ...shown];
}
