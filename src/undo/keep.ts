import { findCheckout } from "../checkout/checkout.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { ancestorsOf } from "../session/presence.ts";
import type { Session } from "../session/session.ts";
import { SAME_CALL_RUNS, stopOnce } from "../session/stop-once.ts";
import { CdshError, errorMessage, isDenied } from "../system/errors.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { type ProcessMark, processMark } from "../system/processes.ts";
import { printable, toText } from "../system/text.ts";
import { closeCall, closeEnded } from "./close.ts";
import { aimsOfDiscard, keepGitState } from "./git-state.ts";
import { type Keeper, quietly, rootToKeep, withKeeper } from "./keeper.ts";
import {
  addCheckout,
  addTargets,
  hasEnded,
  newCall,
  type OpenCall,
  openCalls,
  removeCall,
  saveCall,
} from "./open-call.ts";
import { NotCovered } from "./snapshot.ts";
import { type Aim, aimsOf, CannotKeep, keepTargets } from "./targets.ts";

/** A call whose end an adapter will report. */
export interface HostCall {
  token: string;
  /** Where the host has none, `token` may be that of other calls too. */
  id?: string;
  leavesRunning?: boolean;
}

export interface CallToKeep {
  session: Session;
  /** The command. Null for a file tool. */
  text: string | null;
  directory: string;
  effects: Effect[];
  /** What its guard lets it write. Null for anything. */
  writable: string[] | null;
  /** `here`: this process becomes the command. `later`: somebody runs it, and will not say when. */
  runs: HostCall | "here" | "later";
  /** A hook has seen it, and would have stopped it. */
  wasHooked: boolean;
}

/** Keeps what a call could destroy, and opens its change. When that fails, the call is stopped once. Returns what is to be said. */
export function keepCall(call: CallToKeep, limit: number): string[] {
  const lines: string[] = [];
  try {
    openChange(call, limit, call.wasHooked, lines);
  } catch (error) {
    if (!(error instanceof CannotKeep)) throw error;
    const id = typeof call.runs === "string" ? undefined : call.runs.id;
    if (stopOnce(call.session.id, `undo\0${call.directory}\0${describe(call)}`, id) === "stopped")
      throw new CdshError(`${error.message}\n${SAME_CALL_RUNS}`);
    openChange(call, limit, true, lines);
  }
  return lines;
}

/** For a call that writes nothing. Where no adapter reports ends, the session's last change runs to here. */
export function closeEndedCalls(session: string, limit: number): string[] {
  return (openCalls(session).some(hasEnded) && quietly(limit, (keeper) => closeEnded(keeper, session, []))) || [];
}

/** Gives a large checkout's first scan a head start. */
export function prepareFor({ record }: Session, directory: string, limit: number): void {
  const root = rootToKeep(directory, record.workspace);
  if (root) quietly(limit, (keeper) => keeper.prepare(root));
}

/** Where a sandbox hides the store it does nothing, since the adapter has kept from outside. */
function openChange(call: CallToKeep, limit: number, mayLose: boolean, lines: string[]): void {
  const { session, effects, directory, runs, writable } = call;
  const mayWrite = (path: string): boolean =>
    writable?.some((root) => isWithin(path, root) || isWithin(root, path)) ?? true;
  const aims = aimsOf(effects, [session.record.workspace]).filter(({ path }) => mayWrite(toText(path)));
  const roots = rootsOf(call).filter(mayWrite);
  const byHost = typeof runs === "string" ? null : runs;
  const endsWith = byHost ? hostProcessOf(session) : processMark(process.pid);
  const open: OpenCall = {
    ...newCall({ ...originOf(session), command: describe(call), directory }, endsWith),
    token: byHost?.token,
    leavesRunning: byHost?.leavesRunning,
    isForetold: runs === "later" || undefined,
    writable,
    discards: effectsOfKind(effects, "discard").some(({ isStashed }) => !isStashed),
  };
  // The shell renews what the hook kept before the user was asked.
  const [earlier] = call.wasHooked
    ? openCalls(session.id).filter((each) => each.token && !each.endedAt && each.command === open.command)
    : [];
  if (earlier)
    Object.assign(open, { token: earlier.token, leavesRunning: earlier.leavesRunning, process: earlier.process });
  try {
    withKeeper(limit, false, (keeper) => {
      lines.push(...closeEnded(keeper, session.id, [...roots, ...aims.map(({ path }) => toText(path))]));
      // The same command may be running already, for a call that was made side by side with this one.
      if (earlier)
        closeCall(
          keeper,
          { ...earlier, isWatch: true, command: `while waiting to run: ${earlier.command}` },
          "running",
        );
      fill(open, call, keeper, roots, aims, mayLose);
      if (open.targets.length + open.checkouts.length + open.git.length + open.notes.length > 0) saveCall(open);
      if (earlier) removeCall(earlier);
    });
  } catch (error) {
    removeCall(open);
    if (isDenied(error)) return;
    if (mayLose) {
      if (!call.wasHooked) lines.push(`this call cannot be undone: ${errorMessage(error)}`);
      return;
    }
    if (error instanceof CannotKeep) throw error;
    if (roots.length === 0 && !aims.some(({ isNeeded }) => isNeeded)) return;
    throw new CannotKeep(`nothing could be kept for undo: ${errorMessage(error).replace(/\.$/, "")}.`);
  }
}

/** As `changes` shows it. */
function describe({ text, effects, directory }: CallToKeep): string {
  if (text !== null) return toText(text);
  const paths = effectsOfKind(effects, "write").map(({ path }) =>
    isWithin(path, directory) ? pathBelow(path, directory) : path,
  );
  return [effects[0]?.program, ...paths].join(" ");
}

export function hostProcessOf({ record }: Session): ProcessMark | null {
  return (ancestorsOf(record).at(-1) ?? record).openIn ?? null;
}

export function originOf({ id, record }: Session): { session: string; owners: string[] } {
  const owners = [record, ...ancestorsOf(record)].map((each) => each.id);
  return { session: id, owners: owners.filter((each) => each !== id) };
}

function fill(open: OpenCall, call: CallToKeep, keeper: Keeper, roots: string[], aims: Aim[], mayLose: boolean): void {
  const discards = effectsOfKind(call.effects, "discard");
  for (const root of roots) {
    const here = discards.filter((discard) => checkoutsOf(discard, call).includes(root));
    try {
      const snapshot = addCheckout(open, keeper, root, here.length > 0);
      if (snapshot?.failure && !mayLose) throw new CdshError(snapshot.failure);
      for (const discard of here) aims = aims.concat(aimsOfDiscard(discard, root, snapshot?.tree ?? new Map()));
    } catch (error) {
      if (error instanceof NotCovered) continue;
      if (!mayLose) throw error;
      open.notes.push(`${printable(root)} was not kept: ${errorMessage(error)}.`);
    }
  }
  const gitEffects = call.effects.filter((effect) => "checkouts" in effect);
  for (const root of new Set(gitEffects.flatMap((effect) => checkoutsOf(effect, call)))) {
    const here = gitEffects.filter((effect) => checkoutsOf(effect, call).includes(root));
    // Such as a repository at the home folder, which is too wide for a snapshot.
    if (!open.checkouts.some((kept) => kept.root === root))
      for (const discard of effectsOfKind(here, "discard")) aims = aims.concat(aimsOfDiscard(discard, root, null));
    const state = keepGitState(here, root);
    if (state) open.git.push(state);
  }
  addTargets(open, keepTargets(aims, { limit: keeper.limit, mayLose }));
}

/** The checkouts in which the call could change files that it does not name. */
function rootsOf(call: CallToKeep): string[] {
  const directories = call.effects.flatMap((effect) => {
    if (effect.kind === "unknown") return [call.directory, effect.directory ?? call.directory];
    const changesFiles = effect.kind === "discard" || (effect.kind === "change-checkout" && effect.changesFiles);
    return changesFiles ? checkoutsOf(effect, call) : [];
  });
  return [
    ...new Set([...new Set(directories)].flatMap((each) => rootToKeep(each, call.session.record.workspace) ?? [])),
  ];
}

/** A directory that the text does not settle is taken for the call's. */
function checkoutsOf({ checkouts }: { checkouts: string[] }, { directory }: CallToKeep): string[] {
  const own = checkouts.length === 0 ? findCheckout(directory) : null;
  return own ? [own.root] : checkouts;
}
