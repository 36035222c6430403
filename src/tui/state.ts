import { resolve } from "node:path";
import type { GuardStatus } from "../adapter/notice/status.ts";
import type { Listed } from "../checkout/listing.ts";
import type { Survey } from "../checkout/survey.ts";
import type { AgentProcess } from "../session/agent-processes.ts";
import type { Visit } from "../session/history.ts";
import type { Activity } from "../session/presence.ts";
import type { Relocation } from "../session/record.ts";
import type { Holdings } from "../worktree/list.ts";
import type { ChangeScope, ChangeSummary } from "./data/queries.ts";
import type { Dialog, DialogEffect, DialogEvent } from "./dialog.ts";
import type { Diff, DiffQuery, ReviewPart } from "./diff.ts";
import type { Key } from "./keys.ts";
import type { Question, QuestionEffect, QuestionEvent } from "./question.ts";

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

/** In the order of the arrow keys, which puts each next to those that it shows more of. */
export const VIEWS = ["work", "changes", "sessions", "history"] as const;
export type View = (typeof VIEWS)[number];

export const VIEW_NAMES: Record<View, string> = {
  work: "Worktrees",
  changes: "Changes",
  sessions: "Sessions",
  history: "History",
};

/** What helper processes, and the repository's own files, have told. */
export interface Learned {
  checkouts: Listed[];
  processes: AgentProcess[];
  /** Session ids. */
  fenced: string[];
  /** Null until they have been read. */
  changes: ChangeSummary[] | null;
  diff: (Diff & { query: DiffQuery; fault?: string }) | null;
}

export interface PagerState {
  part: ReviewPart;
  /** The first row on screen. */
  top: number;
  /** The row from which the next file or match is looked for: the current match, or else `top`. */
  cursor: number;
  search: string;
  /** `searching`: the search is being typed. `files` and `parts`: the arrows go through that list. */
  mode: "reading" | "searching" | "files" | "parts";
}

export interface State extends Listing, Learned {
  view: View;
  /** The session that the user named on the command line. */
  named: string | null;
  /** The common git directory of the repository whose checkouts are shown. */
  repository: string | null;
  /** By a checkout's root. */
  holdings: ReadonlyMap<string, Holdings>;
  changesOf: ChangeScope | null;
  /** Set while the selected row's diff fills the screen. */
  pager: PagerState | null;
  question: Question | null;
  /** The row that was selected when each view was left. */
  leftAt: Partial<Record<View, string>>;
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
  | { type: "learned"; news: Partial<Learned> }
  | { type: "holdings"; holdings: ReadonlyMap<string, Holdings> }
  | { type: "select"; key: string }
  | { type: "question"; event: QuestionEvent }
  | { type: "message"; message: string }
  | { type: "resize"; size: Size }
  | { type: "clock"; now: number }
  | { type: "dialog"; event: DialogEvent };

/** A directory that the user chose for a session, or a line to print. */
export type Choice = { session: string; directory: string } | { line: string };

export type Effect =
  | { type: "exit"; choice: Choice | null }
  | { type: "resume"; session: SessionSummary }
  | { type: "shell"; directory: string }
  | { type: "plan"; dialog: Dialog }
  | DialogEffect
  | QuestionEffect;

export type Step = [state: State, effect?: Effect];

export function initialState(
  focus: string | null,
  surroundings: Pick<State, "size" | "now" | "home"> & Partial<Pick<State, "onlyPrints" | "repository">>,
): State {
  return {
    view: focus !== null ? "history" : surroundings.repository ? "work" : "sessions",
    named: focus,
    repository: null,
    checkouts: [],
    holdings: new Map(),
    processes: [],
    fenced: [],
    changesOf: null,
    changes: null,
    diff: null,
    pager: null,
    question: null,
    leftAt: {},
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

/** From this width on, a diff stands beside its list. */
const WIDE = 150;
const LIST_SHARE = 0.55;
const LIST_COLUMNS = 66;
const FILE_COLUMNS = 40;

export interface Layout {
  hasHeadings: boolean;
  listRows: number;
  listColumns: number;
  /** Under the list. */
  detailRows: number;
  paneColumns: number;
}

/** The banner's line is always kept, so that rows do not jump when a request arrives. */
export function layoutOf({ view, size: { columns, rows }, checkouts, changes }: State): Layout {
  const hasHeadings = view !== "history" && rows >= 9;
  const room = Math.max(rows - CHROME - Number(hasHeadings), 1);
  const hasDiff = view === "work" || view === "changes";
  const listColumns = hasDiff && columns >= WIDE ? Math.max(LIST_COLUMNS, Math.round(columns / 3)) : columns;
  // A short list leaves its room to the diff.
  const listed = view === "work" ? checkouts.length : (changes?.length ?? 0);
  const wanted = hasDiff ? Math.min(Math.max(listed, 3), Math.round(room * LIST_SHARE)) : room - 5;
  const listRows = view === "history" || rows < 14 || listColumns < columns ? room : wanted;
  return {
    hasHeadings,
    listRows,
    listColumns,
    detailRows: room - listRows,
    paneColumns: columns - listColumns || columns,
  };
}

/** The rows between the title and the footer, and the columns that the list of files leaves. */
export function pagerLayout({ size: { rows, columns } }: State): { rows: number; diffColumns: number } {
  return { rows: Math.max(rows - 2, 1), diffColumns: columns >= WIDE ? columns - FILE_COLUMNS : columns };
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
