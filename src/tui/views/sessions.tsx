import type { ReactElement } from "react";
import { describeGuard } from "../../adapter/notice/status.ts";
import { matchPositions } from "../rows/filter.ts";
import { type SessionRow, sessionRows, sharedCheckouts } from "../rows/sessions.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedIndex } from "../state/selection.ts";
import type { SessionSummary, State } from "../state/state.ts";
import { age, clipped, displayedPath, gap, highlighted, type Span, span, type Tone } from "../text.ts";
import { activityLabel, branchLabel, isGone, Lines, rule } from "./lines.tsx";
import { type Column, tableLines } from "./table.ts";

const COLUMNS: Column[] = [
  { heading: "SESSION", least: 16, most: 48, rank: 1 },
  { heading: "HOST", least: 8, most: 8, rank: 4 },
  { heading: "PROJECT", least: 9, most: 18, rank: 6 },
  { heading: "DIRECTORY", least: 15, most: 70, rank: 0, side: "tail" },
  { heading: "BRANCH", least: 9, most: 24, rank: 3 },
  { heading: "STATE", least: 14, most: 28, rank: 2 },
  { heading: "LAST", least: 4, most: 4, rank: 5 },
];

const RELOCATION_FLAGS = {
  "awaiting-user": null,
  queued: span("queued", "accent"),
  failed: span("failed", "danger"),
};

const FIRST_RUN: Span[][] = [
  [],
  [span("  No sessions yet. Connect an agent, and it will appear here as it works:")],
  [],
  [span("    cdsh setup         ", "accent"), span("the agents that are installed", "quiet")],
  [span("    cdsh run -- AGENT  ", "accent"), span("any other agent", "quiet")],
];

export function Sessions({ state }: { state: State }): ReactElement {
  const { hasHeadings, listRows, detailRows } = layoutOf(state);
  const { columns } = state.size;
  const height = listRows + Number(hasHeadings);
  const rows = sessionRows(state);
  const chosen = rows[selectedIndex(state, rows)];
  if (!chosen) {
    const lines = state.sessions.length === 0 ? FIRST_RUN : [[gap(2), span("No session matches.", "quiet")]];
    return <Lines lines={lines} width={columns} height={height + detailRows} />;
  }
  const shared = sharedCheckouts(state);
  const sharers = new Set([...shared.values()].flat());
  const visible = rows.slice(state.top, state.top + listRows);
  const cells = visible.map((row) =>
    cellsOf(row, state, { isChosen: row === chosen, isSharing: sharers.has(row.key) }),
  );
  const lines = tableLines(COLUMNS, cells, visible.indexOf(chosen), columns);
  return (
    <>
      <Lines lines={lines.slice(hasHeadings ? 0 : 1)} width={columns} height={height} />
      <Lines lines={detailLines(chosen.session, state, shared)} width={columns} height={detailRows} />
    </>
  );
}

function cellsOf(
  row: SessionRow,
  state: State,
  { isChosen, isSharing }: Record<"isChosen" | "isSharing", boolean>,
): Span[][] {
  const { session, fields, depth } = row;
  const info = state.directories.get(row.directory);
  const positions = matchPositions(row.text, state.query);
  const field = (index: 0 | 1 | 2 | 3 | 4 | 5, tone: Tone): Span[] =>
    highlighted(fields[index], tone, positions, fields.slice(0, index).join("").length + index);
  const tone = isChosen ? "strong" : "plain";
  // A filter reorders the rows, and then the row above is no longer the parent.
  const branchMark =
    depth === 0 || state.query !== "" ? "" : `${" ".repeat(Math.min(depth - 1, 3))}${session.isAlias ? "=" : "└"} `;
  const flags = [
    session.relocation && !session.isAlias && RELOCATION_FLAGS[session.relocation.state],
    session.waitingMove !== null && span("moving", "accent"),
    isSharing && span("shared", "danger"),
    session.guard && span("guard", session.guard.error ? "danger" : "plain"),
    state.fenced.includes(session.id) && span("fenced"),
  ];
  return [
    [span(branchMark, "quiet"), ...field(0, tone)],
    field(1, "quiet"),
    field(2, "plain"),
    field(3, isGone(info) ? "quiet" : tone),
    fields[4] === "" ? [branchLabel(info)] : field(4, "branch"),
    [...field(5, activityLabel(session).tone), ...flags.flatMap((flag) => (flag ? [gap(1), flag] : []))],
    [span(age(session.usedAt, state.now), "quiet")],
  ];
}

function detailLines(session: SessionSummary, state: State, shared: Map<string, string[]>): Span[][] {
  const { columns } = state.size;
  const { guard, parent } = session;
  const short = (path: string): string => displayedPath(path, state.home);
  const line = (label: string, value: Span[], side: "head" | "tail"): Span[] => [
    span(`  ${label.padEnd(11)}`, "quiet"),
    ...clipped(value, columns - 14, side),
  ];
  const others = [...shared.values()].find((ids) => ids.includes(session.id))?.filter((id) => id !== session.id);
  const identity = [
    span(session.id),
    span(session.host === null ? "" : `  ${session.host}`, "quiet"),
    span(parent === null ? "" : `  ${session.isAlias ? "alias" : "fork"} of ${parent}`, "quiet"),
    span(others ? `  shares its checkout with ${others.slice(0, 5).join(", ")}` : "", "danger"),
  ];
  const next = session.waitingMove === null ? "" : `, and ${short(session.waitingMove)} once its turn ends`;
  const limits =
    guard && describeGuard({ ...guard, write: guard.write.map(short), read: guard.read?.map(short) ?? null });
  const unguarded = state.fenced.includes(session.id) ? "none; the fence closes the other checkouts" : "none";
  return [
    [rule(columns)],
    line("session", identity, "head"),
    line("workspace", [span(short(session.workspace))], "tail"),
    line("directory", [span(short(session.directory)), span(next, "accent")], "tail"),
    line("guard", [limits ? span(limits, guard.error ? "danger" : "plain") : span(unguarded, "quiet")], "head"),
  ];
}
