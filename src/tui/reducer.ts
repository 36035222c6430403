import { type Dialog, type DialogEvent, reduceDialog } from "./dialog.ts";
import type { Action, Key } from "./keys.ts";
import { pendingRelocations, type Row, rowsOf, selectedIndex, sessionInHand } from "./rows.ts";
import { completions, type Effect, type Event, layoutOf, type State, typedPath } from "./state.ts";

export type Step = [state: State, effect?: Effect];

const QUERY_LIMIT = 1024;

/** All of the TUI's behaviour. It touches nothing: what must be done outside comes back as an effect. */
export function reduce(state: State, event: Event): Step {
  const [next, effect] = step(state, event);
  return [scrolled(next), effect];
}

function step(state: State, event: Event): Step {
  switch (event.type) {
    case "key":
      if (state.showsKeys && !("action" in event.key && event.key.action === "quit"))
        return [{ ...state, showsKeys: false }];
      return state.dialog ? inDialog(state, event) : pressed({ ...state, message: null }, event.key);
    case "dialog":
      return inDialog(state, event.event);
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

function inDialog(state: State, event: DialogEvent): Step {
  if (state.dialog === null) return [state];
  const [dialog, effect] = reduceDialog(state.dialog, event);
  return [{ ...state, dialog }, effect];
}

function pressed(state: State, key: Key): Step {
  if ("action" in key) return acted(state, key.action);
  const isCommand = key.typed && state.query === "";
  if (isCommand && key.text === "?") return [{ ...state, showsKeys: true }];
  if (isCommand && key.text === "-" && !state.onlyPrints) return onSession(state, "toggle");
  return [withQuery(state, state.query + key.text)];
}

function acted(state: State, action: Action): Step {
  const rows = rowsOf(state);
  const index = selectedIndex(state, rows);
  const page = layoutOf(state).listRows;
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
      return [withQuery(state, state.query.replace(/\P{Mark}?\p{Mark}*$/u, ""))];
    case "erase-word":
      return [withQuery(state, state.query.replace(/[^ /]*[ /]*$/, ""))];
    case "erase-all":
      return [withQuery(state, "")];
    case "switch-view":
      if (state.view === "sessions") return opened(state, rows[index]);
      return [{ ...state, view: "sessions", query: "", selected: state.focus }];
    case "complete":
      return typedPath(state) ? [completed(state, rows[index])] : select(index + 1);
    case "guard":
    case "forget":
      return onSession(state, action);
    case "relocate":
      return relocating(state, rows[index]);
    case "review": {
      const [asker] = pendingRelocations(state);
      if (!asker?.relocation) return [{ ...state, message: "No relocation is waiting." }];
      return planning(state, asker.owner, asker.relocation.target, asker.relocation.requestId);
    }
  }
}

function onSession(state: State, type: "toggle" | "guard" | "forget"): Step {
  const session = state.view === "history" ? state.focus : sessionInHand(state)?.id;
  return typeof session === "string" ? [pinned(state), { type, session }] : [state];
}

function opened(state: State, row: Row | undefined): Step {
  if (row === undefined) return [state];
  const visits = row.key === state.focus ? state.visits : [];
  return [{ ...state, view: "history", focus: row.key, visits, query: "", selected: null }];
}

function accepted(state: State, row: Row | undefined): Step {
  if (row === undefined || (state.view === "sessions" && !state.onlyPrints)) return opened(state, row);
  const session = state.view === "sessions" ? row.key : state.focus;
  const message = obstacle(state, row);
  if (message !== null || session === null) return [{ ...state, message }];
  return [state, { type: "exit", choice: { session, directory: row.directory } }];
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
  if (!row || !session) return [state];
  const message = row.directory === session.workspace ? "That is the workspace already." : obstacle(state, row);
  if (message !== null) return [{ ...state, message }];
  const request = session.relocation?.target === row.directory ? session.relocation : null;
  return planning(state, session.owner, row.directory, request?.requestId ?? null);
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
