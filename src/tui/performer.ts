import type { RelocationPlan } from "../relocate/plan.ts";
import { approve, decline, planRelocation, refuseInsideCommand } from "../relocate/relocation.ts";
import type { Config } from "../session/config.ts";
import { isInsideCommand, isInsideOwnCommand } from "../session/identity.ts";
import { changeDirectory } from "../session/move.ts";
import { findSession, type Session } from "../session/session.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { isDirectory, isExecutable } from "../system/files.ts";
import { realPath } from "../system/native-files.ts";
import { findRealShell } from "../system/real-shell.ts";
import { forgetEnded, refuseAgent, toggleGuard } from "./actions.ts";
import { type CommandDeed, resumeCommand, runDeed, usersEnvironment } from "./commands.ts";
import { carryOut } from "./confirm.tsx";
import type { Surveyor } from "./data/surveyor.ts";
import type { WorkFeed } from "./data/work-feed.ts";
import type { Dialog, DialogEvent } from "./dialog.ts";
import type { Deed, Question } from "./question.ts";
import type { Screen } from "./screen.tsx";
import type { Choice, Effect, Event, State } from "./state.ts";
import { displayedPath, sentence } from "./text.ts";

/** What effects need of the running interface. */
export interface Loop {
  readonly config: Config;
  readonly screen: Screen;
  readonly surveyor: Surveyor;
  readonly work: WorkFeed;
  readonly state: State;
  dispatch(event: Event): void;
  poll(): void;
  end(choice: Choice | null): void;
  /** Goes on, after an effect that was to end it has failed. */
  stay(): void;
}

/** Carries out the reducer's effects. */
export class Performer {
  private readonly loop: Loop;
  private interruption = new AbortController();
  /** Effects run in order, so that leaving never overtakes a toggle. */
  private effects: Promise<void> = Promise.resolve();

  constructor(loop: Loop) {
    this.loop = loop;
  }

  add(effect: Effect): void {
    // The effect that it interrupts is still at the head of the queue.
    if (effect.type === "interrupt") this.interruption.abort();
    else this.effects = this.effects.then(() => this.perform(effect)).catch((error) => this.complain(error));
  }

  private async perform(effect: Effect): Promise<void> {
    switch (effect.type) {
      case "exit":
        return this.leave(effect.choice);
      case "resume":
        await this.refuseIfDead([effect.session.workspace]);
        return this.leave({ line: resumeCommand(effect.session) });
      case "shell":
        return this.openShell(effect.directory);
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
        return this.loop.poll();
    }
  }

  private carryOut(deed: Deed): Promise<void> {
    if (!("session" in deed)) return this.loop.screen.uninterrupted(() => this.runCommand(deed));
    if (deed.type === "move") return this.leave(deed);
    return deed.type === "toggle" ? this.toggle(deed.session) : this.change(deed.type, deed.session);
  }

  private async openShell(directory: string): Promise<void> {
    refuseAgent();
    await this.refuseIfDead([directory]);
    if (!isDirectory(directory)) throw new CdshError("that directory no longer exists.");
    const { SHELL = "" } = process.env;
    const isUsable = isExecutable(SHELL) && realPath(SHELL) !== realPath(process.execPath);
    const env = { ...usersEnvironment(), PWD: directory };
    await this.loop.screen.lendTo([isUsable ? SHELL : findRealShell(null).path], { cwd: directory, env });
    // An open review holds still, but the user has just been at its files.
    this.loop.dispatch({ type: "learned", news: { diff: null } });
    this.loop.work.refresh();
    this.loop.poll();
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
      if (made) this.loop.dispatch({ type: "select", key: output });
      this.report(deed, hasSucceeded ? "done" : "failed", `${made}\n${messages}`.trim() || "It was interrupted.");
    } catch (error) {
      this.report(deed, "failed", errorMessage(error));
    }
    this.loop.work.refresh();
    this.loop.poll();
  }

  /** An undo names files from where its change was made. */
  private directoryFor(deed: CommandDeed): string {
    const { checkouts, repository, changes, facts } = this.loop.state;
    if (deed.type !== "undo") return checkouts.find(({ isMain }) => isMain)?.root ?? repository ?? "/";
    const place = facts.get(changes?.find(({ id }) => id === deed.id)?.directory ?? "");
    return (typeof place === "object" && place.checkout) || "/";
  }

  private report(deed: Deed, phase: Exclude<Question["phase"], "naming" | "planning">, text: string): void {
    this.loop.dispatch({ type: "question", event: { type: "report", deed, phase, text } });
  }

  private async leave(choice: Choice | null): Promise<void> {
    const move = choice && "session" in choice ? choice : null;
    const session = move && findSession(move.session);
    try {
      if (session) await this.refuseIfDead([move.directory, ...this.touchedByMove(session)]);
    } catch (error) {
      this.loop.stay();
      throw error;
    }
    this.loop.end(choice);
  }

  private touchedByMove({ record }: Session): string[] {
    return (this.loop.config.defaultDir ?? process.env._DEFAULT_WORKING_DIR) ? [record.workspace] : [];
  }

  /** Touching a dead mount would freeze the screen for good. */
  private async refuseIfDead(directories: (string | null | undefined)[]): Promise<void> {
    for (const directory of directories) {
      if (directory && !(await this.loop.surveyor.answers(directory)))
        throw new CdshError(`the file system of ${displayedPath(directory, this.loop.state.home)} does not answer.`);
    }
  }

  private async toggle(id: string): Promise<void> {
    const session = requireSession(id);
    await this.refuseIfDead([session.record.previous, ...this.touchedByMove(session)]);
    const request = { target: "-", byAgent: isInsideCommand(), isFromOutside: !isInsideOwnCommand(session.id) };
    const { outcome } = changeDirectory(session, request, this.loop.config);
    if (outcome === "waiting")
      this.loop.dispatch({ type: "message", message: "The move waits for the end of the agent's turn." });
    this.loop.poll();
  }

  private async change(action: "guard" | "forget", id: string): Promise<void> {
    const session = requireSession(id);
    if (action === "guard") await this.refuseIfDead([session.record.override?.directory, session.record.workspace]);
    const message = action === "guard" ? toggleGuard(session, this.loop.config) : forgetEnded(session);
    this.loop.dispatch({ type: "message", message });
    this.loop.poll();
  }

  private async plan(dialog: Dialog): Promise<void> {
    const { session: id, target, requestId } = dialog;
    refuseInsideCommand();
    await this.refuseIfDead([target, findSession(id)?.record.workspace]);
    const plan = await planRelocation({ id, target: requestId === null ? target : undefined });
    // The user may have left this dialog for another meanwhile.
    if (this.loop.state.dialog === dialog) this.tellDialog({ type: "planned", plan });
  }

  private async approve(plan: RelocationPlan): Promise<void> {
    const handle = { current: () => this.loop.state.dialog, dispatch: (event: DialogEvent) => this.tellDialog(event) };
    const { reason } = await carryOut((onProgress) => approve(plan, onProgress), this.loop.screen, handle);
    this.tellDialog({
      type: "ended",
      ending: reason
        ? { kind: "queued", text: `Queued: ${reason}. It relocates once that is over.` }
        : { kind: "relocated", text: "Relocated. This is the session's workspace now." },
    });
    this.loop.poll();
  }

  private tellDialog(event: DialogEvent): void {
    this.loop.dispatch({ type: "dialog", event });
  }

  complain(error: unknown): void {
    const text = errorMessage(error);
    if (this.loop.state.dialog) this.tellDialog({ type: "ended", ending: { kind: "failed", text } });
    else this.loop.dispatch({ type: "message", message: sentence(text.replaceAll("\n", " ")) });
  }
}

function requireSession(id: string): Session {
  const session = findSession(id);
  if (session) return session;
  throw new CdshError("there is no such session.");
}
