import type { GuardStatus } from "../../adapter/notice/status.ts";
import type { DirectoryReport } from "../../checkout/directory-report.ts";
import type { ListedCheckout } from "../../checkout/listing.ts";
import type { AgentProcess } from "../../session/activity/agent-processes.ts";
import type { Activity } from "../../session/activity/presence.ts";
import type { Visit } from "../../session/store/history.ts";
import type { Relocation } from "../../session/store/record.ts";
import type { CheckoutSummary } from "../../worktree/review/list.ts";
import type { ChangeScope, ChangeSummary, Diff, DiffQuery, ReviewPart } from "../data/protocol.ts";
import type { Key } from "../keys.ts";
import type { Confirmation, ConfirmationEffect, ConfirmationEvent } from "./confirmation.ts";
import type { Dialog, DialogEffect, DialogEvent } from "./dialog.ts";

// The state of the TUI, and the events and effects of its reducer.

/** `slow`: the directory's file system does not answer. */
export type DirectoryInfo = DirectoryReport | "slow";

export interface SessionSummary {
  id: string;
  /** The session that holds the directory and the history: `id`, unless this is an alias, which shares another's. */
  owner: string;
  host: string | null;
  /** The session that this one is a fork or an alias of. */
  parent: string | null;
  isAlias: boolean;
  workspace: string;
  directory: string;
  previous: string | null;
  relocation: Relocation | null;
  guard: GuardStatus | null;
  title: string | null;
  activity: Activity;
  /** A subagent works for its parent, so the two do not count as sharing a checkout. */
  isSubagent: boolean;
  /** The directory that the session moves to when the agent's turn ends, if it was moved from outside mid-turn. */
  waitingMove: string | null;
  usedAt: number;
}

export interface SessionList {
  /** Most recently used first. */
  sessions: SessionSummary[];
  /** Why sessions could not be read, by folder. */
  faults: Map<string, string>;
  /** How many sessions are still to be read. */
  unread: number;
}

export interface Size {
  columns: number;
  rows: number;
}

/** The views, in the order in which the left and right arrows go through them. */
export const VIEWS = ["work", "changes", "sessions", "history"] as const;
export type View = (typeof VIEWS)[number];

export const VIEW_NAMES: Record<View, string> = {
  work: "Worktrees",
  changes: "Changes",
  sessions: "Sessions",
  history: "History",
};

/** What the `WorkFeed` has read about checkouts and changes. */
interface WorkData {
  checkouts: ListedCheckout[];
  processes: AgentProcess[];
  /** The ids of the sessions that the fence keeps from writing to other checkouts. */
  fenced: string[];
  /** Null until the changes have been read. */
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

export interface State extends SessionList, WorkData {
  view: View;
  /** The session that the user named on the command line. */
  namedSession: string | null;
  /** The common git directory of the repository whose checkouts are shown. */
  repository: string | null;
  /** Each checkout's counts of uncommitted files and commits, by its root. */
  holdings: ReadonlyMap<string, CheckoutSummary>;
  /** The session or checkout whose changes are listed. */
  changeScope: ChangeScope | null;
  /** Set while the selected row's diff fills the screen. */
  pager: PagerState | null;
  /** The question before an action, while it is open. */
  confirmation: Confirmation | null;
  /** The row that was selected when each view was left. */
  lastSelected: Partial<Record<View, string>>;
  /** The session whose history is shown. */
  focus: string | null;
  visits: Visit[];
  /** The filter that the user has typed. */
  query: string;
  /** A row's key, so that the choice holds while rows move. Null is the first row. */
  selected: string | null;
  /** The first row on screen. */
  top: number;
  /** What is known of each directory, by its path. */
  directories: ReadonlyMap<string, DirectoryInfo>;
  /** The relocation dialog, while it is open. */
  dialog: Dialog | null;
  /** Shown in place of the footer until the next key. */
  message: string | null;
  /** The room for a list. */
  size: Size;
  /** The room for a dialog. It is more where the list is drawn under the prompt, since a question must not be cut. */
  dialogSize: Size;
  now: number;
  home: string;
  /** Enter prints the selected row's directory and exits, instead of moving a session. */
  onlyPrints: boolean;
  /** The list of keys fills the screen. */
  showsKeys: boolean;
}

export type TuiEvent =
  | { type: "key"; key: Key }
  | { type: "listing"; listing: SessionList }
  | { type: "visits"; session: string; visits: Visit[] }
  | { type: "directories"; directories: ReadonlyMap<string, DirectoryInfo> }
  | { type: "work-data"; data: Partial<WorkData> }
  | { type: "holdings"; holdings: ReadonlyMap<string, CheckoutSummary> }
  | { type: "select"; key: string }
  | { type: "confirmation"; event: ConfirmationEvent }
  | { type: "message"; message: string }
  | { type: "resize"; size: Size; dialogSize: Size }
  | { type: "clock"; now: number }
  | { type: "dialog"; event: DialogEvent };

/** A directory that the user chose for a session, or a line to print. */
export type TuiResult = { session: string; directory: string } | { line: string };

export type TuiEffect =
  | { type: "exit"; choice: TuiResult | null }
  | { type: "resume"; session: SessionSummary }
  | { type: "shell"; directory: string }
  | { type: "plan"; dialog: Dialog }
  | DialogEffect
  | ConfirmationEffect;

export type Transition = [state: State, effect?: TuiEffect];

export function initialState(
  focus: string | null,
  surroundings: Pick<State, "size" | "dialogSize" | "now" | "home"> & Partial<Pick<State, "onlyPrints" | "repository">>,
): State {
  const overview = surroundings.repository ? "work" : "sessions";
  return {
    view: focus === null ? overview : "history",
    namedSession: focus,
    repository: null,
    checkouts: [],
    holdings: new Map(),
    processes: [],
    fenced: [],
    changeScope: null,
    changes: null,
    diff: null,
    pager: null,
    confirmation: null,
    lastSelected: {},
    focus,
    sessions: [],
    faults: new Map(),
    unread: 0,
    visits: [],
    query: "",
    selected: null,
    top: 0,
    directories: new Map(),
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

/** Undefined while the directory has not answered. */
export function directoryInfo(directories: State["directories"], directory: string): DirectoryReport | undefined {
  const known = directories.get(directory);
  return known === "slow" ? undefined : known;
}
