import { findCheckout } from "../checkout/checkout.ts";
import { ancestorsOf } from "../session/activity/presence.ts";
import { describeStateError } from "../session/store/errors.ts";
import { folderOfSession } from "../session/store/state-folder.ts";
import type { Session } from "../session/types.ts";
import { uniqueName } from "../system/atomic.ts";
import { parentOf, upwardsFrom } from "../system/byte-paths.ts";
import { attempt, CdshError } from "../system/errors.ts";
import { isWithin } from "../system/paths.ts";
import { kindIn, sizeIn, stampOf } from "../system/stamps.ts";
import { type ByteString, printable, toBytes, toText } from "../system/text.ts";
import { checkpoint } from "./recorder/client.ts";
import { rootOf } from "./roots.ts";
import { describeSkip, isUncovered } from "./scan/entry.ts";
import { describeSize } from "./show/size.ts";
import { callPrefix, keyOf, OUTSIDE_CHECKOUTS, PROMPT_FILE } from "./store/layout.ts";
import type { Target } from "./targets.ts";
import { removeCall } from "./timeline/open-calls.ts";
import type { OpenCall, Origin } from "./timeline/record.ts";
import type { Uncovered } from "./timeline/request.ts";

// Opens a call: saves the state before it, so that what changes from then on can be attributed to it.

/** The call would destroy something of which there is no copy. */
export class NotSaved extends CdshError {
  /** For the error of a checkpoint that has failed. */
  static from(error: unknown): NotSaved {
    return error instanceof NotSaved
      ? error
      : new NotSaved(`nothing could be saved for undo: ${describeStateError(error)}`);
  }
}

export interface CallToOpen extends Omit<OpenCall, "targets"> {
  targets: Target[];
  /** The roots of the checkouts that the call may write in without naming a path. */
  roots: string[];
  workspace: string | null;
  /** Picks, from what has no copy in a checkout, the paths that the call could destroy without naming them. */
  atRisk?(root: string, uncovered: Uncovered[]): Promise<Target[]>;
}

export interface OpenOptions {
  limit: number;
  /** Goes ahead with what could be saved, where it would otherwise throw `NotSaved`. */
  mayLose: boolean;
  onWait?(): void;
}

const MAX_COMMAND_LENGTH = 4000;

/** Describes a call for the log. `session` is null for the user, and `token` is the adapter's name for the call. */
export function originOf(session: Session | string | null, command: string, directory: string, token = "x"): Origin {
  const isIdOrNull = session === null || typeof session === "string";
  const id = isIdOrNull ? session : session.id;
  const lineage = isIdOrNull ? [] : [session.record, ...ancestorsOf(session.record)];
  const checkout = findCheckout(directory);
  const topSessionId = lineage.at(-1)?.id;
  return {
    name: `${callPrefix(id, token)}${keyOf(command).slice(0, 8)}-${uniqueName()}`,
    session: id,
    owners: lineage.map((each) => each.id).filter((each) => each !== id),
    at: Date.now(),
    command: command.length > MAX_COMMAND_LENGTH ? `${command.slice(0, MAX_COMMAND_LENGTH).toWellFormed()}…` : command,
    directory,
    checkout: checkout?.root ?? null,
    repository: checkout?.commonDirectory ?? null,
    prompt: (topSessionId !== undefined && folderOfSession(topSessionId).readLine(PROMPT_FILE)) || undefined,
  };
}

/** Takes a call's first checkpoint in each timeline that it could touch, and returns their roots. */
export async function openCall(
  { targets, roots: given, workspace, atRisk, ...call }: CallToOpen,
  options: OpenOptions,
): Promise<string[]> {
  const byRoot = Map.groupBy(targets, rootFinder(workspace, given));
  const outsideTargets = byRoot.get(null) ?? [];
  const roots = new Set([...given, ...byRoot.keys().filter((root) => root !== null)]);
  const openedRoots: string[] = [];
  // Opens the call in one timeline, and returns what has no copy at or around the paths in `inspect`.
  const openIn = async (root: string, rootTargets: Target[], inspect: ByteString[]): Promise<Uncovered[]> => {
    const start = {
      ...call,
      targets: rootTargets.filter(({ isVague }) => !isVague || root === OUTSIDE_CHECKOUTS).map(({ path }) => path),
    };
    const needed = root === OUTSIDE_CHECKOUTS ? inspect : undefined;
    openedRoots.push(root);
    const { uncovered, failure } = await checkpoint(
      { root, limit: options.limit, start, inspect, needed },
      options.onWait,
    );
    if (failure && !options.mayLose) throw new NotSaved(`a file could not be saved for undo: ${failure}`);
    return uncovered;
  };
  try {
    for (const root of roots) {
      const top = toBytes(root);
      const rootTargets = targets.filter(({ path }) => isWithin(path, top) || isWithin(top, path));
      const inspect = [...rootTargets.map(({ path }) => (isWithin(top, path) ? top : path)), ...(atRisk ? [top] : [])];
      const uncovered = await openIn(root, rootTargets, inspect);
      const withoutCopy = uncovered.filter(({ reason }) => isUncovered(reason) || reason === "checkout");
      const riskedTargets = atRisk && withoutCopy.length > 0 ? await atRisk(root, withoutCopy) : [];
      const targetAround = targetFinder([...rootTargets, ...riskedTargets]);
      for (const { path, reason } of uncovered) {
        const target = targetAround(path);
        if (target === undefined) continue;
        // The outer loop will reach a nested checkout too. Other paths with no copy are saved as outside targets.
        if (reason === "checkout") roots.add(toText(path));
        else if (isUncovered(reason)) outsideTargets.push({ path, isNeeded: target.isNeeded });
        // A folder that a build remakes is not saved, but a file in it that the call names is.
        else if (target.path === path && reason === "remade" && !isFolder(path))
          outsideTargets.push({ path, isNeeded: false });
      }
    }
    if (outsideTargets.length === 0) return openedRoots;
    const needed = outsideTargets.filter(({ isNeeded }) => isNeeded).map(({ path }) => path);
    const lost = (await openIn(OUTSIDE_CHECKOUTS, outsideTargets, needed)).find(({ reason }) => isUncovered(reason));
    if (lost && !options.mayLose) throw cannotSave(lost, options.limit);
    return openedRoots;
  } catch (error) {
    for (const root of openedRoots) removeCall({ ...call, root });
    throw error;
  }
}

function isFolder(path: ByteString): boolean {
  return kindIn(attempt(() => stampOf(path))) === "folder";
}

/** Returns a function that finds a target's timeline. A root in `given` counts even when its folder is gone. */
function rootFinder(workspace: string | null, given: string[]): (target: Target) => string | null {
  const known = new Map<ByteString, string | null>();
  return ({ path }) => {
    const folder = isFolder(path) ? path : parentOf(path);
    if (!known.has(folder)) known.set(folder, rootOf(toText(folder), workspace));
    return known.get(folder) ?? given.find((root) => isWithin(path, toBytes(root))) ?? null;
  };
}

/** Returns a function that finds the target at or above a path, and prefers a target that needs a copy. */
function targetFinder(targets: Target[]): (path: ByteString) => Target | undefined {
  const byPath = new Map(
    targets.toSorted((a, b) => Number(a.isNeeded) - Number(b.isNeeded)).map((each) => [each.path, each]),
  );
  return (path) => {
    const around = [...upwardsFrom(path)].flatMap((each) => byPath.get(each) ?? []);
    return around.find(({ isNeeded }) => isNeeded) ?? around[0];
  };
}

function cannotSave({ path, reason }: Uncovered, limit: number): NotSaved {
  const shown = printable(toText(path));
  if (reason !== "large") return new NotSaved(`${shown} could not be saved for undo: ${describeSkip(reason)}.`);
  const stamp = attempt(() => stampOf(path));
  const amount = stamp && kindIn(stamp) === "file" ? describeSize(sizeIn(stamp)) : "too large";
  return new NotSaved(
    `this could destroy ${shown} for good: it is ${amount}, and undo keeps at most ${describeSize(limit)} or 200,000 files.`,
  );
}
