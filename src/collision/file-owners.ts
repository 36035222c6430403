import { type DirtyFile, unchangedBehindFilter } from "../checkout/status.ts";
import { isLiveId, isRelated, othersIn, recordOf } from "../session/activity/presence.ts";
import { childOf } from "../system/byte-paths.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { printable, suggestedWord, toBytes, toText } from "../system/text.ts";
import { updateTimeline } from "../undo/end-call.ts";
import { isScratchRepository } from "../undo/own-checkouts.ts";
import { ownersOf, versionOnDisk } from "../undo/ownership.ts";
import type { Verdict } from "../undo/timeline/authors.ts";
import type { CheckedCall } from "./collision.ts";
import { abridgedList, sessionName } from "./others.ts";
import type { AffectedFiles } from "./uncommitted.ts";

// Finds who made a checkout's uncommitted changes, from undo's timeline: a log of which call changed which file.

/** The owner of a file that changed during a call of this session, although the call did not name it. */
const PERHAPS_USER: unique symbol = Symbol("perhaps the user");

/** A session's id, or null for the user. */
export type Owner = string | null | typeof PERHAPS_USER;

export interface Ownership {
  foreign: Map<Owner, DirtyFile[]>;
  own: DirtyFile[];
}

const MAX_FILES_SHOWN = 5;
const MAX_FILES_SUGGESTED = 8;

/** Groups the files by who changed them. A file with the work of several owners is listed under each. */
export async function ownershipOf(
  { record, config }: CheckedCall,
  root: string,
  { files, keepsStaged }: AffectedFiles,
): Promise<Ownership> {
  if (files.length === 0) return { foreign: new Map(), own: [] };
  if (!config.undo) {
    // Nothing records who changed what, so all that can be told is who else is here.
    const others = othersIn(root, record).slice(0, 1);
    return { foreign: new Map(others.map(({ id }) => [id, files])), own: [] };
  }
  await updateTimeline(root, config.undoLimit);
  const creditedBySession = new Map<string, string | undefined>();
  /**
   * The session that a change counts for, or undefined if that is this one. A subagent that has ended leaves its work
   * to the session that it worked for.
   */
  const creditedSession = (session: string, owners: string[] = []): string | undefined => {
    if (!creditedBySession.has(session)) {
      const credited = [session, ...owners].find((id) => recordOf(id) !== null) ?? session;
      creditedBySession.set(session, isRelated(record, credited) ? undefined : credited);
    }
    return creditedBySession.get(session);
  };
  const isCreatedBySession = isScratchRepository(record, root);
  const foreignOwners = ({ call, mayBeUsers, others, isOlder }: Verdict): Owner[] => {
    if (!call?.session) return isOlder && isCreatedBySession ? [] : [null];
    const sessions = [creditedSession(call.session, call.owners), ...others.map((id) => creditedSession(id))].filter(
      (id) => id !== undefined,
    );
    return sessions.length === 0 && mayBeUsers ? [PERHAPS_USER] : sessions;
  };
  const top = toBytes(root);
  const verdicts = ownersOf(
    root,
    files.map(({ path, inIndex, inHead }) =>
      versionOnDisk(childOf(top, path.replace(/\/$/, "")), keepsStaged ? inIndex : inHead),
    ),
  );
  // The status was read without git's filters, so a file that no call changed may only look changed.
  const maybeUnchanged = files.filter(
    ({ inHead, inIndex }, index) => verdicts[index]?.[0]?.call === null && inIndex !== undefined && inIndex === inHead,
  );
  const unchanged = unchangedBehindFilter(
    root,
    maybeUnchanged.map(({ path }) => path),
  );
  const ownership: Ownership = { foreign: new Map(), own: [] };
  for (const [index, file] of files.entries()) {
    if (unchanged.has(file.path)) continue;
    const owners = new Set(verdicts[index]?.flatMap(foreignOwners));
    // An ignored file that appeared while a call ran is that call's output.
    if (owners.has(null) || file.states.includes("ignored")) owners.delete(PERHAPS_USER);
    if (owners.size === 0) ownership.own.push(file);
    for (const owner of owners) ownership.foreign.get(owner)?.push(file) ?? ownership.foreign.set(owner, [file]);
  }
  return ownership;
}

export function namesOfFiles(files: DirtyFile[]): string {
  return abridgedList(
    files.map(({ path }) => printable(toText(path))),
    MAX_FILES_SHOWN,
  );
}

export function describeForeign({ foreign }: Ownership): string {
  const described = [...foreign].map(([owner, files]) => {
    if (owner === PERHAPS_USER)
      return `${namesOfFiles(files)}, which changed while a command of this session ran and may be the user's`;
    const who = owner === null ? "the user" : `the ${isLiveId(owner) ? "" : "ended "}session ${sessionName(owner)}`;
    return `${namesOfFiles(files)}, by ${who}`;
  });
  return described.join("; ");
}

export function harmKeysOf(root: string, { foreign }: Ownership): string[] {
  const nameOf = (owner: Owner): string => (typeof owner === "string" ? owner : "");
  return [...foreign].flatMap(([owner, files]) => files.map(({ path }) => `${root}/${toText(path)}\0${nameOf(owner)}`));
}

/** The session's own files, as arguments for a command that runs in `directory`. */
export function ownFileArguments({ own }: Ownership, root: string, directory: string): string {
  const paths = own
    .map(({ path }) => `${root}/${toText(path)}`)
    .map((path) => (isWithin(path, directory) ? pathBelow(path, directory) : path));
  return paths.length > MAX_FILES_SUGGESTED ? "FILE..." : paths.map(suggestedWord).join(" ");
}
