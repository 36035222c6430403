import { findCheckout } from "../checkout/checkout.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { isDirectory } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { type ByteString, toBytes, toText } from "../system/text.ts";
import { stepsTo } from "./authors.ts";
import { type Change, isInScope, type ListedChange, listChanges, type Scope } from "./changes.ts";
import { closeCall, closeEnded, endingOf } from "./close.ts";
import { isPruningDue, withKeeper } from "./keeper.ts";
import { concerns, hasEnded, openCalls } from "./open-call.ts";
import { storeFolder } from "./open-calls.ts";
import { prune } from "./prune.ts";

// Questions about the changes. Each first records the calls that have ended, where the store can be written.

export function scopeAround(directory: string): Scope {
  const checkout = findCheckout(directory);
  return checkout ? { repository: checkout.commonDirectory } : { folder: directory };
}

/** Before changes are shown or undone. A call that may still be running gets a change for what it has done so far. */
export function bringUpToDate(scope: Scope, limit: number): void {
  if (!isDirectory(storeFolder())) return;
  ifPossible(() => {
    const calls = openCalls().filter((call) => isInScope(call, scope) || hasEnded(call));
    const rank = (call: (typeof calls)[number]): number => (call.isWatch ? 2 : hasEnded(call) ? 0 : 1);
    withKeeper(limit, true, (keeper) => {
      for (const call of calls.reverse().sort((a, b) => rank(a) - rank(b)))
        if (hasEnded(call) || !(call.undoes || call.steps)) ifPossible(() => closeCall(keeper, call, endingOf(call)));
    });
    if (isPruningDue(limit, 0)) prune(limit);
  });
}

export function changeNumbered(id: number): ListedChange {
  for (const change of listChanges(null)) {
    if (change.id === id) return change;
    if (change.id < id) break;
  }
  throw new CdshError(`there is no change ${id}.\n\`cdsh changes --all\` lists those that are kept.`);
}

export function parseChangeId(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new CdshError("a change is named by its number, as `cdsh changes` shows it.", EXIT.usage);
}

/** The newest that `undo` takes without being told which. */
export function newestStanding(scope: Scope, only: ByteString[] | null = null): ListedChange | null {
  const counts = ({ differences, losses }: Change): boolean =>
    only
      ? differences.some(({ path }) => only.some((each) => isWithin(path, each)))
      : differences.length + losses.length > 0;
  for (const change of listChanges(scope)) if (isStanding(change) && counts(change)) return change;
  return null;
}

/** A change and its session's later ones, newest first. */
export function changesSince(first: Change): Change[] {
  const later: Change[] = [];
  for (const change of listChanges(null)) {
    if (change.id <= first.id) break;
    const isOwn = first.session === null ? change.session === null : isInScope(change, { session: first.session });
    if (isOwn && isStanding(change)) later.push(change);
  }
  return [...later, first];
}

function isStanding({ undoneBy, undoes, doubt }: ListedChange): boolean {
  return undoneBy === null && undoes === undefined && doubt !== "meanwhile";
}

export interface Author {
  /** It may have ended. */
  session: string;
  /** The sessions that it worked for, as a subagent or an alias. */
  owners: string[];
  change: number;
}

/**
 * Who left each of these files, by absolute path, as it is now, deleted ones too. One that is missing from the answer
 * was last changed by nobody that cdsh knows, which means the user.
 */
export function whoChanged(root: string, paths: string[], limit: number): Map<string, Author> {
  return authorsIn(root, paths.map(toBytes), limit);
}

/** The files of a checkout that are as this session, or one that worked for it, left them. Some may be committed by now. */
export function filesChangedBy(session: string, root: string, limit: number): string[] {
  const own = [...authorsIn(root, null, limit)].filter(
    ([, by]) => by.session === session || by.owners.includes(session),
  );
  return own.map(([path]) => path).sort();
}

function authorsIn(root: string, paths: ByteString[] | null, limit: number): Map<string, Author> {
  recordEndedCalls(root, limit);
  const authors = new Map<string, Author>();
  for (const [path, [last]] of stepsTo(root, paths)) {
    if (!last?.by.session) continue;
    const { session, owners, change } = last.by;
    authors.set(toText(path), { session, owners, change });
  }
  return authors;
}

export function recordEndedCalls(root: string, limit: number): void {
  if (openCalls().some((call) => hasEnded(call) && concerns(call, [root])))
    ifPossible(() => withKeeper(limit, true, (keeper) => closeEnded(keeper, null, [root])));
}

function ifPossible(work: () => void): void {
  try {
    work();
  } catch {
    // In a sandbox, or on a full disk, what is recorded can still be read.
  }
}
