import type { DiffQuery } from "../data/protocol.ts";
import type { Row } from "../rows/filter.ts";
import { historyRows } from "../rows/history.ts";
import { sessionRows } from "../rows/sessions.ts";
import { type ChangeRow, type CheckoutRow, changeRows, checkoutRows } from "../rows/work.ts";
import { focusedSession, type SessionSummary, type State } from "./state.ts";

// The selected row of the open view, and what belongs to it.

export function rowsOf(state: State): Row[] {
  return { work: checkoutRows, changes: changeRows, sessions: sessionRows, history: historyRows }[state.view](state);
}

export function selectedIndex(state: State, rows: Row[] = rowsOf(state)): number {
  const index = state.selected === null ? 0 : rows.findIndex(({ key }) => key === state.selected);
  return Math.max(index, 0);
}

export function selectedRow(state: State): Row | undefined {
  return rowsOf(state)[selectedIndex(state)];
}

/** The session that keys act on. */
export function selectedSession(state: State): SessionSummary | undefined {
  const { view, changeScope, sessions } = state;
  if (view === "history") return focusedSession(state);
  if (view === "sessions") return sessionRows(state)[selectedIndex(state)]?.session;
  if (view === "work") return selectedCheckout(state)?.agents[0];
  const id = changeScope && "session" in changeScope ? changeScope.session : selectedChange(state)?.change.session;
  return sessions.find((session) => session.id === id);
}

export function selectedCheckout(state: State): CheckoutRow | undefined {
  return state.view === "work" ? checkoutRows(state)[selectedIndex(state)] : undefined;
}

export function selectedChange(state: State): ChangeRow | undefined {
  return state.view === "changes" ? changeRows(state)[selectedIndex(state)] : undefined;
}

/** The diff that belongs to the selected row. */
export function selectedDiffQuery(state: State): DiffQuery | null {
  const checkout = selectedCheckout(state)?.checkout;
  const change = selectedChange(state)?.change;
  const part = state.pager?.part ?? "all";
  if (checkout) return { kind: "work-diff", repository: checkout.commonDirectory, root: checkout.root, part };
  return change ? { kind: "change-diff", id: change.id } : null;
}

/** Null until the selected row's diff has been read. */
export function selectedDiff(state: State): State["diff"] {
  return Bun.deepEquals(state.diff?.query, selectedDiffQuery(state)) ? state.diff : null;
}

/** The sessions whose relocation the user should hear of. The banner shows the first. */
export function pendingRelocations(state: State): SessionSummary[] {
  const selected = selectedSession(state);
  const isWaiting = ({ relocation }: SessionSummary): boolean => relocation?.state === "awaiting-user";
  const others = state.sessions.filter((other) => isWaiting(other) && !other.isAlias && other.id !== selected?.owner);
  if (!selected?.relocation) return others;
  return isWaiting(selected) ? [selected, ...others] : [...others, selected];
}

/**
 * Fixes the selection to the row that it is on, so that an agent's move cannot put another row under the user's next
 * key. Only an unfiltered history goes on selecting its newest row.
 */
export function pinSelection(state: State): State {
  if (state.selected !== null || (state.query === "" && state.view === "history")) return state;
  return { ...state, selected: rowsOf(state)[0]?.key ?? null };
}
