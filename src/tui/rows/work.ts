import { basename, dirname } from "node:path";
import type { ListedCheckout } from "../../checkout/listing.ts";
import type { ChangeSummary } from "../data/protocol.ts";
import type { SessionSummary, State } from "../state/state.ts";
import { displayed } from "../text.ts";
import { filterRows, type Row } from "./filter.ts";
import { memoizeLast } from "./memoize.ts";

export interface CheckoutRow extends Row {
  checkout: ListedCheckout;
  /** The branch, or else the folder. `text` starts with this name. */
  name: string;
  /** The sessions whose directory is in this checkout, the live ones first. */
  agents: SessionSummary[];
}

export interface ChangeRow extends Row {
  change: ChangeSummary;
  /** The title or id of the session that made the change, or "you". In `text`, it follows the command. */
  author: string;
}

/** The filter searches the names of at most this many of a checkout's agents. */
const MAX_FILTERED_AGENTS = 5;

export const allCheckoutRows = (state: State): CheckoutRow[] => buildCheckouts(state.checkouts, state.sessions);
export const checkoutRows = (state: State): CheckoutRow[] => filteredCheckouts(allCheckoutRows(state), state.query);
export const changeRows = (state: State): ChangeRow[] =>
  filteredChanges(buildChanges(state.changes, state.sessions), state.query);

const filteredCheckouts = memoizeLast(filterRows<CheckoutRow>);
const filteredChanges = memoizeLast(filterRows<ChangeRow>);

export function sessionLabel({ title, id }: SessionSummary): string {
  return displayed(title ?? id);
}

/** Orders the main checkout first, then those with a live agent, then the rest. */
const buildCheckouts = memoizeLast((checkouts: ListedCheckout[], sessions: SessionSummary[]): CheckoutRow[] => {
  const roots = new Set(checkouts.map(({ root }) => root));
  const enclosingRoot = (path: string): string =>
    roots.has(path) || path === dirname(path) ? path : enclosingRoot(dirname(path));
  const agentsIn = Map.groupBy(
    sessions.filter(({ isAlias }) => !isAlias),
    ({ directory }) => enclosingRoot(directory),
  );
  const rank = ({ activity }: SessionSummary): number => ["asking", "working", "idle", "ended"].indexOf(activity);
  const rows = checkouts.map((checkout): CheckoutRow => {
    const { root, branch } = checkout;
    const agents = (agentsIn.get(root) ?? []).sort((a, b) => rank(a) - rank(b));
    const name = displayed(branch ?? `(${basename(root)})`);
    const words = agents
      .slice(0, MAX_FILTERED_AGENTS)
      .flatMap((agent) => [sessionLabel(agent), displayed(agent.host ?? "")]);
    return { key: root, directory: root, checkout, name, agents, text: [name, ...words].join(" ") };
  });
  const isMain = (row: CheckoutRow): number => Number(row.checkout.isMain);
  const hasLiveAgent = (row: CheckoutRow): number => Number(row.agents.some(({ activity }) => activity !== "ended"));
  return rows.sort((a, b) => isMain(b) - isMain(a) || hasLiveAgent(b) - hasLiveAgent(a));
});

const buildChanges = memoizeLast((changes: ChangeSummary[] | null, sessions: SessionSummary[]): ChangeRow[] => {
  const byId = new Map(sessions.map((session) => [session.id, session]));
  return (changes ?? []).map((change) => {
    const { id, session, directory, command, files, prompt = "" } = change;
    const author = displayed(session === null ? "you" : (byId.get(session)?.title ?? session));
    const text = [displayed(command), author, displayed(prompt), ...files.map(displayed)].join(" ");
    return { key: String(id), directory, change, author, text };
  });
});
