import type { ReactElement } from "react";
import { diffInHand, diffShown } from "../rows.ts";
import { layoutOf, pagerRows, type State } from "../state.ts";
import { fitted, gap, type Span, sentence, span, type Tone } from "../text.ts";
import { hintLine, Lines, paragraph, rule, titled } from "./lines.tsx";

const TONES: [RegExp, Tone][] = [
  [/^(diff |--- |\+\+\+ )/, "strong"],
  [/^\+/, "good"],
  [/^-/, "danger"],
  [/^@@/, "branch"],
  [/^[^ ]/, "quiet"],
];

/** A list, and beside or under it what is known of the selected row: the lines `about` it, and then its diff. */
export function Panes({ state, list, about }: { state: State; list: Span[][]; about: Span[][] }): ReactElement {
  const { hasHeadings, listRows, detailRows, listColumns, paneColumns } = layoutOf(state);
  const { columns } = state.size;
  const height = listRows + Number(hasHeadings);
  const rows = hasHeadings || about.length === 0 ? list : list.slice(1);
  const isBeside = listColumns < columns;
  const room = isBeside ? height : detailRows - 1;
  const pane = about.length > 0 ? [...about, [], ...diffLines(state, 0, room, paneColumns - 2)] : [];
  const lines = Array.from({ length: height }, (_, at) =>
    isBeside
      ? [...fitted(rows[at] ?? [], listColumns - 1), span("│ ", "quiet"), ...(pane[at] ?? [])]
      : (rows[at] ?? []),
  );
  const below = pane.length > 0 ? [[rule(columns)], ...pane.map((line) => [gap(2), ...line])] : rows.slice(height);
  return <Lines lines={[...lines, ...below]} width={columns} height={height + detailRows} />;
}

/** The selected row's diff, on the whole screen. */
export function Pager({ state, title }: { state: State; title: string }): ReactElement {
  const { columns } = state.size;
  const [top, height] = [state.diffTop ?? 0, pagerRows(state)];
  const total = diffShown(state)?.lines.length ?? 0;
  const head = titled(
    [span(title, "strong")],
    total > 0 ? `${top + 1}-${Math.min(top + height, total)}/${total}` : "",
    columns,
  );
  const body = diffLines(state, top, height, columns);
  const hints = hintLine(
    [
      ["↑↓ space", "scroll"],
      ["[ ]", "file"],
      ...(state.view === "changes" ? [["^Z", "undo"] as const] : [["^L", "land"] as const]),
      ["esc", "back"],
    ],
    columns,
  );
  const foot = state.message === null ? hints : [span(`  ${state.message}`, "warning")];
  return <Lines lines={[head, ...Array.from({ length: height }, (_, at) => body[at] ?? []), foot]} width={columns} />;
}

function diffLines(state: State, top: number, count: number, width: number): Span[][] {
  const [query, diff] = [diffInHand(state), diffShown(state)];
  if (query?.kind === "work-diff" && state.facts.get(query.root) === "slow")
    return [[span("Its file system does not answer.", "warning")]];
  if (diff === null) return [[span("Reading…", "quiet")]];
  if (diff.fault !== undefined) return paragraph(sentence(diff.fault), "danger", width, []);
  if (diff.lines.length === 0) return [[span("It has no commits of its own, and no uncommitted files.", "quiet")]];
  return diff.lines.slice(top, top + Math.max(count, 0)).map((line) => {
    const tone = TONES.find(([start]) => start.test(line))?.[1] ?? "plain";
    return [
      span(
        line
          .replace(/\r$/, "")
          .replaceAll("\t", "    ")
          .slice(0, 2 * width),
        tone,
      ),
    ];
  });
}
