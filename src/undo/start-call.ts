import { dirname } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { linkedWorktrees } from "../checkout/repository.ts";
import type { Command } from "../script/command.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { ancestorsOf, checkoutOf } from "../session/presence.ts";
import type { Session } from "../session/session.ts";
import { SAME_CALL_RUNS, stopOnce } from "../session/stop-once.ts";
import { uniqueName } from "../system/atomic.ts";
import { withRealParent } from "../system/byte-paths.ts";
import { CdshError, errorMessage, isDenied, isSystemError } from "../system/errors.ts";
import { isDirectory, isExecutable, stat } from "../system/files.ts";
import { firstNamesIn, touch } from "../system/native-files.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { processMark } from "../system/processes.ts";
import { tell } from "../system/stdio.ts";
import { printable, toBytes, toText } from "../system/text.ts";
import { NotSaved, type Opening, type OpenOptions, openCall, originOf } from "./open-call.ts";
import { markCreated } from "./own-places.ts";
import { recorderOf } from "./recorder/address.ts";
import { checkpoint, wakeRecorder } from "./recorder/client.ts";
import { rootAround, rootOf } from "./roots.ts";
import { describeSkip } from "./scan/entry.ts";
import { callPrefix, inStore, keyOf, openFiles, timelineFile } from "./store/layout.ts";
import { type Target, targetsOf } from "./targets.ts";
import { readOpenCalls } from "./timeline/open-calls.ts";
import type { OpenCall, Trait } from "./timeline/record.ts";

// An agent's call gets its first checkpoints. Its text only says where else to look, and when a few paths are enough.

/** A call whose end an adapter will report. */
export interface HostCall {
  token: string;
  /** Where the host has none, `token` may be that of other calls too. */
  id?: string;
  /** The host runs it in the background. */
  isBackground?: boolean;
}

export interface AgentCall {
  session: Session;
  /** Null for a file tool. */
  command: Command | null;
  directory: string;
  effects: Effect[];
  /** What its guard lets it write. Null for anything. */
  writable: string[] | null;
  /** `here`: this process becomes the command. `later`: somebody runs it, and will not say when. */
  runs: HostCall | "here" | "later";
  /** A hook has seen it, and would have stopped it. */
  wasHooked: boolean;
}

/** Hosts give a hook 30 seconds or more, and a command longer. */
const PATIENCE_MS = { hook: 20_000, shell: 60_000 };
const NOTICED_MS = 1000;
/** A shell that starts this soon after its hook takes no checkpoint of its own. */
const MOMENT_MS = 500;
const MOST_MENTIONS = 200;
/** Of a snapshot of about 15,000 files. With no watcher, a larger checkout that was left is scanned once a minute. */
const SLOW_SNAPSHOT = { bytes: 1 << 20, pauseMs: 60_000 };

class StillCopying extends CdshError {}

/** Throws to stop a call, once, for which a checkpoint fails. Returns what is to be said. */
export async function checkpointBefore(call: AgentCall, limit: number): Promise<string[]> {
  const lines: string[] = [];
  const onWait = waiter(call, lines);
  const attempt = async (mayLose: boolean): Promise<void> => {
    try {
      if (!(call.wasHooked && (await renewHooksCall(call, limit, onWait))))
        await start(call, { limit, mayLose, onWait });
    } catch (error) {
      if (error instanceof StillCopying || !(error instanceof CdshError || isSystemError(error))) throw error;
      if (!mayLose && !isDenied(error))
        throw error instanceof NotSaved
          ? error
          : new NotSaved(`nothing could be saved for undo: ${errorMessage(error).replace(/\.$/, "")}.`);
      // Where a sandbox hides the store, the adapter has taken the checkpoint from outside.
      if (!call.wasHooked) lines.push(`this call cannot be undone: ${errorMessage(error)}`);
    }
  };
  try {
    await attempt(call.wasHooked);
  } catch (error) {
    if (!(error instanceof NotSaved)) throw error;
    const id = typeof call.runs === "string" ? undefined : call.runs.id;
    if (stopOnce(call.session.id, `undo\0${call.directory}\0${describe(call)}`, id) === "stopped")
      throw new CdshError(`${error.message}\n${SAME_CALL_RUNS}`);
    await attempt(true);
  }
  return lines;
}

function waiter({ runs }: AgentCall, lines: string[]): () => void {
  const began = performance.now();
  let isSaid = false;
  return () => {
    const waited = performance.now() - began;
    if (waited > PATIENCE_MS[runs === "here" ? "shell" : "hook"])
      throw new StillCopying(
        "undo is still saving this checkout's files, and goes on in the background.\nTry again in a moment.",
      );
    if (isSaid || waited < NOTICED_MS) return;
    isSaid = true;
    if (runs === "here") tell("waiting for undo to save this checkout's files");
    else lines.push("the call waited for undo to save this checkout's files");
  };
}

/** The user may have taken long to approve a command. False when no hook has opened it. */
async function renewHooksCall(call: AgentCall, limit: number, onWait: OpenOptions["onWait"]): Promise<boolean> {
  const [prefix, mark] = [callPrefix(call.session.id), `-${keyOf(describe(call)).slice(0, 8)}-`];
  const files = openFiles(prefix).filter((name) => name.includes(mark));
  if (files.some((name) => Date.now() - (stat(inStore("open", name))?.mtimeMs ?? 0) < MOMENT_MS)) return true;
  const opened =
    files.length > 0
      ? readOpenCalls(prefix).filter(({ origin, ends }) => origin.name.includes(mark) && ends === "report")
      : [];
  // The same command may be running already, for a call that was made side by side with this one.
  const names = new Set(opened.map(({ origin }) => origin.name));
  const suffix = uniqueName();
  for (const each of names.size === 1 ? opened : []) {
    // Under a new name, so that its end does not confirm what was put down to it while it waited.
    const origin = { ...each.origin, at: Date.now(), name: each.origin.name.split(mark)[0] + mark + suffix };
    await checkpoint({ root: each.root, limit, waiting: each.origin.name, start: { ...each, origin } }, onWait);
  }
  for (const root of new Set(names.size > 1 ? opened.map((each) => each.root) : []))
    await checkpoint({ root, limit }, onWait);
  return opened.length > 0;
}

async function start(call: AgentCall, options: OpenOptions): Promise<void> {
  const { session, command, directory, effects, runs, writable } = call;
  const { workspace } = session.record;
  const mayWrite = (path: string): boolean =>
    writable?.some((root) => isWithin(path, root) || isWithin(root, path)) ?? true;
  const reach = reachOf(call);
  const mentions = reach === "targets" ? [] : (command?.mentionsFrom(directory) ?? []).slice(0, MOST_MENTIONS);
  const roots = reach === "targets" ? [] : rootsOf(call, reach === "git" ? [] : mentions).filter(mayWrite);
  const host = typeof runs === "string" ? null : runs;
  const origin = originOf(session, describe(call), directory, host?.token);
  if (effectsOfKind(effects, "cdsh").some(({ action }) => action === "undo")) origin.undoes = [];
  for (const { path } of effectsOfKind(effects, "create-repository"))
    if (firstNamesIn(path, 1).length === 0) markCreated(session.record, path);
  const targets = [...targetsOf(effects, workspace), ...(await targetsInHomeRepository(call))];
  await openCall(
    {
      origin,
      ends: host ? "report" : runs === "here" ? "process" : "write",
      process: host
        ? ((ancestorsOf(session.record).at(-1) ?? session.record).openIn ?? null)
        : runs === "here"
          ? processMark(process.pid)
          : null,
      reach,
      targets: targets.filter(({ path }) => mayWrite(toText(path))),
      mentions: mentions.map((path) => withRealParent(toBytes(path))),
      writable: writable?.map(toBytes) ?? null,
      traits: traitsOf(call),
      home: checkoutOf(session.record),
      roots,
      workspace,
      atRisk: riskOf(call, options),
    },
    options,
  );
  const left = reach === "anything" || reach === "background" ? rootOf(workspace, workspace) : null;
  if (left !== null && !roots.includes(left) && mayWrite(left)) await checkpointLeft(left, options);
}

/** The workspace's checkout, which a script may reach by a path that the call does not show. */
async function checkpointLeft(root: string, { limit, onWait }: OpenOptions): Promise<void> {
  const recorder = recorderOf(root);
  const isSlow = !recorder?.watches && (stat(timelineFile(root, "snapshot"))?.size ?? 0) > SLOW_SNAPSHOT.bytes;
  if (isSlow && Date.now() - (stat(timelineFile(root, "about"))?.mtimeMs ?? 0) < SLOW_SNAPSHOT.pauseMs) return;
  await checkpoint({ root, limit }, onWait);
  if (isSlow) touch(timelineFile(root, "about"));
  if (recorder === null) wakeRecorder(root, limit);
}

function reachOf({ effects, runs }: AgentCall): OpenCall["reach"] {
  if (effectsOfKind(effects, "unknown", "unproven").length > 0)
    return typeof runs === "object" && runs.isBackground ? "background" : "anything";
  return effects.some((effect) => "checkouts" in effect) ? "git" : "targets";
}

function traitsOf({ effects, command, runs }: AgentCall): Trait[] {
  const discards = effectsOfKind(effects, "discard").filter(({ isStashed }) => !isStashed);
  const has: Record<Trait, unknown> = {
    git: effects.some((effect) => "checkouts" in effect),
    "moves-refs": effectsOfKind(effects, "drop-ref").length,
    discards: discards.length,
    "drops-staged": discards.some(({ of }) => of.includes("staged")) || effectsOfKind(effects, "unstage").length,
    "takes-stash":
      effectsOfKind(effects, "take-stash").length ||
      effectsOfKind(effects, "discard").some(({ isRestored }) => isRestored),
    redirects: effectsOfKind(effects, "write").some(
      ({ how, program }) => how !== "append" && /^(cp|mv|tee|ln|install)$|>/.test(program),
    ),
    shreds: effects.some(({ program }) => program === "shred"),
    "only-deletes": effects.every((effect) => effect.kind === "delete" && effect.movedTo === undefined),
    "leaves-job": command?.leavesJob || (typeof runs === "object" && runs.isBackground),
  };
  return (Object.keys(has) as Trait[]).filter((trait) => has[trait]);
}

/** The session's checkout, those that its programs run in, and those whose paths it mentions. */
function rootsOf({ session, directory, effects, command }: AgentCall, mentions: string[]): string[] {
  const { workspace } = session.record;
  // A clean-up takes its paths from `git worktree list`, so they may be any of those.
  const clearsUp = effectsOfKind(effects, "delete-unsettled").length > 0 && command?.text.includes("worktree");
  const repository = clearsUp ? findCheckout(directory)?.commonDirectory : undefined;
  const worktrees = repository ? linkedWorktrees(repository).map(({ root }) => root) : [];
  const home = checkoutOf(session.record) ?? [];
  const places = effects.flatMap((effect) =>
    "checkouts" in effect && effect.checkouts.length > 0 ? effect.checkouts : (effect.directory ?? []),
  );
  // A program that is run from a tool's own checkout, such as nvm's, writes nothing there.
  const folders = mentions.flatMap((path) =>
    isDirectory(path) ? path : isExecutable(path) && isForeign(path, workspace) ? [] : dirname(path),
  );
  return [
    ...new Set(
      [...new Set([directory, home, places, folders, worktrees].flat())].flatMap(
        (each) => rootAround(each, session.record) ?? [],
      ),
    ),
  ];
}

function isForeign(path: string, workspace: string): boolean {
  return findCheckout(dirname(path))?.commonDirectory !== findCheckout(workspace)?.commonDirectory;
}

/** A repository at the home folder is too wide for a timeline, so there the paths that git would discard are named. */
async function targetsInHomeRepository(call: AgentCall): Promise<Target[]> {
  const targets: Target[] = [];
  for (const effect of effectsOfKind(call.effects, "discard", "drop-ref", "take-stash")) {
    const checkout = findCheckout(effect.checkouts[0] ?? call.directory);
    if (checkout === null || rootOf(checkout.root, null) !== null) continue;
    const paths =
      effect.kind === "discard" ? (await import("./discards.ts")).pathsDiscarded(effect, checkout.root) : [];
    const isNeeded = effect.kind === "discard" && !effect.isStashed;
    for (const path of paths) targets.push({ path, isNeeded });
    targets.push({ path: toBytes(checkout.commonDirectory), isNeeded: false });
  }
  return targets;
}

function riskOf({ effects, directory }: AgentCall, { mayLose }: OpenOptions): Opening["atRisk"] {
  const risky = effectsOfKind(effects, "discard", "delete-unsettled");
  if (risky.length === 0) return undefined;
  return async (root, uncovered) => {
    const here = risky.filter((effect) =>
      isWithin(("checkouts" in effect && effect.checkouts[0]) || effect.directory || directory, root),
    );
    const large = uncovered.find(({ reason }) => reason === "large" || reason === "ignored");
    const [unsettled] = effectsOfKind(here, "delete-unsettled");
    if (large && unsettled && !mayLose)
      throw new NotSaved(
        `the text does not show what \`${unsettled.program}\` would delete, and undo has no copy of ${printable(toText(large.path))} (${describeSkip(large.reason)}). Name the paths instead.`,
      );
    const { pathsDiscarded } = await import("./discards.ts");
    const nested = unsettled ? uncovered.filter(({ reason }) => reason === "checkout") : [];
    const discarded = effectsOfKind(here, "discard").flatMap((discard) =>
      pathsDiscarded(discard, root).map((path) => ({ path, isNeeded: !discard.isStashed })),
    );
    return [...discarded, ...nested.map(({ path }) => ({ path, isNeeded: false }))];
  };
}

/** As `changes` shows it. */
function describe({ command, effects, directory }: AgentCall): string {
  if (command !== null) return toText(command.text) || (effects[0]?.program ?? "a script");
  const paths = effectsOfKind(effects, "write").map(({ path }) =>
    isWithin(path, directory) ? pathBelow(path, directory) : path,
  );
  return [effects[0]?.program, ...paths].join(" ");
}
