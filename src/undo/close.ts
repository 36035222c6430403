import { childOf, parentOf, raw } from "../system/byte-paths.ts";
import { stat } from "../system/files.ts";
import { libc } from "../system/libc.ts";
import { type ByteString, printable } from "../system/text.ts";
import { noteAuthors } from "./authors.ts";
import {
  byPath,
  type Change,
  changesAfter,
  type GitLoss,
  lastChangeId,
  listChanges,
  type Origin,
  saveChange,
} from "./changes.ts";
import { noteGrowth } from "./contents.ts";
import { destructionNote } from "./destroyed.ts";
import { differencesOf, hasChangedSince } from "./differences.ts";
import { type Difference, isSame } from "./entry.ts";
import { lossesSince } from "./git-state.ts";
import type { Keeper } from "./keeper.ts";
import { concerns, hasEnded, type OpenCall, openCalls, removeCall, saveCall } from "./open-call.ts";
import { withoutClosed, withoutOpen } from "./overlap.ts";
import { inStore, recording } from "./store.ts";

/**
 * `ended`: as reported, or as its process has. `unended`: the host has moved on without a word of it. `running`: what
 * it has done so far becomes a change, and it stays open for the rest.
 */
export type Ending = "ended" | "unended" | "running";

const LONGEST_UPKEEP_MS = 60_000;
/** Hosts end a command after about this long. */
const LONGEST_RUN_MS = 10 * 60_000;
const MANY_OPEN = 50;
const LOOKED_BACK = 200;
const LONGEST_DELAY_MS = 5 * 60_000;

/**
 * Closes the calls that have ended, if they are this session's or work on one of these paths. Returns what the session
 * has to learn of its own.
 */
export function closeEnded(keeper: Keeper, session: string | null, paths: string[]): string[] {
  const lines: string[] = [];
  const calls = openCalls();
  // Every call reads these, so those that other sessions have left behind must not pile up.
  if (calls.length > MANY_OPEN) keeper.tidyLater();
  for (const call of calls.reverse()) {
    if ((call.session !== session && !concerns(call, paths)) || !hasEnded(call)) continue;
    const isInHand = call.endedAt !== undefined && Date.now() - call.endedAt < LONGEST_UPKEEP_MS;
    if (isInHand && !keeper.isUnhurried) continue;
    try {
      const change = closeCall(keeper, call, endingOf(call));
      const isOwn = change !== null && session !== null && call.session === session;
      const line = isOwn && destructionNote(change, call.discards === true, "the previous call");
      if (line) lines.push(line);
    } catch {
      // It stays open, with all that was kept for it.
    }
  }
  return lines;
}

export function endingOf(call: OpenCall): Ending {
  return !hasEnded(call) ? "running" : call.token ? "unended" : "ended";
}

/** Records what a call did. Null when it did nothing, or when a slow checkout is left to the background. */
export function closeCall(
  keeper: Keeper,
  call: OpenCall,
  ending: Ending,
  { isWholeUndo = false, isReported = false } = {},
): Change | null {
  const slow = call.discards ? [] : call.checkouts.filter(({ root }) => keeper.isSlow(root));
  if (slow.length > 0) {
    if (ending !== "running")
      saveCall({ ...call, endedAt: Date.now(), token: ending === "ended" ? undefined : call.token });
    for (const { root } of slow) keeper.scanLater(root);
    return null;
  }
  if (call.undoes && !isWholeUndo)
    for (const folder of new Set(call.targets.map(({ path }) => parentOf(path))))
      libc.unlink(raw(`${unfinishedFile(folder)}\0`));
  const seenUpTo = lastChangeId();
  const notes = [...call.notes];
  const all = differencesOf(call, keeper, notes);
  const losses = call.git.flatMap((state): GitLoss[] => lossesSince(state, all.length > 0));
  return recording(() => {
    if (stat(inStore("open", call.name)) === null) return null;
    // A call's own earlier parts are among the closed ones, so nothing is recorded twice, also after a kill.
    const closed = all.length + losses.length + notes.length > 0 ? changesAfter(call.lastChange) : [];
    const others = all.length > 0 ? openCalls().filter(({ name }) => name !== call.name) : [];
    const differences = withoutOpen(call, withoutClosed(call, all, closed, seenUpTo), others).sort(byPath);
    const said = closed.filter(({ at, session }) => at === call.at && session === call.session);
    const newLosses = losses.filter(
      (loss) => !said.some((each) => each.losses.some((old) => Bun.deepEquals(old, loss))),
    );
    const hasGap = said.length === 0 && notes.length > 0 && all.length === 0;
    const late = new Set(isOpenEnded(call) ? differences.filter((each) => isLate(each, call)) : []);
    const own = differences.filter((each) => !late.has(each));
    let change: Change | null = null;
    if (own.length > 0 || newLosses.length > 0 || hasGap || isWholeUndo) {
      change = record(call, {
        undoes: call.undoes ?? undoneBy(call, own),
        differences: own,
        losses: newLosses,
        notes: [...notes, ...sharedNotes(call, others)],
        doubt: call.isWatch ? "meanwhile" : call.token && ending !== "ended" && !isReported ? "unended" : undefined,
        isPartial: (call.undoes && !isWholeUndo) || undefined,
      });
    }
    if (late.size > 0)
      record(
        { ...call, command: `long after: ${call.command}` },
        { differences: [...late], losses: [], notes: [], doubt: "meanwhile" },
      );
    const mayYetRun =
      call.isForetold && said.length === 0 && change === null && Date.now() - call.at < LONGEST_DELAY_MS;
    if (ending !== "running" && !mayYetRun) removeCall(call);
    return change;
  });
}

function record(call: OpenCall, outcome: Omit<Change, "id" | keyof Origin> & Pick<Origin, "undoes">): Change {
  const { session, owners, at, command, directory, checkout, repositories, steps } = call;
  const { change, size } = saveChange({
    session,
    owners,
    at,
    command,
    directory,
    checkout,
    repositories,
    steps,
    ...outcome,
  });
  noteGrowth(size);
  noteAuthors(change);
  return change;
}

/** Nobody says when it ends, so its change runs to the next call, which may come a day later. */
function isOpenEnded({ token, isWatch, undoes, steps }: OpenCall): boolean {
  return !token && !isWatch && !undoes && !steps;
}

/** A deletion has no time of its own, and stays with the call. */
function isLate({ path, after }: Difference, { at }: OpenCall): boolean {
  return Date.now() - at > LONGEST_RUN_MS && after !== null && hasChangedSince(path, at + LONGEST_RUN_MS);
}

/** An undo inside a sandbox cannot record itself. It is known by what it did. */
function undoneBy({ command }: OpenCall, differences: Difference[]): number[] | undefined {
  if (!/\bcdsh\b.*\bundo\b/s.test(command)) return undefined;
  const now = new Map(differences.map((each) => [each.path, each]));
  const undone: number[] = [];
  for (const change of listChanges(null).take(LOOKED_BACK)) {
    const isReversed = ({ path, after }: Difference): boolean =>
      now.has(path) && isSame(after, now.get(path)?.before ?? null);
    if (change.undoneBy !== null || change.differences.length === 0 || !change.differences.every(isReversed)) continue;
    undone.push(change.id);
    for (const { path, before } of change.differences) {
      const rest = { path, before, after: now.get(path)?.after ?? null };
      if (isSame(rest.before, rest.after)) now.delete(path);
      else now.set(path, rest);
    }
    if (now.size === 0) return undone;
  }
  return undefined;
}

/** Where an undo writes a file before it takes its place. One that is killed leaves it behind. */
export function unfinishedFile(folder: ByteString): ByteString {
  return childOf(folder, ".cdsh-undo.tmp");
}

function sharedNotes(call: OpenCall, others: OpenCall[]): string[] {
  const roots = call.checkouts.map(({ root }) => root);
  const beside = others.filter(
    (other) =>
      other.session !== call.session && !other.isWatch && other.checkouts.some(({ root }) => roots.includes(root)),
  );
  return [...new Set(beside.map(({ session }) => session))].map(
    (session) =>
      `A command of session ${printable(session ?? "")} ran at the same time, and may have written some of these.`,
  );
}
