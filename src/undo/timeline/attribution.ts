import { upwardsFrom } from "../../system/byte-paths.ts";
import { isWithin } from "../../system/paths.ts";
import { folded } from "../../system/spelling.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";
import type { Difference } from "../scan/entry.ts";
import type { OpenCall } from "./record.ts";

// Decides which calls a difference between two checkpoints belongs to, as pure functions.

/** A call that was open at some time between the two checkpoints. */
export interface Candidate extends OpenCall {
  /** The call ends at this checkpoint. */
  isEnding: boolean;
  /** Set when the call's end was missed: the last time at which it was seen running. */
  lastSeen?: number;
}

export interface Owners {
  /** A call for each session that may have made the difference. Empty when the user or a background job did. */
  calls: Candidate[];
  /** The calls named or mentioned the path, or ran git, so there is more evidence than that they were running. */
  isNamed: boolean;
}

/** A file that changed more than this long after its call was last seen may well be the user's work. */
export const GRACE_MS = 5000;

export class Attribution {
  private readonly candidates: { call: Candidate; targets: Set<ByteString>; mentions: Set<ByteString> }[];

  constructor(calls: Candidate[]) {
    this.candidates = calls.map((call) => ({
      call,
      targets: new Set(call.targets.map(foldedPath)),
      mentions: new Set(call.mentions),
    }));
  }

  /** With `isInGitDirectory` the path is in a git directory, which a git command writes without naming it. */
  ownersOf({ path, after }: Pick<Difference, "path" | "after">, isInGitDirectory = false): Owners {
    const permitted = this.candidates.filter(
      ({ call: { writable, traits } }) =>
        (writable?.some((root) => isWithin(path, root)) ?? true) &&
        (after === null || !traits.includes("only-deletes")),
    );
    const namingCalls = permitted.filter(
      ({ targets }) => targets.size > 0 && upwardsFrom(foldedPath(path)).some((each) => targets.has(each)),
    );
    const mentioningCalls = permitted.filter(({ call, mentions }) => mentions.has(path) && isUnbounded(call));
    const unboundedCalls = permitted.filter(({ call }) => isUnbounded(call)).map(({ call }) => call);
    const named = (namingCalls.length > 0 ? namingCalls : mentioningCalls).map(({ call }) => call);
    if (named.length === 0) return ownersAmong(unboundedCalls, isInGitDirectory);
    const calls = onePerSession(named).map((call) => successorOf(call, unboundedCalls) ?? call);
    return { calls, isNamed: calls.every((call) => named.includes(call)) };
  }
}

/** On a disk that ignores letter case, a call that names `README.md` may write `Readme.md`. */
function foldedPath(path: ByteString): ByteString {
  return toBytes(folded(toText(path)));
}

/** The owners of an event that has no path, such as a branch that moved. */
export function ownersOfGitEvent(calls: Candidate[]): Owners {
  return ownersAmong(calls.filter(isUnbounded), true);
}

function ownersAmong(unboundedCalls: Candidate[], isInGitDirectory: boolean): Owners {
  const usingGit = isInGitDirectory ? unboundedCalls.filter(({ traits }) => traits.includes("git")) : [];
  const calls = onePerSession(usingGit.length > 0 ? usingGit : unboundedCalls);
  // A call that only runs git is short, and writes only what was asked. But a stash may hold anybody's work.
  const isByGit = calls.every(({ reach, traits }) => reach === "git" && !traits.includes("takes-stash"));
  return { calls, isNamed: usingGit.length > 0 || (calls.length > 0 && isByGit) };
}

/** Whether a call runs in the foreground, and is not proven to write only what it names. */
function isUnbounded({ reach, ends }: Candidate): boolean {
  return (reach === "git" || reach === "anything") && ends !== "job";
}

/** Picks one call of each session: the one that ends now, else the newest. */
function onePerSession(calls: Candidate[]): Candidate[] {
  if (calls.length < 2) return calls;
  const rank = ({ isEnding, lastSeen }: Candidate): number => Number(isEnding && lastSeen === undefined);
  const ordered = calls.toSorted((a, b) => rank(a) - rank(b) || a.origin.at - b.origin.at);
  return [...new Map(ordered.map((call) => [call.origin.session, call])).values()];
}

/**
 * Finds a later call of the same session that ends now, and should own the difference instead of `call`. A host
 * reports no end for a call that the user declined, so `call` may never have run.
 */
function successorOf(call: Candidate, unboundedCalls: Candidate[]): Candidate | undefined {
  if (call.isEnding || call.ends === "process") return undefined;
  const { session, at } = call.origin;
  return unboundedCalls.find(({ isEnding, origin }) => isEnding && origin.session === session && origin.at > at);
}

/** Who else may have made a difference that is given to `call`. Null is the user. */
export function sharersOf(call: Candidate, { calls }: Owners, changedAt: () => number): (string | null)[] {
  const others = calls.filter((other) => other !== call).map(({ origin }) => origin.session);
  const isLate = call.ends === "job" || (call.lastSeen !== undefined && changedAt() > call.lastSeen + GRACE_MS);
  return isLate && !others.includes(null) ? [...others, null] : others;
}
