import type { Config } from "../session/config.ts";
import { readHistory } from "../session/store/history.ts";
import { sessionFile } from "../session/store/locations.ts";
import { stat } from "../system/files.ts";
import { DirectoryFeed } from "./data/directory-feed.ts";
import { SessionFeed } from "./data/session-feed.ts";
import { WorkFeed } from "./data/work-feed.ts";
import { type EffectContext, EffectRunner } from "./effects/runner.ts";
import { liveSessionsOf } from "./rows/sessions.ts";
import { Screen } from "./screen.tsx";
import { layoutOf } from "./state/layout.ts";
import { reduce } from "./state/reducer.ts";
import { rowsOf, selectedSession } from "./state/selection.ts";
import { focusedSession, initialState, type State, type TuiEvent, type TuiResult } from "./state/state.ts";
import { typedPath } from "./state/typed-path.ts";
import type { Terminal } from "./terminal.ts";
import { displayedHome } from "./text.ts";
import { Browser } from "./views/browser.tsx";

const POLL_MS = 250;
const FIRST_READ_POLL_MS = 5;
const CLOCK_MS = 5000;
const MAX_PROBED_DIRECTORIES = 200;

export interface TuiOptions extends Pick<State, "focus" | "repository" | "onlyPrints"> {
  config: Config;
}

/** Runs the views until the user chooses something, or leaves with null. */
export function runTui(terminal: Terminal, options: TuiOptions): Promise<TuiResult | null> {
  return new App(terminal, options).run();
}

/** Feeds the reducer with keys and with what changes on disk, and draws its state. */
class App implements EffectContext {
  readonly config: Config;
  readonly screen: Screen;
  private readonly sessionFeed: SessionFeed;
  readonly work: WorkFeed;
  private readonly effects = new EffectRunner(this);
  readonly directoryFeed = new DirectoryFeed((directories) => this.dispatch({ type: "directories", directories }));
  private readonly result = Promise.withResolvers<TuiResult | null>();
  state: State;
  /** The session's id and its history file's size at the last read. The history is read again when either changes. */
  private visitsVersion: string | undefined;
  private timer: Timer | undefined;
  private isDrawScheduled = false;
  private isLeaving = false;

  constructor(terminal: Terminal, { focus, config, ...rest }: TuiOptions) {
    this.config = config;
    this.sessionFeed = new SessionFeed(config);
    this.work = new WorkFeed(config, (event) => this.dispatch(event));
    this.screen = new Screen(terminal, {
      extent: focus === null ? "whole" : "part",
      onKey: (key) => this.dispatch({ type: "key", key }),
      onResize: () => this.dispatch({ type: "resize", size: this.screen.size, dialogSize: this.screen.dialogSize }),
    });
    const { size, dialogSize } = this.screen;
    this.state = initialState(focus, { size, dialogSize, now: Date.now(), home: displayedHome(), ...rest });
  }

  async run(): Promise<TuiResult | null> {
    // A signal ends the process without running the `finally` below.
    process.once("exit", () => {
      this.directoryFeed.stop();
      this.work.stop();
    });
    try {
      this.poll();
      return await this.result.promise;
    } finally {
      this.isLeaving = true;
      clearTimeout(this.timer);
      this.work.stop();
      this.screen.close();
    }
  }

  dispatch(event: TuiEvent): void {
    if (this.isLeaving) return;
    const [state, effect] = reduce(this.state, event);
    const hasChanged = state !== this.state;
    if (state.focus !== this.state.focus) this.visitsVersion = undefined;
    this.state = state;
    if (effect) this.effects.add(effect);
    this.isLeaving = effect?.type === "exit" || (effect?.type === "do" && effect.action.type === "move");
    if (this.isDrawScheduled || !hasChanged) return;
    this.isDrawScheduled = true;
    Promise.resolve()
      .then(() => this.draw())
      .catch(this.result.reject);
  }

  end(choice: TuiResult | null): void {
    this.result.resolve(choice);
  }

  cancelExit(): void {
    this.isLeaving = false;
    this.poll();
  }

  private draw(): void {
    this.loadVisits();
    this.work.refreshCheckouts(this.state);
    this.isDrawScheduled = false;
    if (this.isLeaving) return;
    this.screen.draw(<Browser state={this.state} />);
    this.requestData();
  }

  poll(): void {
    clearTimeout(this.timer);
    if (this.isLeaving) return;
    const { focus, dialog, now } = this.state;
    const watchedIds = [focus, dialog?.session, selectedSession(this.state)?.id].filter((id) => typeof id === "string");
    const listing = this.sessionFeed.poll(watchedIds);
    if (listing) this.dispatch({ type: "listing", listing });
    if (Date.now() - now > CLOCK_MS) this.dispatch({ type: "clock", now: Date.now() });
    this.loadVisits();
    this.work.refreshCheckouts(this.state);
    if (!this.isDrawScheduled) this.requestData();
    const pollAgain = (): unknown => Promise.try(() => this.poll()).catch(this.result.reject);
    this.timer = setTimeout(pollAgain, this.state.unread > 0 ? FIRST_READ_POLL_MS : POLL_MS);
  }

  /** Tells the feeds what the screen shows now. */
  private requestData(): void {
    const { state } = this;
    const visible = rowsOf(state).slice(state.top, state.top + layoutOf(state).listRows);
    const agents = liveSessionsOf(state).slice(0, MAX_PROBED_DIRECTORIES);
    const path = typedPath(state);
    const watched = [
      ...(path ? [path.directory, path.folder] : []),
      ...[...visible, ...agents].map(({ directory }) => directory),
    ];
    // The filter searches branch names, so the directories of rows off screen are read too, but only once.
    const filterable = { work: [], changes: [], sessions: state.sessions, history: state.visits }[state.view];
    const isFiltering = state.query !== "" && path === null;
    const searched = isFiltering ? filterable.map(({ directory }) => directory) : [];
    const unread = searched.filter((directory) => !state.directories.has(directory));
    this.directoryFeed.want([...watched, ...unread.slice(0, MAX_PROBED_DIRECTORIES)]);
    this.work.updateQueries(state);
  }

  private loadVisits(): void {
    const session = focusedSession(this.state);
    if (!session) return;
    const version = `${session.id} ${stat(sessionFile(session.owner, "history"))?.size}`;
    if (version === this.visitsVersion) return;
    this.visitsVersion = version;
    try {
      this.dispatch({ type: "visits", session: session.id, visits: readHistory(session.owner) });
    } catch (error) {
      this.effects.showError(error);
    }
  }
}
