import { type Checkout, findCheckout } from "../checkout/checkout.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { FILES, hashedName } from "../session/locations.ts";
import { folderOfSession } from "../session/state-folder.ts";
import { forgetStop, SAME_CALL_RUNS, stopOnce } from "../session/stop-once.ts";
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

// The text says what a call would do, and each rule asks the facts whether that harms anyone. A rule that reads the
// status or the process table is loaded only for a call that needs it.

export interface IncomingCall extends CheckedCall {
  /** The id that called, which for an alias is not its record's. */
  caller: string;
  /** The host's id for the call. */
  callId?: string;
  /** A guard or fence will deny its writes anyway. */
  isDenied: boolean;
}

const ACCEPTED_MS = 30 * 60_000;

/** Throws to stop a call that would harm others' work, or returns what is to be said. */
export async function judgeCollisions(call: IncomingCall): Promise<string | null> {
  const { record, directory, effects, text } = call;
  const groups = text === null ? [] : byCheckout(effects, directory);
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
  const harms = collisions.filter(({ causes }) => causes.length > 0);
  const remarks = collisions.filter(({ causes }) => causes.length === 0);
  const line = [stopOrWarn(call, harms), ...remarks.map(({ message }) => message)].filter(Boolean).join("\n") || null;
  for (const [checkout, itsEffects] of groups) noteBranchSeen(record, checkout, itsEffects);
  return line;
}

async function uncommittedCollisions(call: CheckedCall, checkout: Checkout, effects: Effect[]): Promise<Collision[]> {
  const commits = effectsOfKind(effects, "write-history").some(({ takes }) => takes);
  if (!commits && effectsOfKind(effects, "discard").length === 0) return [];
  const affectedLists = await (await import("./uncommitted.ts")).simulateEffects(checkout, effects, call.directory);
  if (affectedLists.every(({ files }) => files.length === 0)) return [];
  return [
    ...(await (await import("./discarded-changes.ts")).discardedChanges(call, checkout, affectedLists)),
    ...(commits ? await (await import("./committed-changes.ts")).committedChanges(call, checkout, affectedLists) : []),
  ];
}

async function removalCollisions(call: CheckedCall): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const removal of removalsIn(call)) {
    const { effect, root, isKnown } = removal;
    const removed = isKnown && !effect.sparesChanges && effect.movedTo === undefined ? findCheckout(root) : null;
    collisions.push(...removedCheckout(call, removal));
    if (removed)
      collisions.push(...(await (await import("./discarded-changes.ts")).removedChanges(call, removed, effect)));
  }
  return collisions;
}

/** The checkout where the call starts is always among them. What runs in a place that is not known may run there. */
function byCheckout(effects: Effect[], start: string): [Checkout, Effect[]][] {
  const groups = new Map<string, [Checkout, Effect[]]>();
  const effectsIn = (directory: string): Effect[] | undefined => {
    const checkout = findCheckout(directory);
    if (checkout && !groups.has(checkout.root)) groups.set(checkout.root, [checkout, []]);
    return groups.get(checkout?.root ?? "")?.[1];
  };
  effectsIn(start);
  const directoryOf = (effect: Effect): string =>
    ("checkouts" in effect && effect.checkouts[0]) || effect.directory || start;
  const found = new Map<string, Effect[] | undefined>();
  for (const effect of effects) {
    const directory = directoryOf(effect);
    if (!found.has(directory)) found.set(directory, effectsIn(directory));
    found.get(directory)?.push(effect);
  }
  return [...groups.values()];
}

/** Throws the first time that a call has these causes, where a model reads why. */
function stopOrWarn(
  { caller, callId, config, directory, effects, text }: IncomingCall,
  found: Collision[],
): string | null {
  const acceptedMarks = folderOfSession(caller, FILES.git);
  const markOf = (cause: string): string => `accepted-${hashedName(cause)}`;
  const isAccepted = (cause: string): boolean =>
    Date.now() - (acceptedMarks.modifiedAt(markOf(cause)) ?? 0) < ACCEPTED_MS;
  const collisions = found.filter(({ staysAccepted, causes }) => !staysAccepted || !causes.every(isAccepted));
  const message = [...new Set(collisions.map((each) => each.message))].join("\n") || null;
  if (config.collisions === "tell") return message;
  const key = [directory, text ?? effectsOfKind(effects, "write").map(({ path }) => path)].join("\0");
  if (message === null) forgetStop(caller, key);
  const outcome =
    message &&
    stopOnce(
      caller,
      key,
      callId,
      collisions.flatMap(({ causes }) => causes),
    );
  if (outcome) debug?.("collision", `${collisions.length} found: ${outcome}`);
  if (outcome === "stopped") throw new CdshError(`${message}\n${SAME_CALL_RUNS}`);
  for (const { staysAccepted, causes } of found)
    if (staysAccepted) for (const cause of causes) acceptedMarks.touch(markOf(cause));
  return outcome === "unremembered" ? message : null;
}
