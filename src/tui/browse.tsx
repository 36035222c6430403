import type { RelocationPlan } from "../relocate/plan.ts";
import { approve, decline, planRelocation, refuseInsideCommand } from "../relocate/relocation.ts";
import type { Config } from "../session/config.ts";
import { readHistory } from "../session/history.ts";
import { isInsideCommand, isInsideOwnCommand } from "../session/identity.ts";
import { sessionFile } from "../session/locations.ts";
import { changeDirectory } from "../session/move.ts";
import { findSession, type Session } from "../session/session.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { forgetEnded, refuseAgent, toggleGuard } from "./actions.ts";
import { type CommandDeed, resumeCommand, runDeed } from "./commands.ts";
import { carryOut } from "./confirm.tsx";
import { SessionFeed } from "./data/session-feed.ts";
import { Surveyor } from "./data/surveyor.ts";
import { WorkFeed } from "./data/work-feed.ts";
import type { Dialog, DialogEvent } from "./dialog.ts";
import type { Deed, Question } from "./question.ts";
import { reduce } from "./reducer.ts";
import { liveSessions, rowsOf, sessionInHand } from "./rows.ts";
import { Screen } from "./screen.tsx";
import {
  type Choice,
  type Effect,
  type Event,
  focusedSession,
  initialState,
  layoutOf,
  type State,
  typedPath,
} from "./state.ts";
import type { Terminal } from "./terminal.ts";
import { displayedHome, displayedPath, sentence } from "./text.ts";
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

/** Feeds the reducer with keys and with what changes on disk, and carries out its effects. */
class Browsing {
  private readonly config: Config;
  private readonly screen: Screen;
  private readonly feed: SessionFeed;
  private readonly work: WorkFeed;
  private interruption = new AbortController();
  private readonly surveyor = new Surveyor((facts) => this.dispatch({ type: "facts", facts }));
  private readonly ending = Promise.withResolvers<Choice | null>();
  private state: State;
  /** Effects run in order, so that leaving never overtakes a toggle. */
  private effects: Promise<void> = Promise.resolve();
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

  private dispatch(event: Event): void {
    if (this.isLeaving) return;
    const [state, effect] = reduce(this.state, event);
    const hasChanged = state !== this.state;
    if (state.focus !== this.state.focus) this.visitsOf = undefined;
    this.state = state;
    // The effect that it interrupts is still at the head of the queue.
    if (effect?.type === "interrupt") this.interruption.abort();
    else if (effect)
      this.effects = this.effects.then(() => this.perform(effect)).catch((error) => this.complain(error));
    this.isLeaving = effect?.type === "exit" || (effect?.type === "do" && effect.deed.type === "move");
    if (this.isDrawDue || !hasChanged) return;
    this.isDrawDue = true;
    Promise.resolve()
      .then(() => this.draw())
      .catch(this.ending.reject);
  }

  private draw(): void {
    this.loadVisits();
    this.work.list(this.state);
    this.isDrawDue = false;
    if (this.isLeaving) return;
    this.screen.draw(<Browser state={this.state} dialogSize={this.screen.largestSize} />);
    this.survey();
  }

  private poll(): void {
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
      this.complain(error);
    }
  }

  private async perform(effect: Effect): Promise<void> {
    switch (effect.type) {
      case "exit":
        return this.leave(effect.choice);
      case "resume":
        return this.leave({ line: resumeCommand(effect.session) });
      case "explain":
        // Not awaited: it changes nothing, and the user may leave the question before it answers.
        return void this.explain(effect.deed as CommandDeed);
      case "do":
        return this.carryOut(effect.deed);
      case "plan":
        return this.plan(effect.dialog);
      case "approve":
        return this.approve(effect.plan);
      case "decline":
        decline(effect.plan);
        return this.poll();
    }
  }

  private carryOut(deed: Deed): Promise<void> {
    if (!("session" in deed)) return this.screen.uninterrupted(() => this.runCommand(deed));
    if (deed.type === "move") return this.leave(deed);
    return deed.type === "toggle" ? this.toggle(deed.session) : this.change(deed.type, deed.session);
  }

  private async explain(deed: CommandDeed): Promise<void> {
    try {
      refuseAgent();
      await this.refuseIfDead(["root" in deed ? deed.root : null]);
      const { hasSucceeded, output, messages } = await runDeed(deed, {
        directory: this.directoryFor(deed),
        isDry: true,
      });
      this.report(deed, hasSucceeded ? "asking" : "failed", `${output}\n${messages}`);
    } catch (error) {
      this.report(deed, "failed", errorMessage(error));
    }
  }

  private async runCommand(deed: CommandDeed): Promise<void> {
    this.interruption = new AbortController();
    try {
      refuseAgent();
      const { hasSucceeded, output, messages } = await runDeed(deed, {
        directory: this.directoryFor(deed),
        isDry: false,
        signal: this.interruption.signal,
        onText: (text) => this.report(deed, "running", text),
      });
      const made = hasSucceeded && deed.type === "add" ? `It is in ${output}` : "";
      if (made) this.dispatch({ type: "select", key: output });
      this.report(deed, hasSucceeded ? "done" : "failed", `${made}\n${messages}`.trim() || "It was interrupted.");
    } catch (error) {
      this.report(deed, "failed", errorMessage(error));
    }
    this.work.refresh();
    this.poll();
  }

  /** An undo names files from where its change was made. */
  private directoryFor(deed: CommandDeed): string {
    const { checkouts, repository, changes, facts } = this.state;
    if (deed.type !== "undo") return checkouts.find(({ isMain }) => isMain)?.root ?? repository ?? "/";
    const place = facts.get(changes?.find(({ id }) => id === deed.id)?.directory ?? "");
    return (typeof place === "object" && place.checkout) || "/";
  }

  private report(deed: Deed, phase: Exclude<Question["phase"], "naming" | "planning">, text: string): void {
    this.dispatch({ type: "question", event: { type: "report", deed, phase, text } });
  }

  private async leave(choice: Choice | null): Promise<void> {
    const move = choice && "session" in choice ? choice : null;
    const session = move && findSession(move.session);
    try {
      if (session) await this.refuseIfDead([move.directory, ...this.touchedByMove(session)]);
    } catch (error) {
      this.isLeaving = false;
      this.poll();
      throw error;
    }
    this.ending.resolve(choice);
  }

  private touchedByMove({ record }: Session): string[] {
    return (this.config.defaultDir ?? process.env._DEFAULT_WORKING_DIR) ? [record.workspace] : [];
  }

  /** Touching a dead mount would freeze the screen for good. */
  private async refuseIfDead(directories: (string | null | undefined)[]): Promise<void> {
    for (const directory of directories) {
      if (directory && !(await this.surveyor.answers(directory)))
        throw new CdshError(`the file system of ${displayedPath(directory, this.state.home)} does not answer.`);
    }
  }

  private async toggle(id: string): Promise<void> {
    const session = requireSession(id);
    await this.refuseIfDead([session.record.previous, ...this.touchedByMove(session)]);
    const request = { target: "-", byAgent: isInsideCommand(), isFromOutside: !isInsideOwnCommand(session.id) };
    const { outcome } = changeDirectory(session, request, this.config);
    if (outcome === "waiting")
      this.dispatch({ type: "message", message: "The move waits for the end of the agent's turn." });
    this.poll();
  }

  private async change(action: "guard" | "forget", id: string): Promise<void> {
    const session = requireSession(id);
    if (action === "guard") await this.refuseIfDead([session.record.override?.directory, session.record.workspace]);
    const message = action === "guard" ? toggleGuard(session, this.config) : forgetEnded(session);
    this.dispatch({ type: "message", message });
    this.poll();
  }

  private async plan(dialog: Dialog): Promise<void> {
    const { session: id, target, requestId } = dialog;
    refuseInsideCommand();
    await this.refuseIfDead([target, findSession(id)?.record.workspace]);
    const plan = await planRelocation({ id, target: requestId === null ? target : undefined });
    // The user may have left this dialog for another meanwhile.
    if (this.state.dialog === dialog) this.tellDialog({ type: "planned", plan });
  }

  private async approve(plan: RelocationPlan): Promise<void> {
    const handle = { current: () => this.state.dialog, dispatch: (event: DialogEvent) => this.tellDialog(event) };
    const { reason } = await carryOut((onProgress) => approve(plan, onProgress), this.screen, handle);
    this.tellDialog({
      type: "ended",
      ending: reason
        ? { kind: "queued", text: `Queued: ${reason}. It relocates once that is over.` }
        : { kind: "relocated", text: "Relocated. This is the session's workspace now." },
    });
    this.poll();
  }

  private tellDialog(event: DialogEvent): void {
    this.dispatch({ type: "dialog", event });
  }

  private complain(error: unknown): void {
    const text = errorMessage(error);
    if (this.state.dialog) this.tellDialog({ type: "ended", ending: { kind: "failed", text } });
    else this.dispatch({ type: "message", message: sentence(text.replaceAll("\n", " ")) });
  }
}

function requireSession(id: string): Session {
  const session = findSession(id);
  if (session) return session;
  throw new CdshError("there is no such session.");
}
