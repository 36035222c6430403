import type { ReactElement } from "react";
import { MESSAGE_MARK, printableLine, toneOf } from "../diff-text.ts";
import { diffInHand, diffShown } from "../rows.ts";
import { layoutOf, type State } from "../state.ts";
import { fitted, gap, type Span, sentence, span } from "../text.ts";
import { Lines, paragraph, rule } from "./lines.tsx";

/** A list, and beside or under it what is known of the selected row: the lines `about` it, and then its diff. */
export function Panes({ state, list, about }: { state: State; list: Span[][]; about: Span[][] }): ReactElement {
  const { hasHeadings, listRows, detailRows, listColumns, paneColumns } = layoutOf(state);
  const { columns } = state.size;
  const height = listRows + Number(hasHeadings);
  const rows = hasHeadings || about.length === 0 ? list : list.slice(1);
  const isBeside = listColumns < columns;
  const room = isBeside ? height : detailRows - 1;
  const pane = about.length > 0 ? [...about, [], ...previewLines(state, room, paneColumns - 2)] : [];
  const lines = Array.from({ length: height }, (_, at) =>
    isBeside
      ? [...fitted(rows[at] ?? [], listColumns - 1), span("│ ", "quiet"), ...(pane[at] ?? [])]
      : (rows[at] ?? []),
  );
  const below = pane.length > 0 ? [[rule(columns)], ...pane.map((line) => [gap(2), ...line])] : rows.slice(height);
  return <Lines lines={[...lines, ...below]} width={columns} height={height + detailRows} />;
}

/** Null when there is one to show. */
export function whyNoDiff(state: State, width: number): Span[][] | null {
  const [query, diff] = [diffInHand(state), diffShown(state)];
  if (query?.kind === "work-diff" && state.facts.get(query.root) === "slow")
    return [[span("Its file system does not answer.", "warning")]];
  if (diff === null) return [[span("Reading…", "quiet")]];
  if (diff.fault !== undefined) return paragraph(sentence(diff.fault), "danger", width, []);
  return diff.lines.length > 0 ? null : [[span("It has no commits of its own, and no uncommitted files.", "quiet")]];
}

/** Of each commit only the title, and no line is wrapped. */
function previewLines(state: State, count: number, width: number): Span[][] {
  const lines = Iterator.from(diffShown(state)?.lines ?? [])
    .filter((line) => !line.startsWith(MESSAGE_MARK))
    .take(Math.max(count, 0))
    .map((line): Span[] => [{ text: printableLine(line.slice(0, 2 * width)), tone: toneOf(line) }]);
  return whyNoDiff(state, width) ?? [...lines];
}
