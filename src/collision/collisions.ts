import { type Checkout, findCheckout } from "../checkout/checkout.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { forgetStop, SAME_CALL_RUNS, stopOnce } from "../session/activity/stop-once.ts";
import { FILES, hashedName } from "../session/store/locations.ts";
import { folderOfSession } from "../session/store/state-folder.ts";
import { debug } from "../system/debug.ts";
import { CdshError } from "../system/errors.ts";
import { changedBranch } from "./changed-branch.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { amendedCommit } from "./commits.ts";
import { forcedPush } from "./forced-push.ts";
import { otherCheckoutWrites } from "./other-checkout.ts";
import { packagesFromOtherCheckout } from "./packages.ts";
import { changedProjectCommand } from "./project-commands.ts";
import { noteBranchSeen } from "./seen-branch.ts";
import { movedBranchOfOtherCheckout, removalsIn, removedCheckout, switchedBranch } from "./shared-checkout.ts";
import { foreignStash } from "./stash.ts";

// A call's effects say what it would do, and each rule checks whether that would harm anyone right now. A rule that
// reads `git status` or the process table is loaded only for a call that needs it.

export interface IncomingCall extends CheckedCall {
  /** The caller's session id. For an alias, this differs from `record.id`. */
  caller: string;
  /** The host's id for the call. */
  callId?: string;
  /** Whether the session's guard or fence will deny the call's writes anyway. */
  isDenied: boolean;
}

/** How long a harm with `repeatCoversOtherCalls` stays accepted after the last call that met it. */
const ACCEPTED_MS = 30 * 60_000;

/** Throws to stop a call that would harm others' work. Otherwise returns a warning for the agent, or null. */
export async function judgeCollisions(call: IncomingCall): Promise<string | null> {
  const { record, directory, effects, text } = call;
  const groups = text === null ? [] : groupByCheckout(effects, directory);
  const has = (kind: Effect["kind"]): boolean => effects.some((effect) => effect.kind === kind);
  const collisions = [
    ...(call.isDenied ? [] : otherCheckoutWrites(call)),
    ...(await removalCollisions(call)),
    ...packagesFromOtherCheckout(call),
  ];
  for (const [checkout, itsEffects] of groups) {
    for (const rule of [
      uncommittedCollisions,
      amendedCommit,
      switchedBranch,
      movedBranchOfOtherCheckout,
      changedBranch,
      foreignStash,
      forcedPush,
      changedProjectCommand,
    ])
      collisions.push(...(await rule(call, checkout, itsEffects)));
  }
  if (has("kill")) collisions.push(...(await import("./processes.ts")).foreignProcesses(call));
  if (has("port")) collisions.push(...(await import("./ports.ts")).foreignPorts(call));
  if (has("cdsh")) collisions.push(...(await (await import("./own-commands.ts")).foreignWork(call)));
  const harms = collisions.filter(({ harmKeys }) => harmKeys.length > 0);
  const remarks = collisions.filter(({ harmKeys }) => harmKeys.length === 0);
  const warning =
    [stopOrWarn(call, harms), ...remarks.map(({ message }) => message)].filter(Boolean).join("\n") || null;
  for (const [checkout, itsEffects] of groups) noteBranchSeen(record, checkout, itsEffects);
  return warning;
}

async function uncommittedCollisions(call: CheckedCall, checkout: Checkout, effects: Effect[]): Promise<Collision[]> {
  const commitsFiles = effectsOfKind(effects, "write-history").some(({ takes }) => takes);
  if (!commitsFiles && effectsOfKind(effects, "discard").length === 0) return [];
  const affectedLists = await (await import("./uncommitted.ts")).simulateEffects(checkout, effects, call.directory);
  if (affectedLists.every(({ files }) => files.length === 0)) return [];
  const discarded = await (await import("./discarded-changes.ts")).discardedChanges(call, checkout, affectedLists);
  if (!commitsFiles) return discarded;
  const committed = await (await import("./committed-changes.ts")).committedChanges(call, checkout, affectedLists);
  return [...discarded, ...committed];
}

async function removalCollisions(call: CheckedCall): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const removal of removalsIn(call)) {
    const { effect, root, isKnownCheckout } = removal;
    const losesChanges = isKnownCheckout && !effect.sparesChanges && effect.movedTo === undefined;
    const removed = losesChanges ? findCheckout(root) : null;
    collisions.push(...removedCheckout(call, removal));
    if (removed)
      collisions.push(...(await (await import("./discarded-changes.ts")).removedChanges(call, removed, effect)));
  }
  return collisions;
}

/** Groups effects by the checkout that they act in. That of `start` always has a group, and gets those with no directory. */
function groupByCheckout(effects: Effect[], start: string): [Checkout, Effect[]][] {
  const groups = new Map<string, [Checkout, Effect[]]>();
  const ensureGroup = (directory: string): Effect[] | undefined => {
    const checkout = findCheckout(directory);
    if (checkout && !groups.has(checkout.root)) groups.set(checkout.root, [checkout, []]);
    return groups.get(checkout?.root ?? "")?.[1];
  };
  ensureGroup(start);
  const directoryOf = (effect: Effect): string =>
    ("checkouts" in effect && effect.checkouts[0]) || effect.directory || start;
  const groupByDirectory = new Map<string, Effect[] | undefined>();
  for (const effect of effects) {
    const directory = directoryOf(effect);
    if (!groupByDirectory.has(directory)) groupByDirectory.set(directory, ensureGroup(directory));
    groupByDirectory.get(directory)?.push(effect);
  }
  return [...groups.values()];
}

/**
 * Throws the first time that a call would do these harms, and returns null for its repeat. Returns the message instead
 * if the setting is `tell`, or if the stop cannot be remembered.
 */
function stopOrWarn(
  { caller, callId, config, directory, effects, text }: IncomingCall,
  found: Collision[],
): string | null {
  const acceptedMarks = folderOfSession(caller, FILES.git);
  const markOf = (harmKey: string): string => `accepted-${hashedName(harmKey)}`;
  const isAccepted = (harmKey: string): boolean =>
    Date.now() - (acceptedMarks.modifiedAt(markOf(harmKey)) ?? 0) < ACCEPTED_MS;
  const collisions = found.filter(
    ({ repeatCoversOtherCalls, harmKeys }) => !repeatCoversOtherCalls || !harmKeys.every(isAccepted),
  );
  const message = [...new Set(collisions.map((each) => each.message))].join("\n") || null;
  if (config.collisions === "tell") return message;
  const callKey = [directory, text ?? effectsOfKind(effects, "write").map(({ path }) => path)].join("\0");
  if (message === null) forgetStop(caller, callKey);
  const keys = collisions.flatMap(({ harmKeys }) => harmKeys);
  const outcome = message && stopOnce(caller, callKey, callId, keys);
  if (outcome) debug?.("collision", `${collisions.length} found: ${outcome}`);
  if (outcome === "stopped") throw new CdshError(`${message}\n${SAME_CALL_RUNS}`);
  for (const { repeatCoversOtherCalls, harmKeys } of found)
    if (repeatCoversOtherCalls) for (const harmKey of harmKeys) acceptedMarks.touch(markOf(harmKey));
  return outcome === "unremembered" ? message : null;
}
