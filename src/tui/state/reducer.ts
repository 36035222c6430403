import type { CheckoutSummary } from "../../worktree/review/list.ts";
import type { Key } from "../keys.ts";
import { confirmationViewport } from "../rows/confirmation.ts";
import { withConfirmation } from "./action-keys.ts";
import { reduceConfirmation } from "./confirmation.ts";
import { type DialogEvent, reduceDialog } from "./dialog.ts";
import { layoutOf } from "./layout.ts";
import { onKey } from "./list-keys.ts";
import { rewrappedPager } from "./pager.ts";
import { keyName, scrolledTop } from "./scrolling.ts";
import { pinSelection, rowsOf, selectedIndex, selectedRow } from "./selection.ts";
import type { State, Transition, TuiEvent } from "./state.ts";

/** The TUI's behaviour, as a pure function: what must be done outside comes back as an effect. */
export function reduce(state: State, event: TuiEvent): Transition {
  const [next, effect] = applyEvent(state, event);
  const mustClosePager = next.pager !== null && isSelectedRowGone(next);
  return [scrollToSelection(mustClosePager ? { ...next, pager: null } : next), effect];
}

function applyEvent(state: State, event: TuiEvent): Transition {
  switch (event.type) {
    case "key":
      return applyKey(state, event.key);
    case "dialog":
      return applyDialogEvent(state, event.event);
    case "confirmation":
      return state.confirmation
        ? withConfirmation(state, reduceConfirmation(state.confirmation, event.event))
        : [state];
    case "work-data": {
      const isUnchanged = Object.entries(event.data).every(([name, value]) =>
        Bun.deepEquals(state[name as keyof State], value),
      );
      return [isUnchanged ? state : { ...pinSelection(state), ...event.data }];
    }
    case "holdings": {
      const merged = [...event.holdings].map(
        ([root, fresh]) => [root, mergeHoldings(fresh, state.holdings.get(root))] as const,
      );
      const holdings = withEntries(state.holdings, merged);
      return [holdings === state.holdings ? state : { ...state, holdings }];
    }
    case "select":
      return [{ ...state, query: "", selected: event.key }];
    case "listing": {
      const next = { ...pinSelection(state), ...event.listing };
      const request = next.sessions.find(({ id }) => id === state.dialog?.session)?.relocation;
      return applyDialogEvent(next, { type: "request", requestId: request?.requestId ?? null });
    }
    case "visits":
      return [event.session === state.focus ? { ...pinSelection(state), visits: event.visits } : state];
    case "directories": {
      const directories = withEntries(state.directories, [...event.directories]);
      if (directories === state.directories) return [state];
      // Sessions are grouped by repository, so what is learned of a directory can reorder them.
      const mayReorder = state.view === "sessions" && state.query === "";
      return [{ ...(mayReorder ? pinSelection(state) : state), directories }];
    }
    case "message":
      return [{ ...state, message: event.message }];
    case "resize": {
      const resized = { ...state, size: event.size, dialogSize: event.dialogSize };
      return [{ ...resized, pager: state.pager && rewrappedPager(state.pager, state, resized) }];
    }
    case "clock":
      return [{ ...state, now: event.now }];
  }
}

/** A key goes to the key list, question or dialog that covers the view, or else to the view. */
function applyKey(state: State, key: Key): Transition {
  const { showsKeys, confirmation, dialog } = state;
  if (showsKeys && keyName(key) !== "quit") return [{ ...state, showsKeys: false }];
  if (confirmation) {
    const top = scrolledTop(confirmationViewport(state, confirmation), keyName(key));
    const scrolls = top !== null && confirmation.phase !== "naming";
    if (scrolls) return [{ ...state, confirmation: { ...confirmation, top } }];
    return withConfirmation(state, reduceConfirmation(confirmation, { type: "key", key }));
  }
  return dialog ? applyDialogEvent(state, { type: "key", key }) : onKey({ ...state, message: null }, key);
}

/** Returns the same map when no entry differs, so that nothing is drawn again. */
function withEntries<Value>(
  map: ReadonlyMap<string, Value>,
  entries: (readonly [string, Value])[],
): ReadonlyMap<string, Value> {
  const changed = entries.filter(([key, value]) => !Bun.deepEquals(value, map.get(key)));
  return changed.length > 0 ? new Map([...map, ...changed]) : map;
}

/** Keeps the earlier counts of a checkout while the fresh ones are still null, which means not read yet. */
function mergeHoldings(fresh: CheckoutSummary, earlier: CheckoutSummary | undefined): CheckoutSummary {
  if (earlier === undefined) return fresh;
  const areFilesUnread = fresh.changed === null && [null, "locked"].includes(fresh.state);
  const areCommitsUnread = fresh.ahead === null;
  const { changed, state } = areFilesUnread ? earlier : fresh;
  return { ...(areCommitsUnread ? earlier : fresh), changed, state };
}

function isSelectedRowGone(state: State): boolean {
  return selectedRow(state)?.key !== state.selected;
}

function applyDialogEvent(state: State, event: DialogEvent): Transition {
  if (state.dialog === null) return [state];
  const [dialog, effect] = reduceDialog(state.dialog, event);
  return [{ ...state, dialog }, effect];
}

function scrollToSelection(state: State): State {
  const rows = rowsOf(state);
  const index = selectedIndex(state, rows);
  const { listRows } = layoutOf(state);
  const top = Math.max(Math.min(state.top, index, rows.length - listRows), index - listRows + 1, 0);
  return top === state.top ? state : { ...state, top };
}
