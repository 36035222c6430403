import type { ReactElement } from "react";
import { type CheckoutSummary, mergedLabel } from "../../worktree/review/list.ts";
import { matchPositions } from "../rows/filter.ts";
import { type CheckoutRow, checkoutRows, sessionLabel } from "../rows/work.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedIndex } from "../state/selection.ts";
import type { SessionSummary, State } from "../state/state.ts";
import { age, clipped, displayedPath, highlighted, paragraph, type Span, span, type Tone } from "../text.ts";
import { Panes } from "./diff.tsx";
import { activityLabel, EmptyList, ROW_MARGIN_COLUMNS, spaced } from "./lines.tsx";
import { type Column, tableLines } from "./table.ts";

const COLUMNS: Column[] = [
  { heading: "BRANCH", minWidth: 14, maxWidth: 40, dropOrder: 0 },
  { heading: "AGENTS", minWidth: 12, maxWidth: 40, dropOrder: 2 },
  { heading: "STATE", minWidth: 14, maxWidth: 28, dropOrder: 1 },
  { heading: "FILES", minWidth: 5, maxWidth: 6, dropOrder: 3 },
  { heading: "COMMITS", minWidth: 9, maxWidth: 12, dropOrder: 4 },
  { heading: "BASE", minWidth: 8, maxWidth: 24, dropOrder: 6 },
];

const PORTS_COLUMN: Column = { heading: "PORTS", minWidth: 5, maxWidth: 17, dropOrder: 5 };

const MAX_AGENTS_SHOWN = 3;
const MAX_PROCESSES_SHOWN = 3;
const AGENT_STATE_COLUMNS = 36;
const MIN_NAME_COLUMNS = 12;
const STILL_READING = span("…", "quiet");
const NO_REPOSITORY =
  "This is not a git repository. Start cdsh in one, or select a session that works in one and come back here.";

export function WorkView({ state }: { state: State }): ReactElement {
  const { listRows, listColumns } = layoutOf(state);
  const rows = checkoutRows(state);
  const selected = rows[selectedIndex(state, rows)];
  if (!selected) {
    const reason = state.repository === null ? NO_REPOSITORY : "No worktree matches.";
    return <EmptyList state={state} lines={paragraph(reason, "quiet", state.size.columns)} />;
  }
  const visible = rows.slice(state.top, state.top + listRows);
  const cells = visible.map((row) => cellsOf(row, state, selected));
  const hasPorts = visible.some((row) => portsOf(row, state).length > 0);
  const columns = hasPorts ? [...COLUMNS, PORTS_COLUMN] : COLUMNS;
  const table = tableLines(columns, cells, visible.indexOf(selected), listColumns);
  return <Panes state={state} table={table} about={aboutLines(selected, state)} />;
}

function cellsOf(row: CheckoutRow, state: State, selected: CheckoutRow): Span[][] {
  const summary = state.holdings.get(row.key);
  const positions = matchPositions(row.text, state.query);
  const isBeingRead = summary === undefined && state.directories.get(row.key) !== "slow";
  return [
    highlighted(row.name, row === selected ? "accent" : "branch", positions),
    agentsCell(row, positions),
    spaced(stateLabels(row, state)),
    [isBeingRead ? STILL_READING : span(summary?.changed ? String(summary.changed) : "", "warning")],
    isBeingRead ? [STILL_READING] : commitsCell(summary),
    [span(summary?.base ?? "", "quiet")],
    [span(portsOf(row, state).join(" "))],
  ];
}

/** Names the first agent, after the number of live ones if there are several. */
function agentsCell({ agents, name }: CheckoutRow, positions: Set<number>): Span[] {
  const [first] = agents;
  if (first === undefined) return [];
  const liveCount = agents.filter(({ activity }) => activity !== "ended").length;
  return [
    span(liveCount > 1 ? `${liveCount}: ` : "", "warning"),
    ...highlighted(sessionLabel(first), liveCount > 0 ? "plain" : "quiet", positions, name.length + 1),
  ];
}

function commitsCell(summary: CheckoutSummary | undefined): Span[] {
  const count = (arrow: string, value: number | null | undefined, tone: Tone): Span | null =>
    value ? span(`${arrow}${value}`, tone) : null;
  return spaced([
    count("↑", summary?.ahead, "good"),
    count("↓", summary?.behind, "quiet"),
    count("⇡", summary?.unpushed, "warning"),
  ]);
}

function portsOf(row: CheckoutRow, state: State): number[] {
  return [...new Set(processesIn(row, state).flatMap(({ ports }) => ports))].sort((a, b) => a - b);
}

/** The STATE cell: what is wrong with the checkout, what its agent is doing, and whether it is merged. */
function stateLabels({ key, checkout, agents: [agent] }: CheckoutRow, state: State): (Span | false)[] {
  const summary = state.holdings.get(key);
  const isUnresponsive = state.directories.get(key) === "slow" || summary?.state === "unreachable";
  const problem = isUnresponsive ? "no answer" : (checkout.operation ?? summary?.state);
  const merged = summary && !summary.changed ? mergedLabel(summary) : null;
  const isLive = agent !== undefined && agent.activity !== "ended";
  return [
    !!problem && span(problem, problem === "locked" ? "plain" : "danger"),
    ...(isLive ? agentLabels(agent, state) : []),
    merged !== null && span("merged", "good"),
  ];
}

function agentLabels(agent: SessionSummary, { fenced }: State): (Span | false)[] {
  const isFenced = fenced.includes(agent.id);
  return [activityLabel(agent), agent.guard ? span("guard") : isFenced && span("fenced")];
}

function aboutLines(row: CheckoutRow, state: State): Span[][] {
  const width = layoutOf(state).paneColumns - ROW_MARGIN_COLUMNS;
  const agentLine = (agent: SessionSummary): Span[] => [
    ...clipped([span(sessionLabel(agent))], Math.max(width - AGENT_STATE_COLUMNS, MIN_NAME_COLUMNS)),
    span(agent.host ? `  ${agent.host}  ` : "  ", "quiet"),
    ...spaced(agentLabels(agent, state)),
    span(`  ${age(agent.usedAt, state.now)}`, "quiet"),
  ];
  const processes = processesIn(row, state).sort((a, b) => b.ports.length - a.ports.length);
  return [
    clipped([span(displayedPath(row.key, state.home), "strong")], width, "tail"),
    ...baseLines(state.holdings.get(row.key)).map((line) => clipped([span(line, "quiet")], width)),
    ...row.agents.slice(0, MAX_AGENTS_SHOWN).map(agentLine),
    ...processes
      .slice(0, MAX_PROCESSES_SHOWN)
      .map(({ pid, ports, command }) => [
        span(`process ${pid}${ports.map((port) => ` :${port}`).join("")}  `, "quiet"),
        span(command.replace(/^\/\S*\//, "").slice(0, width)),
      ]),
  ];
}

/** The branch's base, and whether it is pushed and merged, which the table has little room for. */
function baseLines(summary: CheckoutSummary | undefined): string[] {
  if (summary === undefined) return [];
  const { base, unpushed } = summary;
  const merged = summary.changed ? null : mergedLabel(summary);
  const parts: string[] = [];
  if (base !== null) parts.push(`base ${base}`);
  if (unpushed !== null) parts.push(unpushed === 0 ? "pushed" : `${unpushed} unpushed`);
  if (merged) parts.push(merged);
  return parts.length > 0 ? [parts.join(", ")] : [];
}

function processesIn({ key }: CheckoutRow, { processes }: State): State["processes"] {
  return processes.filter(({ checkout }) => checkout === key);
}
