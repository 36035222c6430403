import type { ReactElement } from "react";
import { type Holdings, mergedLabel } from "../../worktree/list.ts";
import { matchPositions } from "../rows/filter.ts";
import { type CheckoutRow, checkoutRows, nameOf } from "../rows/work.ts";
import { layoutOf } from "../state/layout.ts";
import { selectedIndex } from "../state/selection.ts";
import type { SessionSummary, State } from "../state/state.ts";
import { age, clipped, displayed, displayedPath, gap, highlighted, type Span, span } from "../text.ts";
import { Panes } from "./diff.tsx";
import { activityLabel, paragraph } from "./lines.tsx";
import { type Column, tableLines } from "./table.ts";

const COLUMNS: Column[] = [
  { heading: "BRANCH", least: 14, most: 40, rank: 0 },
  { heading: "AGENTS", least: 14, most: 40, rank: 2 },
  { heading: "STATE", least: 14, most: 28, rank: 1 },
  { heading: "FILES", least: 5, most: 6, rank: 3 },
  { heading: "COMMITS", least: 9, most: 12, rank: 4 },
  { heading: "BASE", least: 4, most: 24, rank: 6 },
  { heading: "PORTS", least: 5, most: 17, rank: 5 },
];

const AGENTS_SHOWN = 3;
const PROCESSES_SHOWN = 3;
const UNKNOWN = span("…", "quiet");
const NO_REPOSITORY =
  "This is not a git repository. Start cdsh in one, or select a session that works in one and come back here.";

export function Work({ state }: { state: State }): ReactElement {
  const { listRows, listColumns } = layoutOf(state);
  const rows = checkoutRows(state);
  const chosen = rows[selectedIndex(state, rows)];
  if (!chosen) {
    const reason = state.repository === null ? NO_REPOSITORY : "No worktree matches.";
    return <Panes state={state} list={paragraph(reason, "quiet", listColumns - 2)} about={[]} />;
  }
  const visible = rows.slice(state.top, state.top + listRows);
  const cells = visible.map((row) => cellsOf(row, state, chosen));
  const list = tableLines(COLUMNS, cells, visible.indexOf(chosen), listColumns);
  return <Panes state={state} list={list} about={aboutLines(chosen, state)} />;
}

function cellsOf(row: CheckoutRow, state: State, chosen: CheckoutRow): Span[][] {
  const {
    changed = null,
    ahead = null,
    behind = null,
    unpushed = null,
    base = null,
  } = state.holdings.get(row.key) ?? {};
  const [first, ...others] = row.agents;
  const more = others.filter(({ activity }) => activity !== "ended").length;
  const positions = matchPositions(row.text, state.query);
  const ports = new Set(processesIn(row, state).flatMap((each) => each.ports));
  const pending = state.holdings.has(row.key) || state.directories.get(row.key) === "slow" ? [] : [UNKNOWN];
  const agentTone = first?.activity === "ended" ? "quiet" : "plain";
  return [
    highlighted(row.name, row === chosen ? "accent" : "branch", positions),
    first
      ? [
          span(more > 0 ? `${more + 1}: ` : "", "warning"),
          ...highlighted(nameOf(first), agentTone, positions, row.name.length + 1),
        ]
      : [],
    spaced(statesOf(row, state)),
    changed === null ? pending : changed === 0 ? [] : [span(String(changed), "warning")],
    ahead === null
      ? pending
      : spaced([
          !!ahead && span(`↑${ahead}`, "good"),
          !!behind && span(`↓${behind}`, "quiet"),
          !!unpushed && span(`⇡${unpushed}`, "warning"),
        ]),
    [span(displayed(base ?? ""), "quiet")],
    [span([...ports].sort((a, b) => a - b).join(" "))],
  ];
}

/** What is wrong with the checkout comes before what its agent does. */
function statesOf({ key, checkout, agents: [agent] }: CheckoutRow, state: State): (Span | false)[] {
  const holdings = state.holdings.get(key);
  const isUnresponsive = state.directories.get(key) === "slow" || holdings?.state === "unreachable";
  const trouble = isUnresponsive ? "no answer" : (checkout.operation ?? holdings?.state);
  const merged = holdings && !holdings.changed ? mergedLabel(holdings) : null;
  const isLive = agent !== undefined && agent.activity !== "ended";
  return [
    !!trouble && span(trouble, trouble === "locked" ? "plain" : "danger"),
    ...(isLive ? activityOf(agent, state) : []),
    merged !== null && span("merged", "good"),
  ];
}

function activityOf(agent: SessionSummary, { fenced }: State): (Span | false)[] {
  return [activityLabel(agent), agent.guard ? span("guard") : fenced.includes(agent.id) && span("fenced")];
}

function aboutLines(row: CheckoutRow, state: State): Span[][] {
  const width = layoutOf(state).paneColumns - 3;
  const agentLine = (agent: SessionSummary): Span[] => [
    ...clipped([span(nameOf(agent))], Math.max(width - 36, 12)),
    span(agent.host ? `  ${agent.host}  ` : "  ", "quiet"),
    ...spaced(activityOf(agent, state)),
    span(`  ${age(agent.usedAt, state.now)}`, "quiet"),
  ];
  const processes = processesIn(row, state).sort((a, b) => b.ports.length - a.ports.length);
  return [
    clipped([span(displayedPath(row.key, state.home), "strong")], width, "tail"),
    ...baseLines(state.holdings.get(row.key)).map((line) => clipped([span(displayed(line), "quiet")], width)),
    ...row.agents.slice(0, AGENTS_SHOWN).map(agentLine),
    ...processes
      .slice(0, PROCESSES_SHOWN)
      .map(({ pid, ports, command }) => [
        span(`process ${pid}${ports.map((port) => ` :${port}`).join("")}  `, "quiet"),
        span(command.replace(/^\/\S*\//, "").slice(0, width)),
      ]),
  ];
}

/** The branch's base, and whether it is pushed and merged, which the table has little room for. */
function baseLines(holdings: Holdings | undefined): string[] {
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

function spaced(words: (Span | false)[]): Span[] {
  return words.flatMap((word) => (word ? [gap(1), word] : [])).slice(1);
}
