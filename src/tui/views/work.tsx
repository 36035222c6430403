import type { ReactElement } from "react";
import { type CheckoutSummary, mergedLabel } from "../../worktree/review/list.ts";
import { matchPositions } from "../rows/filter.ts";
import { type CheckoutRow, checkoutRows, sessionLabel } from "../rows/work.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedIndex } from "../state/selection.ts";
import type { SessionSummary, State } from "../state/state.ts";
import { age, clipped, displayed, displayedPath, highlighted, paragraph, type Span, span } from "../text.ts";
import { Panes } from "./diff.tsx";
import { activityLabel, spaced } from "./lines.tsx";
import { type Column, tableLines } from "./table.ts";

const COLUMNS: Column[] = [
  { heading: "BRANCH", minWidth: 14, maxWidth: 40, dropOrder: 0 },
  { heading: "AGENTS", minWidth: 14, maxWidth: 40, dropOrder: 2 },
  { heading: "STATE", minWidth: 14, maxWidth: 28, dropOrder: 1 },
  { heading: "FILES", minWidth: 5, maxWidth: 6, dropOrder: 3 },
  { heading: "COMMITS", minWidth: 9, maxWidth: 12, dropOrder: 4 },
  { heading: "BASE", minWidth: 4, maxWidth: 24, dropOrder: 6 },
  { heading: "PORTS", minWidth: 5, maxWidth: 17, dropOrder: 5 },
];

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
    return <Panes state={state} list={paragraph(reason, "quiet", listColumns - 2)} about={[]} />;
  }
  const visible = rows.slice(state.top, state.top + listRows);
  const cells = visible.map((row) => cellsOf(row, state, selected));
  const list = tableLines(COLUMNS, cells, visible.indexOf(selected), listColumns);
  return <Panes state={state} list={list} about={aboutLines(selected, state)} />;
}

function cellsOf(row: CheckoutRow, state: State, selected: CheckoutRow): Span[][] {
  const {
    changed = null,
    ahead = null,
    behind = null,
    unpushed = null,
    base = null,
  } = state.holdings.get(row.key) ?? {};
  const [first, ...others] = row.agents;
  const otherLiveAgents = others.filter(({ activity }) => activity !== "ended").length;
  const positions = matchPositions(row.text, state.query);
  const ports = new Set(processesIn(row, state).flatMap((each) => each.ports));
  const placeholder = state.holdings.has(row.key) || state.directories.get(row.key) === "slow" ? [] : [STILL_READING];
  const agentTone = first?.activity === "ended" ? "quiet" : "plain";
  return [
    highlighted(row.name, row === selected ? "accent" : "branch", positions),
    first
      ? [
          span(otherLiveAgents > 0 ? `${otherLiveAgents + 1}: ` : "", "warning"),
          ...highlighted(sessionLabel(first), agentTone, positions, row.name.length + 1),
        ]
      : [],
    spaced(stateLabels(row, state)),
    changed === null ? placeholder : [span(changed > 0 ? String(changed) : "", "warning")],
    ahead === null
      ? placeholder
      : spaced([
          !!ahead && span(`↑${ahead}`, "good"),
          !!behind && span(`↓${behind}`, "quiet"),
          !!unpushed && span(`⇡${unpushed}`, "warning"),
        ]),
    [span(displayed(base ?? ""), "quiet")],
    [span([...ports].sort((a, b) => a - b).join(" "))],
  ];
}

/** The STATE cell: what is wrong with the checkout, what its agent is doing, and whether it is merged. */
function stateLabels({ key, checkout, agents: [agent] }: CheckoutRow, state: State): (Span | false)[] {
  const holdings = state.holdings.get(key);
  const isUnresponsive = state.directories.get(key) === "slow" || holdings?.state === "unreachable";
  const problem = isUnresponsive ? "no answer" : (checkout.operation ?? holdings?.state);
  const merged = holdings && !holdings.changed ? mergedLabel(holdings) : null;
  const isLive = agent !== undefined && agent.activity !== "ended";
  return [
    !!problem && span(problem, problem === "locked" ? "plain" : "danger"),
    ...(isLive ? agentLabels(agent, state) : []),
    merged !== null && span("merged", "good"),
  ];
}

function agentLabels(agent: SessionSummary, { fenced }: State): (Span | false)[] {
  return [activityLabel(agent), agent.guard ? span("guard") : fenced.includes(agent.id) && span("fenced")];
}

function aboutLines(row: CheckoutRow, state: State): Span[][] {
  const width = layoutOf(state).paneColumns - 3;
  const agentLine = (agent: SessionSummary): Span[] => [
    ...clipped([span(sessionLabel(agent))], Math.max(width - AGENT_STATE_COLUMNS, MIN_NAME_COLUMNS)),
    span(agent.host ? `  ${agent.host}  ` : "  ", "quiet"),
    ...spaced(agentLabels(agent, state)),
    span(`  ${age(agent.usedAt, state.now)}`, "quiet"),
  ];
  const processes = processesIn(row, state).sort((a, b) => b.ports.length - a.ports.length);
  return [
    clipped([span(displayedPath(row.key, state.home), "strong")], width, "tail"),
    ...baseLines(state.holdings.get(row.key)).map((line) => clipped([span(displayed(line), "quiet")], width)),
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
function baseLines(holdings: CheckoutSummary | undefined): string[] {
  if (holdings === undefined) return [];
  const { base, unpushed } = holdings;
  const parts = [
    base !== null && `base ${base}`,
    unpushed !== null && (unpushed === 0 ? "pushed" : `${unpushed} unpushed`),
    !holdings.changed && mergedLabel(holdings),
  ].filter(Boolean);
  return parts.length > 0 ? [parts.join(", ")] : [];
}

function processesIn({ key }: CheckoutRow, { processes }: State): State["processes"] {
  return processes.filter(({ checkout }) => checkout === key);
}
