import { effectsOfKind } from "../script/effects.ts";
import { ancestorsOf, checkoutOf } from "../session/activity/presence.ts";
import { SAME_CALL_RUNS, stopOnce } from "../session/activity/stop-once.ts";
import { describeStateError } from "../session/store/errors.ts";
import { uniqueName } from "../system/atomic.ts";
import { withRealParent } from "../system/byte-paths.ts";
import { debug } from "../system/debug.ts";
import { CdshError, isSystemError } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { firstNamesIn, touch } from "../system/native-files.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { processMark } from "../system/processes.ts";
import { tell } from "../system/stdio.ts";
import { printable, toBytes, toText } from "../system/text.ts";
import type { AgentCall } from "./agent-call.ts";
import { reachOf, rootsOf, targetsInHomeRepository, traitsOf } from "./call-scope.ts";
import { type CallToOpen, NotSaved, type OpenOptions, openCall, originOf } from "./open-call.ts";
import { markCreated } from "./own-checkouts.ts";
import { recorderOf } from "./recorder/address.ts";
import { checkpoint, wakeRecorder } from "./recorder/client.ts";
import { rootOf } from "./roots.ts";
import { describeSkip } from "./scan/entry.ts";
import { callPrefix, inStore, keyOf, openCallFileNames, timelineFile } from "./store/layout.ts";
import { targetsOf } from "./targets.ts";
import { readOpenCalls } from "./timeline/open-calls.ts";
import type { OpenCall } from "./timeline/record.ts";

// Takes the checkpoints before an agent's call. Changes are found by scanning. The command's text only decides which
// other checkouts and paths are scanned, and whether the few paths that it names are enough.

/** Hosts give a hook 30 seconds or more, and a command longer. */
const TIMEOUT_MS = { hook: 20_000, shell: 60_000 };
const ANNOUNCE_WAIT_MS = 1000;
/** A shell that starts this soon after its hook takes no checkpoint of its own. */
const FRESH_MS = 500;
const MAX_MENTIONS = 200;
/**
 * A snapshot of this size has about 15,000 files. With no watcher, a larger workspace is scanned at most once a minute
 * while the session is elsewhere.
 */
const SLOW_SNAPSHOT = { bytes: 1 << 20, pauseMs: 60_000 };

class StillCopying extends CdshError {}

/**
 * Takes the checkpoints, and returns the lines to tell the agent. When one fails, this throws to stop the call.
 * If the agent repeats the same call, it runs with whatever could be saved. So does a call in a sandbox, where not even
 * the stop can be stored.
 */
export async function checkpointBefore(call: AgentCall, limit: number): Promise<string[]> {
  const lines: string[] = [];
  const onWait = waitWatchdog(call, lines);
  const takeCheckpoints = async (mayLose: boolean): Promise<void> => {
    try {
      const isOpen = call.wasHooked && (await renewHookedCall(call, limit, onWait));
      if (!isOpen) await openAgentCall(call, { limit, mayLose, onWait });
    } catch (error) {
      if (error instanceof StillCopying || !(error instanceof CdshError || isSystemError(error))) throw error;
      if (!mayLose) throw NotSaved.from(error);
      // Where a sandbox hides the store, the adapter has taken the checkpoint from outside.
      if (!call.wasHooked) lines.push(`this call cannot be undone: ${describeStateError(error).split("\n", 1)[0]}`);
    }
  };
  try {
    await takeCheckpoints(call.wasHooked);
  } catch (error) {
    if (!(error instanceof NotSaved)) throw error;
    const id = typeof call.runs === "string" ? undefined : call.runs.id;
    if (stopOnce(call.session.id, `undo\0${call.directory}\0${describe(call)}`, id) === "stopped")
      throw new CdshError(`${error.message}\n${SAME_CALL_RUNS}`);
    await takeCheckpoints(true);
  }
  return lines;
}

/** Returns a callback for the wait on a checkpoint. It announces a long wait once, and throws at the timeout. */
function waitWatchdog({ runs }: AgentCall, lines: string[]): () => void {
  const startedAt = performance.now();
  let hasAnnounced = false;
  return () => {
    const waited = performance.now() - startedAt;
    if (waited > TIMEOUT_MS[runs === "here" ? "shell" : "hook"])
      throw new StillCopying(
        "undo is still saving this checkout's files, and goes on in the background.\nTry again in a moment.",
      );
    if (hasAnnounced || waited < ANNOUNCE_WAIT_MS) return;
    hasAnnounced = true;
    if (runs === "here") tell("waiting for undo to save this checkout's files");
    else lines.push("the call waited for undo to save this checkout's files");
  };
}

/**
 * Takes a fresh checkpoint for a call that a hook opened, since the user may have taken long to approve it. False when
 * no hook did.
 */
async function renewHookedCall(call: AgentCall, limit: number, onWait: OpenOptions["onWait"]): Promise<boolean> {
  const prefix = callPrefix(call.session.id);
  const commandTag = `-${keyOf(describe(call)).slice(0, 8)}-`;
  const files = openCallFileNames(prefix).filter((name) => name.includes(commandTag));
  if (files.some((name) => Date.now() - (stat(inStore("open", name))?.mtimeMs ?? 0) < FRESH_MS)) return true;
  if (files.length === 0) return false;
  const opened = readOpenCalls(prefix).filter(
    ({ origin, ends }) => origin.name.includes(commandTag) && ends === "report",
  );
  // The same command may be running already, for a parallel call. So a call is reopened only if it is the sole match.
  if (new Set(opened.map(({ origin }) => origin.name)).size > 1) {
    for (const root of new Set(opened.map((each) => each.root))) await checkpoint({ root, limit }, onWait);
    return true;
  }
  const suffix = uniqueName();
  for (const each of opened) {
    // The call gets a new name, so that what changed while it waited for approval is not confirmed as its work.
    const name = each.origin.name.split(commandTag)[0] + commandTag + suffix;
    const origin = { ...each.origin, at: Date.now(), name };
    await checkpoint({ root: each.root, limit, replaces: each.origin.name, start: { ...each, origin } }, onWait);
  }
  return opened.length > 0;
}

async function openAgentCall(call: AgentCall, options: OpenOptions): Promise<void> {
  const { session, command, directory, effects, runs, writable } = call;
  const { workspace } = session.record;
  const mayWrite = (path: string): boolean =>
    writable?.some((root) => isWithin(path, root) || isWithin(root, path)) ?? true;
  const reach = reachOf(call);
  const mentions = reach === "targets" ? [] : (command?.mentionsFrom(directory) ?? []).slice(0, MAX_MENTIONS);
  const roots = reach === "targets" ? [] : rootsOf(call, reach === "git" ? [] : mentions).filter(mayWrite);
  const host = typeof runs === "string" ? null : runs;
  const origin = originOf(session, describe(call), directory, host?.token);
  if (effectsOfKind(effects, "cdsh").some(({ action }) => action === "undo")) origin.undoes = [];
  for (const { path } of effectsOfKind(effects, "create-repository"))
    if (firstNamesIn(path, 1).length === 0) markCreated(session.record, path);
  const targets = [...targetsOf(effects, workspace), ...(await targetsInHomeRepository(call))];
  debug?.("undo", `the call can write ${reach}; ${targets.length} targets, checkouts: ${roots.join(", ")}`);
  await openCall(
    {
      origin,
      ...endingOf(call),
      reach,
      targets: targets.filter(({ path }) => mayWrite(toText(path))),
      mentions: mentions.map((path) => withRealParent(toBytes(path))),
      writable: writable?.map(toBytes) ?? null,
      traits: traitsOf(call),
      home: checkoutOf(session.record),
      roots,
      workspace,
      atRisk: riskFinder(call, options),
    },
    options,
  );
  const workspaceRoot = reach === "anything" || reach === "background" ? rootOf(workspace, workspace) : null;
  if (workspaceRoot !== null && !roots.includes(workspaceRoot) && mayWrite(workspaceRoot))
    await checkpointWorkspace(workspaceRoot, options);
}

/** How the call's end will be known, and the process whose death ends it. */
function endingOf({ runs, session: { record } }: AgentCall): Pick<OpenCall, "ends" | "process"> {
  if (runs === "here") return { ends: "process", process: processMark(process.pid) };
  if (runs === "later") return { ends: "write", process: null };
  return { ends: "report", process: (ancestorsOf(record).at(-1) ?? record).openIn ?? null };
}

/** Takes a checkpoint in the workspace's checkout, which a script may reach by a path that the call does not show. */
async function checkpointWorkspace(root: string, { limit, onWait }: OpenOptions): Promise<void> {
  const recorder = recorderOf(root);
  const isSlow = !recorder?.watches && (stat(timelineFile(root, "snapshot"))?.size ?? 0) > SLOW_SNAPSHOT.bytes;
  if (isSlow && Date.now() - (stat(timelineFile(root, "about"))?.mtimeMs ?? 0) < SLOW_SNAPSHOT.pauseMs) return;
  await checkpoint({ root, limit }, onWait);
  if (isSlow) touch(timelineFile(root, "about"));
  if (recorder === null) wakeRecorder(root, limit);
}

/**
 * For a call that discards or deletes without naming files, returns a function that picks what the call could destroy
 * among a checkout's files with no copy.
 */
function riskFinder({ effects, directory }: AgentCall, { mayLose }: OpenOptions): CallToOpen["atRisk"] {
  const risky = effectsOfKind(effects, "discard", "delete-unsettled");
  if (risky.length === 0) return undefined;
  return async (root, uncovered) => {
    const riskyInRoot = risky.filter((effect) =>
      isWithin(("checkouts" in effect && effect.checkouts[0]) || effect.directory || directory, root),
    );
    const large = uncovered.find(({ reason }) => reason === "large" || reason === "ignored");
    // A deletion whose paths the command's text does not show.
    const [unsettled] = effectsOfKind(riskyInRoot, "delete-unsettled");
    if (large && unsettled && !mayLose)
      throw new NotSaved(
        `the text does not show what \`${unsettled.program}\` would delete, and undo has no copy of ${printable(toText(large.path))} (${describeSkip(large.reason)}). Name the paths instead.`,
      );
    const { pathsDiscarded } = await import("./discards.ts");
    const nestedCheckouts = unsettled ? uncovered.filter(({ reason }) => reason === "checkout") : [];
    const discarded = effectsOfKind(riskyInRoot, "discard").flatMap((discard) =>
      pathsDiscarded(discard, root).map((path) => ({ path, isNeeded: !discard.isStashed })),
    );
    return [...discarded, ...nestedCheckouts.map(({ path }) => ({ path, isNeeded: false }))];
  };
}

/** The call, as `changes` shows it. */
function describe({ command, effects, directory }: AgentCall): string {
  if (command !== null) return toText(command.text) || (effects[0]?.program ?? "a script");
  const paths = effectsOfKind(effects, "write").map(({ path }) =>
    isWithin(path, directory) ? pathBelow(path, directory) : path,
  );
  return [effects[0]?.program, ...paths].join(" ");
}
