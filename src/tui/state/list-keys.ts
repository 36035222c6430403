import type { Key, KeyAction } from "../keys.ts";
import type { Row } from "../rows/filter.ts";
import { withoutLastCharacter } from "../text.ts";
import {
  askForBranch,
  askToForget,
  askToGoBack,
  askToGuard,
  askToLand,
  askToMove,
  askToRemove,
  askToUndo,
} from "./action-keys.ts";
import type { Dialog } from "./dialog.ts";
import { layoutOf } from "./layout.ts";
import { NEW_PAGER, reducePager } from "./pager.ts";
import {
  pendingRelocations,
  pinSelection,
  rowsOf,
  selectedChange,
  selectedCheckout,
  selectedIndex,
  selectedRow,
  selectedSession,
} from "./selection.ts";
import { directoryInfo, type State, type Transition, VIEWS, type View } from "./state.ts";
import { pathCompletions, typedPath } from "./typed-path.ts";

// What keys do while no dialog or question is open.

const MAX_QUERY_LENGTH = 1024;

/** These act on the selected row while its diff is open too. */
const ACTIONS_BESIDE_PAGER: KeyAction[] = ["quit", "land", "undo"];

export function onKey(state: State, key: Key): Transition {
  const { pager } = state;
  if ("action" in key) {
    const isForPager = pager !== null && !ACTIONS_BESIDE_PAGER.includes(key.action);
    return isForPager ? [reducePager(state, pager, key)] : onKeyAction(state, key.action);
  }
  if (key.typed && isShortcut(state, key.text)) return onShortcut(state, key.text);
  return [pager ? reducePager(state, pager, key) : withQuery(state, state.query + key.text)];
}

/** Whether a typed character is a command now. Names often hold `-` and `+`, so within a filter those are text. */
export function isShortcut(state: State, character: string): boolean {
  const { pager, query, view, repository, onlyPrints } = state;
  const takesAnyText = pager?.mode === "searching" || typedPath(state) !== null;
  if (character === "!" || character === "?") return !takesAnyText;
  if (pager !== null || query !== "") return false;
  if (character === "+") return view === "work" && repository !== null;
  return character === "-" && !onlyPrints;
}

function onShortcut(state: State, character: string): Transition {
  if (character === "?") return [{ ...state, showsKeys: true }];
  if (character === "+") return askForBranch(state);
  return character === "!" ? openShell(pinSelection(state)) : askToGoBack(pinSelection(state));
}

function onKeyAction(state: State, action: KeyAction): Transition {
  const rows = rowsOf(state);
  const index = selectedIndex(state, rows);
  const page = layoutOf(state).listRows;
  const checkout = selectedCheckout(state);
  const change = selectedChange(state);
  const select = (to: number): Transition => [
    { ...state, selected: rows[Math.max(Math.min(to, rows.length - 1), 0)]?.key ?? null },
  ];
  switch (action) {
    case "back":
    case "quit":
      return [state, { type: "exit", choice: null }];
    case "accept":
      return onEnter(state, rows[index]);
    case "up":
      return select(index - 1);
    case "down":
      return select(index + 1);
    case "page-up":
      return select(index - page);
    case "page-down":
      return select(index + page);
    case "first":
      return select(0);
    case "last":
      return select(rows.length);
    case "erase":
      return [withShorterQuery(state, withoutLastCharacter(state.query))];
    case "erase-word":
      return [withShorterQuery(state, state.query.replace(/[^ /]*[ /]*$/, ""))];
    case "erase-all":
      return [withShorterQuery(state, "")];
    case "switch-view":
      return [switchView(state, state.view === "sessions" ? "history" : "sessions")];
    case "left":
    case "right": {
      const step = action === "left" ? -1 : 1;
      return [switchView(state, VIEWS.at((VIEWS.indexOf(state.view) + step) % VIEWS.length) as View)];
    }
    case "complete":
      return typedPath(state) ? [completePath(state, rows[index])] : select(index + 1);
    case "guard":
      return askToGuard(pinSelection(state));
    case "land":
      return checkout ? askToLand(pinSelection(state), checkout) : [state];
    case "remove":
      if (state.view === "changes") return [state];
      return checkout ? askToRemove(pinSelection(state), checkout) : askToForget(pinSelection(state));
    case "undo":
      return change ? askToUndo(pinSelection(state), change) : [switchView(state, "changes")];
    case "resume": {
      const session = selectedSession(state);
      const parent = session?.isSubagent ? state.sessions.find(({ id }) => id === session.parent) : undefined;
      if (!session) return [{ ...state, message: "No session is known here." }];
      return [state, { type: "resume", session: parent ?? session }];
    }
    case "relocate":
      return askToRelocate(state, rows[index]);
    case "review": {
      const [requester] = pendingRelocations(state);
      if (!requester?.relocation) return [{ ...state, message: "No relocation is waiting." }];
      return openDialog(state, requester.owner, requester.relocation.target, requester.relocation.requestId);
    }
  }
}

/** The new view shows the session or checkout of the row that was selected in the old view. */
function switchView(state: State, view: View): State {
  const { view: from, changeScope } = state;
  if (view === from) return state;
  const lastSelected = { ...state.lastSelected, [from]: selectedRow(state)?.key };
  const checkout = selectedCheckout(state)?.checkout;
  const session = selectedSession(state);
  const next: State = { ...state, view, lastSelected, query: "", selected: null, top: 0, pager: null };
  if (view === "sessions") return { ...next, selected: session?.id ?? lastSelected.sessions ?? null };
  if (view === "history") {
    const focus = session?.id ?? (from === "work" ? null : state.focus);
    return { ...next, focus, visits: focus === state.focus ? state.visits : [] };
  }
  if (view === "changes") {
    const sessionScope = session ? { session: session.id } : null;
    const scope = checkout ? { repository: checkout.commonDirectory, root: checkout.root } : sessionScope;
    return { ...next, changeScope: scope, changes: Bun.deepEquals(scope, changeScope) ? state.changes : null };
  }
  // Coming back from a checkout's changes or history, the user finds the row that they left.
  const isReturn =
    lastSelected.work !== undefined && (from === "history" || (changeScope !== null && "root" in changeScope));
  const info = directoryInfo(state.directories, session?.directory ?? "");
  if (isReturn || !info?.commonDirectory) return { ...next, selected: lastSelected.work ?? null };
  const checkouts = info.commonDirectory === state.repository ? state.checkouts : [];
  return { ...next, repository: info.commonDirectory, checkouts, selected: info.checkout };
}

function onEnter(state: State, row: Row | undefined): Transition {
  const { view, onlyPrints } = state;
  if (row === undefined) return [state];
  if (view === "changes" || (view === "work" && !onlyPrints))
    return [{ ...state, selected: row.key, pager: NEW_PAGER }];
  if (view === "sessions" && !onlyPrints) return [switchView(state, "history")];
  const { directory } = row;
  const session = selectedSession(state);
  const message = whyUnusable(state, row);
  if (message !== null) return [{ ...state, message }];
  if (onlyPrints) return [state, { type: "exit", choice: { line: directory } }];
  if (!session) return [state];
  return askToMove(pinSelection(state), { type: "move", session: session.id, directory }, session, directory);
}

/** Takes the selected completion, or else the first. */
function completePath(state: State, row: Row | undefined): State {
  const typed = typedPath(state);
  if (typed === null) return state;
  const found = pathCompletions(state, typed);
  const chosen = found.find((directory) => directory === row?.key) ?? found[0];
  if (!chosen) return state;
  return withQuery(state, `${state.query}${chosen.slice(typed.folder.length + typed.namePrefix.length)}/`);
}

function askToRelocate(state: State, row: Row | undefined): Transition {
  const session = selectedSession(state);
  if (!row || !session || state.view === "changes") return [state];
  const message = whyUnusable(state, row);
  if (message !== null) return [{ ...state, message }];
  if (row.directory === session.workspace) return [{ ...state, message: "That is the workspace already." }];
  const request = session.relocation?.target === row.directory ? session.relocation : null;
  return openDialog(state, session.owner, row.directory, request?.requestId ?? null);
}

function openShell(state: State): Transition {
  const row = selectedRow(state);
  const message = row ? whyUnusable(state, row) : null;
  if (!row || message) return [{ ...state, message }];
  return [state, { type: "shell", directory: row.directory }];
}

function openDialog(state: State, session: string, target: string, requestId: string | null): Transition {
  const dialog: Dialog = { phase: "planning", session, target, requestId };
  return [
    { ...state, dialog },
    { type: "plan", dialog },
  ];
}

function whyUnusable({ directories }: State, { directory }: Row): string | null {
  const known = directories.get(directory);
  if (known === "slow") return "That directory's file system does not answer.";
  return known?.exists === false ? "That directory no longer exists." : null;
}

function withQuery(state: State, query: string): State {
  return query === state.query ? state : { ...state, query: query.slice(0, MAX_QUERY_LENGTH), selected: null };
}

/** Erasing a filter keeps the selected row. Erasing a typed path does not, since the path then names another row. */
function withShorterQuery(state: State, query: string): State {
  const next = withQuery(state, query);
  return next === state || typedPath(state) ? next : { ...next, selected: selectedRow(state)?.key ?? null };
}
