import type { ReactElement } from "react";
import { describeGuard } from "../../adapter/notice/status.ts";
import { matchPositions } from "../rows/filter.ts";
import { type SessionRow, sessionRows, sharedCheckouts } from "../rows/sessions.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedIndex } from "../state/selection.ts";
import type { SessionSummary, State } from "../state/state.ts";
import { age, clipped, displayedPath, gap, highlighted, type Span, span, type Tone } from "../text.ts";
import { activityLabel, branchLabel, EmptyList, isGone, Lines, rule, spaced } from "./lines.tsx";
import { type Column, tableLines } from "./table.ts";

const COLUMNS: Column[] = [
  { heading: "SESSION", minWidth: 16, maxWidth: 48, dropOrder: 1 },
  { heading: "HOST", minWidth: 8, maxWidth: 8, dropOrder: 4 },
  { heading: "PROJECT", minWidth: 9, maxWidth: 18, dropOrder: 6 },
  { heading: "DIRECTORY", minWidth: 15, maxWidth: 70, dropOrder: 0, side: "tail" },
  { heading: "BRANCH", minWidth: 9, maxWidth: 24, dropOrder: 3 },
  { heading: "STATE", minWidth: 14, maxWidth: 28, dropOrder: 2 },
  { heading: "LAST", minWidth: 4, maxWidth: 4, dropOrder: 5 },
];

const MAX_INDENT = 3;

const RELOCATION_LABELS = {
  "awaiting-user": null,
  queued: span("queued", "accent"),
  failed: span("failed", "danger"),
};

const NO_SESSIONS_LINES: Span[][] = [
  [],
  [span("  No sessions yet. Connect an agent, and it will appear here as it works:")],
  [],
  [span("    cdsh setup         ", "accent"), span("the agents that are installed", "quiet")],
  [span("    cdsh run -- AGENT  ", "accent"), span("any other agent", "quiet")],
];

export function SessionsView({ state }: { state: State }): ReactElement {
  const { hasHeadings, listRows, detailRows } = layoutOf(state);
  const { columns } = state.size;
  const height = listRows + Number(hasHeadings);
  const rows = sessionRows(state);
  const selected = rows[selectedIndex(state, rows)];
  if (!selected) {
    const lines = state.sessions.length === 0 ? NO_SESSIONS_LINES : [[gap(2), span("No session matches.", "quiet")]];
    return <EmptyList state={state} lines={lines} />;
  }
  const shared = sharedCheckouts(state);
  const sharers = new Set([...shared.values()].flat());
  const visible = rows.slice(state.top, state.top + listRows);
  const cells = visible.map((row) =>
    cellsOf(row, state, { isSelected: row === selected, isSharing: sharers.has(row.key) }),
  );
  const lines = tableLines(COLUMNS, cells, visible.indexOf(selected), columns);
  return (
    <>
      <Lines lines={lines.slice(hasHeadings ? 0 : 1)} width={columns} height={height} />
      <Lines lines={detailLines(selected.session, state, shared)} width={columns} height={detailRows} />
    </>
  );
}

function cellsOf(
  row: SessionRow,
  state: State,
  { isSelected, isSharing }: Record<"isSelected" | "isSharing", boolean>,
): Span[][] {
  const { session, fields, depth } = row;
  const info = state.directories.get(row.directory);
  const positions = matchPositions(row.text, state.query);
  const field = (name: keyof typeof fields, tone: Tone): Span[] => {
    const earlier = Object.values(fields).slice(0, Object.keys(fields).indexOf(name));
    // Where this field starts in `row.text`.
    const offset = earlier.reduce((sum, text) => sum + text.length + 1, 0);
    return highlighted(fields[name], tone, positions, offset);
  };
  const tone = isSelected ? "strong" : "plain";
  // A filter reorders the rows, and then the row above is no longer the parent.
  const isIndented = depth > 0 && state.query === "";
  const labels = [
    session.relocation && !session.isAlias && RELOCATION_LABELS[session.relocation.state],
    session.waitingMove !== null && span("moving", "accent"),
    isSharing && span("shared", "danger"),
    session.guard && span("guard", session.guard.error ? "danger" : "plain"),
    state.fenced.includes(session.id) && span("fenced"),
  ];
  return [
    [span(isIndented ? treeMark(row) : "", "quiet"), ...field("name", tone)],
    field("host", "quiet"),
    field("project", "plain"),
    field("directory", isGone(info) ? "quiet" : tone),
    fields.branch === "" ? [branchLabel(info)] : field("branch", "branch"),
    // The empty span puts a space before the first label.
    [...field("activity", activityLabel(session).tone), ...spaced([span(""), ...labels])],
    [span(age(session.usedAt, state.now), "quiet")],
  ];
}

function treeMark({ depth, session }: SessionRow): string {
  return `${" ".repeat(Math.min(depth - 1, MAX_INDENT))}${session.isAlias ? "=" : "└"} `;
}

function detailLines(session: SessionSummary, state: State, shared: Map<string, string[]>): Span[][] {
  const { columns } = state.size;
  const { guard, parent } = session;
  const shownPath = (path: string): string => displayedPath(path, state.home);
  const line = (label: string, value: Span[], side: "head" | "tail"): Span[] => [
    span(`  ${label.padEnd(11)}`, "quiet"),
    ...clipped(value, columns - 14, side),
  ];
  const others = [...shared.values()].find((ids) => ids.includes(session.id))?.filter((id) => id !== session.id);
  const relation = session.isAlias ? "alias" : "fork";
  const identity = [
    span(session.id),
    span(session.host === null ? "" : `  ${session.host}`, "quiet"),
    span(parent === null ? "" : `  ${relation} of ${parent}`, "quiet"),
    span(others ? `  shares its checkout with ${others.slice(0, 5).join(", ")}` : "", "danger"),
  ];
  const waitingMove = session.waitingMove === null ? "" : `, and ${shownPath(session.waitingMove)} once its turn ends`;
  const guardText =
    guard && describeGuard({ ...guard, write: guard.write.map(shownPath), read: guard.read?.map(shownPath) ?? null });
  const guardTone = guard?.error ? "danger" : "plain";
  const unguarded = state.fenced.includes(session.id) ? "none; the fence closes the other checkouts" : "none";
  return [
    [rule(columns)],
    line("session", identity, "head"),
    line("workspace", [span(shownPath(session.workspace))], "tail"),
    line("directory", [span(shownPath(session.directory)), span(waitingMove, "accent")], "tail"),
    line("guard", [guardText ? span(guardText, guardTone) : span(unguarded, "quiet")], "head"),
  ];
}
