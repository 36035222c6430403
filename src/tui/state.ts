import type { GuardStatus } from "../adapter/notice/status.ts";
import type { Survey } from "../checkout/survey.ts";
import type { Visit } from "../session/history.ts";
import type { Activity } from "../session/presence.ts";
import type { Relocation } from "../session/record.ts";
import { resolve } from "../system/paths.ts";
import type { Dialog, DialogEffect, DialogEvent } from "./dialog.ts";
import type { Key } from "./keys.ts";

/** `slow`: the directory's file system does not answer. */
export type Facts = Survey | "slow";

export interface SessionSummary {
  id: string;
  /** The session that holds the directory and the history: another one, for an alias. */
  owner: string;
  host: string | null;
  /** What it is a fork or an alias of. */
  parent: string | null;
  isAlias: boolean;
  workspace: string;
  directory: string;
  previous: string | null;
  relocation: Relocation | null;
  guard: GuardStatus | null;
  title: string | null;
  activity: Activity;
  /** It works for its parent, and does not count beside that. */
  isSubagent: boolean;
  /** Where a move from outside takes it when its turn ends. */
  waitingMove: string | null;
  usedAt: number;
}

export interface Listing {
  /** Most recently used first. */
  sessions: SessionSummary[];
  /** Why sessions could not be read, by folder. */
  faults: Map<string, string>;
  /** How many are still to be read. */
  unread: number;
}

export interface Size {
  columns: number;
  rows: number;
}

export interface State extends Listing {
  view: "history" | "sessions";
  /** The session whose history is shown. */
  focus: string | null;
  visits: Visit[];
  query: string;
  /** A row's key, so that the choice holds while rows move. Null is the first row. */
  selected: string | null;
  /** The first row on screen. */
  top: number;
  facts: ReadonlyMap<string, Facts>;
  dialog: Dialog | null;
  /** Shown in place of the footer until the next key. */
  message: string | null;
  size: Size;
  now: number;
  home: string;
  /** The choice is only printed, and nobody is moved. */
  onlyPrints: boolean;
  showsKeys: boolean;
}

export type Event =
  | { type: "key"; key: Key }
  | { type: "listing"; listing: Listing }
  | { type: "visits"; session: string; visits: Visit[] }
  | { type: "facts"; facts: ReadonlyMap<string, Facts> }
  | { type: "message"; message: string }
  | { type: "resize"; size: Size }
  | { type: "clock"; now: number }
  | { type: "dialog"; event: DialogEvent };

/** A directory that the user chose for a session. */
export interface Choice {
  session: string;
  directory: string;
}

export type Effect =
  | { type: "exit"; choice: Choice | null }
  | { type: "toggle" | "guard" | "forget"; session: string }
  | { type: "plan"; dialog: Dialog }
  | DialogEffect;

export function initialState(
  focus: string | null,
  surroundings: Pick<State, "size" | "now" | "home"> & { onlyPrints?: boolean },
): State {
  return {
    view: focus === null ? "sessions" : "history",
    focus,
    sessions: [],
    faults: new Map(),
    unread: 0,
    visits: [],
    query: "",
    selected: null,
    top: 0,
    facts: new Map(),
    dialog: null,
    message: null,
    onlyPrints: false,
    showsKeys: false,
    ...surroundings,
  };
}

export function focusedSession({ sessions, focus }: State): SessionSummary | undefined {
  return sessions.find(({ id }) => id === focus);
}

/** The prompt, the rule under it, the banner and the footer. */
const CHROME = 4;

export interface Layout {
  hasHeadings: boolean;
  listRows: number;
  detailRows: number;
}

/** The banner's line is always kept, so that rows do not jump when a request arrives. */
export function layoutOf({ view, size }: State): Layout {
  const hasHeadings = view === "sessions" && size.rows >= 9;
  const detailRows = view === "sessions" && size.rows >= 14 ? 5 : 0;
  return { hasHeadings, detailRows, listRows: Math.max(size.rows - CHROME - detailRows - Number(hasHeadings), 1) };
}

/** A path that is being typed in the history view. */
export interface TypedPath {
  /** All of it, made absolute. */
  directory: string;
  /** The folder that it is completed in. The slash at its end asks the surveyor for a listing. */
  folder: string;
  /** The start of a name in that folder. */
  start: string;
}

export function typedPath(state: State): TypedPath | null {
  const { query, view, home } = state;
  const base = view === "history" && /^(\/|~\/|\.\.?\/)/.test(query) ? focusedSession(state)?.directory : undefined;
  if (base === undefined) return null;
  const absolute = (path: string): string => resolve(base, path.startsWith("~/") ? home + path.slice(1) : path);
  const cut = query.lastIndexOf("/") + 1;
  return {
    directory: absolute(query),
    folder: absolute(query.slice(0, cut)).replace(/\/?$/, "/"),
    start: query.slice(cut),
  };
}

/** The folders that it may go on to. Hidden ones need their dot. */
export function completions({ facts }: State, { folder, start }: TypedPath): string[] {
  const known = facts.get(folder);
  const names = (typeof known === "object" && known.folders) || [];
  return names
    .filter((name) => name.startsWith(start) && (start !== "" || !name.startsWith(".")))
    .map((name) => folder + name);
}
