import type { Holdings } from "../worktree/list.ts";
import { adding, forgetting, guarding, inQuestion, landing, moving, removing, toggling, undoing } from "./deeds.ts";
import { type Dialog, type DialogEvent, reduceDialog } from "./dialog.ts";
import type { Row } from "./filter.ts";
import type { Action, Key } from "./keys.ts";
import { NEW_PAGER, reducePager } from "./pager.ts";
import { reduceQuestion } from "./question.ts";
import { changeInHand, checkoutInHand, pendingRelocations, rowsOf, selectedIndex, sessionInHand } from "./rows.ts";
import { completions, type Event, layoutOf, type State, type Step, typedPath, VIEWS, type View } from "./state.ts";
import { withoutLastCharacter } from "./text.ts";

const QUERY_LIMIT = 1024;

/** All of the TUI's behaviour. It touches nothing: what must be done outside comes back as an effect. */
export function reduce(state: State, event: Event): Step {
  const [next, effect] = step(state, event);
  return [scrolled(next.pager !== null && hasLostRow(next) ? { ...next, pager: null } : next), effect];
}

function step(state: State, event: Event): Step {
  switch (event.type) {
    case "key":
      if (state.showsKeys && !("action" in event.key && event.key.action === "quit"))
        return [{ ...state, showsKeys: false }];
      if (state.question) return inQuestion(state, reduceQuestion(state.question, event));
      return state.dialog ? inDialog(state, event) : pressed({ ...state, message: null }, event.key);
    case "dialog":
      return inDialog(state, event.event);
    case "question":
      return state.question ? inQuestion(state, reduceQuestion(state.question, event.event)) : [state];
    case "learned": {
      const isOld = Object.entries(event.news).every(([name, value]) =>
        Bun.deepEquals(state[name as keyof State], value),
      );
      return [isOld ? state : { ...pinned(state), ...event.news }];
    }
    case "holdings": {
      // Each round begins by knowing nothing, and must not blank what the last one found.
      const known = [...event.holdings].map(
        ([root, fresh]) => [root, withEarlier(fresh, state.holdings.get(root))] as const,
      );
      const news = known.filter(([root, holdings]) => !Bun.deepEquals(holdings, state.holdings.get(root)));
      return [news.length > 0 ? { ...state, holdings: new Map([...state.holdings, ...news]) } : state];
    }
    case "select":
      return [{ ...state, query: "", selected: event.key }];
    case "listing": {
      const next = { ...pinned(state), ...event.listing };
      const request = next.sessions.find(({ id }) => id === state.dialog?.session)?.relocation;
      return inDialog(next, { type: "request", requestId: request?.requestId ?? null });
    }
    case "visits":
      return [event.session === state.focus ? { ...pinned(state), visits: event.visits } : state];
    case "facts": {
      const news = [...event.facts].filter(([directory, facts]) => !Bun.deepEquals(facts, state.facts.get(directory)));
      return [
        news.length > 0
          ? {
              ...(state.view === "sessions" && state.query === "" ? pinned(state) : state),
              facts: new Map([...state.facts, ...news]),
            }
          : state,
      ];
    }
    case "message":
      return [{ ...state, message: event.message }];
    case "resize":
      return [{ ...state, size: event.size }];
    case "clock":
      return [{ ...state, now: event.now }];
  }
}

function withEarlier(fresh: Holdings, earlier: Holdings | undefined): Holdings {
  if (earlier === undefined) return fresh;
  const { changed, state } = fresh.changed === null && [null, "locked"].includes(fresh.state) ? earlier : fresh;
  return { ...(fresh.ahead === null ? earlier : fresh), changed, state };
}

function hasLostRow(state: State): boolean {
  return rowsOf(state)[selectedIndex(state)]?.key !== state.selected;
}

function inDialog(state: State, event: DialogEvent): Step {
  if (state.dialog === null) return [state];
  const [dialog, effect] = reduceDialog(state.dialog, event);
  return [{ ...state, dialog }, effect];
}

function pressed(state: State, key: Key): Step {
  const worksAnywhere = "action" in key && ["quit", "land", "undo"].includes(key.action);
  const takesText = state.pager === null ? state.query !== "" : state.pager.mode === "searching";
  if ("text" in key && key.typed && key.text === "!" && !takesText) return openingShell(pinned(state));
  if (state.pager !== null && !worksAnywhere) return [reducePager(state, state.pager, key)];
  if ("action" in key) return acted(state, key.action);
  const isCommand = key.typed && state.query === "";
  if (isCommand && key.text === "?") return [{ ...state, showsKeys: true }];
  if (isCommand && key.text === "-" && !state.onlyPrints) return toggling(pinned(state));
  if (isCommand && key.text === "+" && state.view === "work" && state.repository !== null) return adding(state);
  return [withQuery(state, state.query + key.text)];
}

function acted(state: State, action: Action): Step {
  const rows = rowsOf(state);
  const index = selectedIndex(state, rows);
  const page = layoutOf(state).listRows;
  const [checkout, change] = [checkoutInHand(state), changeInHand(state)];
  const select = (to: number): Step => [
    { ...state, selected: rows[Math.max(Math.min(to, rows.length - 1), 0)]?.key ?? null },
  ];
  switch (action) {
    case "back":
    case "quit":
      return [state, { type: "exit", choice: null }];
    case "accept":
      return accepted(state, rows[index]);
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
      return [withQuery(state, withoutLastCharacter(state.query))];
    case "erase-word":
      return [withQuery(state, state.query.replace(/[^ /]*[ /]*$/, ""))];
    case "erase-all":
      return [withQuery(state, "")];
    case "switch-view":
      return [switched(state, state.view === "sessions" ? "history" : "sessions")];
    case "left":
    case "right":
      return [
        switched(state, VIEWS.at((VIEWS.indexOf(state.view) + (action === "left" ? -1 : 1)) % VIEWS.length) as View),
      ];
    case "complete":
      return typedPath(state) ? [completed(state, rows[index])] : select(index + 1);
    case "guard":
      return guarding(pinned(state));
    case "land":
      return checkout ? landing(pinned(state), checkout) : [state];
    case "remove":
      if (state.view === "changes") return [state];
      return checkout ? removing(pinned(state), checkout) : forgetting(pinned(state));
    case "undo":
      return change ? undoing(pinned(state), change) : [switched(state, "changes")];
    case "resume": {
      const session = sessionInHand(state);
      const parent = session?.isSubagent ? state.sessions.find(({ id }) => id === session.parent) : undefined;
      if (!session) return [{ ...state, message: "No session is known here." }];
      return [state, { type: "resume", session: parent ?? session }];
    }
    case "relocate":
      return relocating(state, rows[index]);
    case "review": {
      const [asker] = pendingRelocations(state);
      if (!asker?.relocation) return [{ ...state, message: "No relocation is waiting." }];
      return planning(state, asker.owner, asker.relocation.target, asker.relocation.requestId);
    }
  }
}

/** Each view takes its subject from the row that was selected in the last. */
function switched(state: State, view: View): State {
  const { view: from, changesOf } = state;
  if (view === from) return state;
  const leftAt = { ...state.leftAt, [from]: rowsOf(state)[selectedIndex(state)]?.key };
  const [checkout, session] = [checkoutInHand(state)?.checkout, sessionInHand(state)];
  const next: State = { ...state, view, leftAt, query: "", selected: null, top: 0, pager: null };
  if (view === "sessions") return { ...next, selected: session?.id ?? leftAt.sessions ?? null };
  if (view === "history") {
    const focus = session?.id ?? (from === "work" ? null : state.focus);
    return { ...next, focus, visits: focus === state.focus ? state.visits : [] };
  }
  if (view === "changes") {
    const ofSession = session ? { session: session.id } : null;
    const scope = checkout ? { repository: checkout.commonDirectory, root: checkout.root } : ofSession;
    return { ...next, changesOf: scope, changes: Bun.deepEquals(scope, changesOf) ? state.changes : null };
  }
  const isReturn = leftAt.work !== undefined && (from === "history" || (changesOf !== null && "root" in changesOf));
  const facts = state.facts.get(session?.directory ?? "");
  if (isReturn || typeof facts !== "object" || !facts.commonDirectory)
    return { ...next, selected: leftAt.work ?? null };
  const checkouts = facts.commonDirectory === state.repository ? state.checkouts : [];
  return { ...next, repository: facts.commonDirectory, checkouts, selected: facts.checkout };
}

function accepted(state: State, row: Row | undefined): Step {
  const { view, onlyPrints } = state;
  if (row === undefined) return [state];
  if (view === "changes" || (view === "work" && !onlyPrints))
    return [{ ...state, selected: row.key, pager: NEW_PAGER }];
  if (view === "sessions" && !onlyPrints) return [switched(state, "history")];
  const [{ directory }, session, message] = [row, sessionInHand(state), obstacle(state, row)];
  if (message !== null) return [{ ...state, message }];
  if (onlyPrints) return [state, { type: "exit", choice: { line: directory } }];
  return session
    ? moving(pinned(state), { type: "move", session: session.id, directory }, session, directory)
    : [state];
}

/** Takes the selected completion, or else the first. */
function completed(state: State, row: Row | undefined): State {
  const typed = typedPath(state);
  const found = typed ? completions(state, typed) : [];
  const chosen = found.find((directory) => directory === row?.key) ?? found[0];
  return typed && chosen
    ? withQuery(state, `${state.query}${chosen.slice(typed.folder.length + typed.start.length)}/`)
    : state;
}

function relocating(state: State, row: Row | undefined): Step {
  const session = sessionInHand(state);
  if (!row || !session || state.view === "changes") return [state];
  const message = row.directory === session.workspace ? "That is the workspace already." : obstacle(state, row);
  if (message !== null) return [{ ...state, message }];
  const request = session.relocation?.target === row.directory ? session.relocation : null;
  return planning(state, session.owner, row.directory, request?.requestId ?? null);
}

function openingShell(state: State): Step {
  const row = rowsOf(state)[selectedIndex(state)];
  const message = row && obstacle(state, row);
  if (!row || message) return [{ ...state, message: message ?? null }];
  return [state, { type: "shell", directory: row.directory }];
}

function planning(state: State, session: string, target: string, requestId: string | null): Step {
  const dialog: Dialog = { phase: "planning", session, target, requestId };
  return [
    { ...state, dialog },
    { type: "plan", dialog },
  ];
}

function obstacle({ facts }: State, { directory }: Row): string | null {
  const known = facts.get(directory);
  if (known === "slow") return "That directory's file system does not answer.";
  return known?.exists === false ? "That directory no longer exists." : null;
}

function withQuery(state: State, query: string): State {
  return query === state.query ? state : { ...state, query: query.slice(0, QUERY_LIMIT), selected: null };
}

/** Among sessions, or once the user has narrowed the list, an agent's move must not put another row under their key. */
function pinned(state: State): State {
  if (state.selected !== null || (state.query === "" && state.view === "history")) return state;
  return { ...state, selected: rowsOf(state)[0]?.key ?? null };
}

function scrolled(state: State): State {
  const rows = rowsOf(state);
  const index = selectedIndex(state, rows);
  const { listRows } = layoutOf(state);
  const top = Math.max(Math.min(state.top, index, rows.length - listRows), index - listRows + 1, 0);
  return top === state.top ? state : { ...state, top };
}
