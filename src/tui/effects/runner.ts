import type { RelocationPlan } from "../../relocate/plan.ts";
import { approve, decline, planRelocation, refuseInsideCommand } from "../../relocate/relocation.ts";
import type { Config } from "../../session/config.ts";
import { isInsideCommand, isInsideOwnCommand } from "../../session/identity.ts";
import { changeDirectory } from "../../session/move/move.ts";
import { findSession } from "../../session/session.ts";
import type { Session } from "../../session/types.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { isDirectory, isExecutable } from "../../system/files.ts";
import { realPath } from "../../system/native-files.ts";
import { findRealShell } from "../../system/real-shell.ts";
import type { DirectoryFeed } from "../data/directory-feed.ts";
import type { WorkFeed } from "../data/work-feed.ts";
import { runWithProgress } from "../relocation-dialog.tsx";
import type { Screen } from "../screen.tsx";
import type { Confirmation, UserAction } from "../state/confirmation.ts";
import type { Dialog, DialogEvent, DialogResult } from "../state/dialog.ts";
import { directoryInfo, type State, type TuiEffect, type TuiEvent, type TuiResult } from "../state/state.ts";
import { displayedPath, sentence } from "../text.ts";
import { forgetSession, refuseIfOpenedByAgent, resumeCommand, toggleGuard } from "./session-actions.ts";
import { type CheckoutAction, environmentWithoutSession, runSubcommand } from "./subcommands.ts";

/** What effects need of the running interface. */
export interface EffectContext {
  readonly config: Config;
  readonly screen: Screen;
  readonly directoryFeed: DirectoryFeed;
  readonly work: WorkFeed;
  readonly state: State;
  dispatch(event: TuiEvent): void;
  poll(): void;
  end(choice: TuiResult | null): void;
  /** Takes keys again, after an effect that was to end the TUI has failed. */
  cancelExit(): void;
}

/** Carries out the reducer's effects. */
export class EffectRunner {
  private readonly app: EffectContext;
  private interruption = new AbortController();
  /** Effects run in order, so that the TUI never exits before an earlier action has run. */
  private queue: Promise<void> = Promise.resolve();

  constructor(app: EffectContext) {
    this.app = app;
  }

  add(effect: TuiEffect): void {
    // An interrupt bypasses the queue, where it would wait behind the effect that it must stop.
    if (effect.type === "interrupt") this.interruption.abort();
    else this.queue = this.queue.then(() => this.perform(effect)).catch((error) => this.showError(error));
  }

  private async perform(effect: TuiEffect): Promise<void> {
    switch (effect.type) {
      case "exit":
        return this.leave(effect.choice);
      case "resume":
        await this.requireResponsive([effect.session.workspace]);
        return this.leave({ line: resumeCommand(effect.session) });
      case "shell":
        return this.openShell(effect.directory);
      case "explain":
        // A dry run changes nothing, so later effects need not wait for it.
        return void this.showDryRun(effect.action as CheckoutAction);
      case "do":
        return this.runAction(effect.action);
      case "plan":
        return this.plan(effect.dialog);
      case "approve":
        return this.approve(effect.plan);
      case "decline":
        decline(effect.plan);
        return this.app.poll();
    }
  }

  private runAction(action: UserAction): Promise<void> {
    if (!("session" in action)) return this.app.screen.withSignalsHeld(() => this.runCheckoutAction(action));
    if (action.type === "move") return this.leave(action);
    if (action.type === "toggle") return this.moveToPrevious(action.session);
    return this.guardOrForget(action.type, action.session);
  }

  private async openShell(directory: string): Promise<void> {
    refuseIfOpenedByAgent();
    await this.requireResponsive([directory]);
    if (!isDirectory(directory)) throw new CdshError("that directory no longer exists.");
    const { SHELL = "" } = process.env;
    const isUsable = isExecutable(SHELL) && realPath(SHELL) !== realPath(process.execPath);
    const env = { ...environmentWithoutSession(), PWD: directory };
    await this.app.screen.runInForeground([isUsable ? SHELL : findRealShell(null).path], { cwd: directory, env });
    // The diff in the pager is not polled, so it is dropped here: the user may have just changed its files.
    this.app.dispatch({ type: "work-data", data: { diff: null } });
    this.app.work.refresh();
    this.app.poll();
  }

  private async showDryRun(action: CheckoutAction): Promise<void> {
    try {
      refuseIfOpenedByAgent();
      await this.requireResponsive(["root" in action ? action.root : null]);
      const { hasSucceeded, output, messages } = await runSubcommand(action, {
        directory: this.directoryFor(action),
        consent: "--dry-run",
      });
      this.report(action, hasSucceeded ? "asking" : "failed", `${output}\n${messages}`);
    } catch (error) {
      this.report(action, "failed", errorMessage(error));
    }
  }

  private async runCheckoutAction(action: CheckoutAction): Promise<void> {
    this.interruption = new AbortController();
    try {
      refuseIfOpenedByAgent();
      const { hasSucceeded, output, messages } = await runSubcommand(action, {
        directory: this.directoryFor(action),
        consent: "--yes",
        signal: this.interruption.signal,
        onText: (text) => this.report(action, "running", text),
      });
      const location = hasSucceeded && action.type === "add" ? `It is in ${output}` : "";
      if (location) this.app.dispatch({ type: "select", key: output });
      this.report(action, hasSucceeded ? "done" : "failed", `${location}\n${messages}`.trim() || "It was interrupted.");
    } catch (error) {
      this.report(action, "failed", errorMessage(error));
    }
    this.app.work.refresh();
    this.app.poll();
  }

  /** Where the subcommand runs. An undo runs in its change's checkout, so that it prints paths relative to that. */
  private directoryFor(action: CheckoutAction): string {
    const { checkouts, repository, changes, directories } = this.app.state;
    if (action.type !== "undo") return checkouts.find(({ isMain }) => isMain)?.root ?? repository ?? "/";
    const change = changes?.find(({ id }) => id === action.id);
    return directoryInfo(directories, change?.directory ?? "")?.checkout ?? "/";
  }

  private report(action: UserAction, phase: Exclude<Confirmation["phase"], "naming" | "planning">, text: string): void {
    this.app.dispatch({ type: "confirmation", event: { type: "report", action, phase, text } });
  }

  private async leave(choice: TuiResult | null): Promise<void> {
    const move = choice && "session" in choice ? choice : null;
    const session = move && findSession(move.session);
    try {
      if (session) await this.requireResponsive([move.directory, ...this.touchedByMove(session)]);
    } catch (error) {
      this.app.cancelExit();
      throw error;
    }
    this.app.end(choice);
  }

  /** What a move touches besides its target: the workspace, if a default directory must be resolved against it. */
  private touchedByMove({ record }: Session): string[] {
    return (this.app.config.defaultDir ?? process.env._DEFAULT_WORKING_DIR) ? [record.workspace] : [];
  }

  /** Throws if a directory does not answer. Touching a dead mount in this process would freeze the screen for good. */
  private async requireResponsive(directories: (string | null | undefined)[]): Promise<void> {
    for (const directory of directories) {
      if (directory && !(await this.app.directoryFeed.responds(directory)))
        throw new CdshError(`the file system of ${displayedPath(directory, this.app.state.home)} does not answer.`);
    }
  }

  private async moveToPrevious(id: string): Promise<void> {
    const session = requireSession(id);
    await this.requireResponsive([session.record.previous, ...this.touchedByMove(session)]);
    const request = { target: "-", byAgent: isInsideCommand(), isFromOutside: !isInsideOwnCommand(session.id) };
    const { outcome } = changeDirectory(session, request, this.app.config);
    if (outcome === "waiting")
      this.app.dispatch({ type: "message", message: "The move waits for the end of the agent's turn." });
    this.app.poll();
  }

  private async guardOrForget(action: "guard" | "forget", id: string): Promise<void> {
    const session = requireSession(id);
    if (action === "guard")
      await this.requireResponsive([session.record.override?.directory, session.record.workspace]);
    const message = action === "guard" ? toggleGuard(session, this.app.config) : forgetSession(session);
    this.app.dispatch({ type: "message", message });
    this.app.poll();
  }

  private async plan(dialog: Dialog): Promise<void> {
    const { session: id, target, requestId } = dialog;
    refuseInsideCommand();
    await this.requireResponsive([target, findSession(id)?.record.workspace]);
    const plan = await planRelocation({ id, target: requestId === null ? target : undefined });
    // The user may have left this dialog for another meanwhile.
    if (this.app.state.dialog === dialog) this.tellDialog({ type: "planned", plan });
  }

  private async approve(plan: RelocationPlan): Promise<void> {
    const handle = { current: () => this.app.state.dialog, dispatch: (event: DialogEvent) => this.tellDialog(event) };
    const outcome = await runWithProgress((onProgress) => approve(plan, onProgress), this.app.screen, handle);
    const result: DialogResult =
      outcome.state === "queued"
        ? { kind: "queued", text: `Queued. ${outcome.plan.obstacle?.outlook ?? `It waits because ${outcome.reason}.`}` }
        : { kind: "relocated", text: "Relocated. This is the session's workspace now." };
    this.tellDialog({ type: "ended", result });
    this.app.poll();
  }

  private tellDialog(event: DialogEvent): void {
    this.app.dispatch({ type: "dialog", event });
  }

  showError(error: unknown): void {
    const text = errorMessage(error);
    if (this.app.state.dialog) this.tellDialog({ type: "ended", result: { kind: "failed", text } });
    else this.app.dispatch({ type: "message", message: sentence(text.replaceAll("\n", " ")) });
  }
}

function requireSession(id: string): Session {
  const session = findSession(id);
  if (session) return session;
  throw new CdshError("there is no such session.");
}
