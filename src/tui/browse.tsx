import type { Config } from "../session/config.ts";
import { readHistory } from "../session/history.ts";
import { sessionFile } from "../session/locations.ts";
import { stat } from "../system/files.ts";
import { SessionFeed } from "./data/session-feed.ts";
import { Surveyor } from "./data/surveyor.ts";
import { WorkFeed } from "./data/work-feed.ts";
import { type Loop, Performer } from "./performer.ts";
import { reduce } from "./reducer.ts";
import { liveSessions, rowsOf, sessionInHand } from "./rows.ts";
import { Screen } from "./screen.tsx";
import { type Choice, type Event, focusedSession, initialState, layoutOf, type State, typedPath } from "./state.ts";
import type { Terminal } from "./terminal.ts";
import { displayedHome } from "./text.ts";
import { Browser } from "./views/browser.tsx";

const POLL_MS = 250;
const READING_MS = 5;
const CLOCK_MS = 5000;
const SURVEYED_SESSIONS = 200;

export interface Opening extends Pick<State, "focus" | "repository" | "onlyPrints"> {
  config: Config;
}

/** Runs the views until the user chooses something, or leaves with null. */
export function browse(terminal: Terminal, opening: Opening): Promise<Choice | null> {
  return new Browsing(terminal, opening).run();
}

/** Feeds the reducer with keys and with what changes on disk, and draws its state. */
class Browsing implements Loop {
  readonly config: Config;
  readonly screen: Screen;
  private readonly feed: SessionFeed;
  readonly work: WorkFeed;
  private readonly performer = new Performer(this);
  readonly surveyor = new Surveyor((facts) => this.dispatch({ type: "facts", facts }));
  private readonly ending = Promise.withResolvers<Choice | null>();
  state: State;
  private visitsOf: string | undefined;
  private timer: Timer | undefined;
  private isDrawDue = false;
  private isLeaving = false;

  constructor(terminal: Terminal, { focus, config, ...rest }: Opening) {
    this.config = config;
    this.feed = new SessionFeed(config);
    this.work = new WorkFeed(config, (event) => this.dispatch(event));
    this.screen = new Screen(terminal, {
      extent: focus === null ? "whole" : "part",
      onKey: (key) => this.dispatch({ type: "key", key }),
      onResize: (size) => this.dispatch({ type: "resize", size }),
    });
    this.state = initialState(focus, { size: this.screen.size, now: Date.now(), home: displayedHome(), ...rest });
  }

  async run(): Promise<Choice | null> {
    // A signal ends the process without passing through here.
    process.once("exit", () => {
      this.surveyor.stop();
      this.work.stop();
    });
    try {
      this.poll();
      return await this.ending.promise;
    } finally {
      this.isLeaving = true;
      clearTimeout(this.timer);
      this.work.stop();
      this.screen.close();
    }
  }

  dispatch(event: Event): void {
    if (this.isLeaving) return;
    const [state, effect] = reduce(this.state, event);
    const hasChanged = state !== this.state;
    if (state.focus !== this.state.focus) this.visitsOf = undefined;
    this.state = state;
    if (effect) this.performer.add(effect);
    this.isLeaving = effect?.type === "exit" || (effect?.type === "do" && effect.deed.type === "move");
    if (this.isDrawDue || !hasChanged) return;
    this.isDrawDue = true;
    Promise.resolve()
      .then(() => this.draw())
      .catch(this.ending.reject);
  }

  end(choice: Choice | null): void {
    this.ending.resolve(choice);
  }

  stay(): void {
    this.isLeaving = false;
    this.poll();
  }

  private draw(): void {
    this.loadVisits();
    this.work.list(this.state);
    this.isDrawDue = false;
    if (this.isLeaving) return;
    this.screen.draw(<Browser state={this.state} dialogSize={this.screen.largestSize} />);
    this.survey();
  }

  poll(): void {
    clearTimeout(this.timer);
    if (this.isLeaving) return;
    const { focus, dialog, now } = this.state;
    const watched = [focus, dialog?.session, sessionInHand(this.state)?.id].filter((id) => typeof id === "string");
    const listing = this.feed.poll(watched);
    if (listing) this.dispatch({ type: "listing", listing });
    if (Date.now() - now > CLOCK_MS) this.dispatch({ type: "clock", now: Date.now() });
    this.loadVisits();
    this.work.list(this.state);
    if (!this.isDrawDue) this.survey();
    const again = (): unknown => Promise.try(() => this.poll()).catch(this.ending.reject);
    this.timer = setTimeout(again, this.state.unread > 0 ? READING_MS : POLL_MS);
  }

  private survey(): void {
    const { state } = this;
    const visible = rowsOf(state).slice(state.top, state.top + layoutOf(state).listRows);
    const live = liveSessions(state).slice(0, SURVEYED_SESSIONS);
    const typed = typedPath(state);
    const watched = [
      ...(typed ? [typed.directory, typed.folder] : []),
      ...[...visible, ...live].map(({ directory }) => directory),
    ];
    // The filter needs every row's branch, but only once.
    const filtered = { work: [], changes: [], sessions: state.sessions, history: state.visits }[state.view];
    const all = state.query === "" || typed ? [] : filtered;
    const unknown = all.filter(({ directory }) => !state.facts.has(directory)).slice(0, SURVEYED_SESSIONS);
    this.surveyor.want([...watched, ...unknown.map(({ directory }) => directory)]);
    this.work.follow(state);
  }

  private loadVisits(): void {
    const session = focusedSession(this.state);
    if (!session) return;
    const version = `${session.id} ${stat(sessionFile(session.owner, "history"))?.size}`;
    if (version === this.visitsOf) return;
    this.visitsOf = version;
    try {
      this.dispatch({ type: "visits", session: session.id, visits: readHistory(session.owner) });
    } catch (error) {
      this.performer.complain(error);
    }
  }
}
