import { writeBlob } from "../checkout/files.ts";
import { askGit, git } from "../checkout/git.ts";
import { leaveToOwner } from "../system/atomic.ts";
import { kindIn, parentOf, permissionsIn, raw, stampOf, withRealParent } from "../system/byte-paths.ts";
import { CdshError, errorCode, errorMessage } from "../system/errors.ts";
import { nodeFs } from "../system/files.ts";
import { processMark } from "../system/processes.ts";
import { type ByteString, printable, toText } from "../system/text.ts";
import type { Change, Origin } from "./changes.ts";
import { closeCall, unfinishedFile } from "./close.ts";
import { hasContent, readContent, wholeContent } from "./contents.ts";
import { type Entry, hasSameContent, isSame } from "./entry.ts";
import { withKeeper } from "./keeper.ts";
import { addTargets, newCall, type OpenCall, saveCall } from "./open-call.ts";
import type { Plan, Restoring } from "./plan.ts";
import { canWriteStore, restoring } from "./store.ts";
import { CannotKeep, keepTargets } from "./targets.ts";

export interface UndoOptions extends Pick<Origin, "session" | "owners"> {
  limit: number;
  /** Goes ahead although what is there now cannot be kept. */
  force: boolean;
  onProgress?(done: number, total: number): void;
}

const OWNER_ALL = 0o700;

/**
 * Carries out a plan, as a change of its own. All that it replaces is kept first, and each file is replaced whole. So
 * wherever it is cut short, the same undo again finishes it, and an undo of the part takes that back.
 */
export function carryOut(plan: Plan, options: UndoOptions): Change | null {
  if (!canWriteStore()) return carryOutInSandbox(plan, options);
  return restoring(() =>
    withKeeper(options.limit, true, (keeper) => {
      const locked = lockedFolders(plan.paths);
      const call = openUndo(plan, [...locked.keys()], options);
      try {
        apply(plan, locked, options.onProgress);
      } catch (error) {
        try {
          closeCall(keeper, call, "ended");
        } catch {
          // It stays open, and the next look at the changes records it.
        }
        throw stopped(error);
      }
      return closeCall(keeper, call, "ended", { isWholeUndo: !plan.isPartial });
    }),
  );
}

/** Nothing can be kept from here, so all that it replaces must be in the store. The call around it records what it did. */
function carryOutInSandbox(plan: Plan, { onProgress }: UndoOptions): null {
  const moved = new Set(plan.paths.map(({ movedTo }) => movedTo));
  const unkept = plan.paths.find(
    ({ path, before }) =>
      before && before.kind !== "folder" && !moved.has(path) && !(before.content && hasContent(before.content)),
  );
  if (unkept)
    throw new CdshError(
      `no copy of ${printable(toText(unkept.path))} can be kept from inside this sandbox, so nothing was undone.\nAsk the user to run it.`,
    );
  try {
    apply(plan, lockedFolders(plan.paths), onProgress);
  } catch (error) {
    throw stopped(error);
  }
  return null;
}

function stopped(error: unknown): CdshError {
  return new CdshError(
    `the undo stopped: ${errorMessage(error).replace(/\.$/, "")}.\nNothing is lost. Once that is mended, the same undo again will finish it.`,
  );
}

function openUndo(plan: Plan, folders: ByteString[], { session, owners, limit, force }: UndoOptions): OpenCall {
  const undoes = plan.changes.map(({ id }) => id);
  const { directory, checkout, repositories } = plan.changes[0] as Change;
  const call = {
    ...newCall({ session, owners, command: `undo ${undoes.join(" ")}`, directory }, processMark(process.pid)),
    ...{ checkout, repositories: [...repositories], undoes },
  };
  const moved = new Set(plan.paths.map(({ movedTo }) => movedTo));
  const paths = [...plan.paths.map(({ path }) => path), ...folders];
  const aims = paths.map((path) => ({ path, isDeep: false, isNeeded: !moved.has(path) }));
  try {
    addTargets(call, keepTargets(aims, { limit, mayLose: force }));
  } catch (error) {
    throw error instanceof CannotKeep
      ? new CdshError(`${error.message}\nNothing was undone. --force goes ahead without a copy.`)
      : error;
  }
  // The user may have looked at the plan for a long time.
  const kept = new Map(call.targets.map(({ path, entry }) => [path, entry]));
  const changed = plan.paths.find(({ path, before }) =>
    before !== null ? !isSame(before, kept.get(path) ?? null) : isNew(path, kept, plan),
  );
  if (changed) throw new CdshError(`${printable(toText(changed.path))} has just changed, so nothing was undone.`);
  saveCall(call);
  return call;
}

/** On a disk that ignores letter case, it may be another path of the plan. */
function isNew(path: ByteString, kept: Map<ByteString, Entry | null>, { paths }: Plan): boolean {
  const entry = kept.get(path);
  return !!entry && !paths.some(({ before }) => before?.identity === entry.identity);
}

/** The folders to be worked in that their owner may not write, with their modes. */
function lockedFolders(paths: Restoring[]): Map<ByteString, number> {
  const locked = new Map<ByteString, number>();
  for (const folder of new Set(paths.map(({ path }) => parentOf(path)))) {
    const stamp = withRealParent(folder) === folder ? stampOf(folder) : null;
    if (stamp && kindIn(stamp) === "folder" && (permissionsIn(stamp) & OWNER_ALL) !== OWNER_ALL)
      locked.set(folder, permissionsIn(stamp));
  }
  return locked;
}

function apply({ changes, paths }: Plan, locked: Map<ByteString, number>, onProgress: UndoOptions["onProgress"]): void {
  for (const { directory, args, unless } of changes.flatMap(({ steps }) => steps ?? []))
    if (!unless || askGit(directory, unless) === null) git(directory, args);
  // A staged version, for the git command that undo prints.
  for (const { root, content } of changes.flatMap(({ losses }) => losses))
    if (content && hasContent(content)) writeBlob(root, wholeContent(content));
  const fs = nodeFs();
  const moved = new Set(paths.map(({ movedTo }) => movedTo));
  const isFolder = (entry: Entry | null): boolean => entry?.kind === "folder";
  const inTheWay = paths.filter(
    ({ path, before, after }) => before && !moved.has(path) && (!after || isFolder(before) !== isFolder(after)),
  );
  const modes = new Map(locked);
  const written = new Map<string, ByteString>();
  let done = 0;
  try {
    for (const [folder, mode] of locked) fs.chmodSync(raw(folder), mode | OWNER_ALL);
    const occupied = inTheWay.toReversed().filter((each) => {
      if (!each.after) onProgress?.(++done, paths.length);
      return !remove(each, modes);
    });
    for (const each of paths) {
      if (each.after) put(each, each.after, modes, written);
      if (each.after) onProgress?.(++done, paths.length);
    }
    // These held what has now been moved back.
    for (const each of occupied) remove(each, modes);
  } finally {
    for (const folder of [...modes.keys()].sort().reverse()) fs.chmodSync(raw(folder), modes.get(folder) as number);
  }
}

/** False for a folder that is not empty. */
function remove({ path, before }: Restoring, modes: Map<ByteString, number>): boolean {
  try {
    if (before?.kind === "folder") nodeFs().rmdirSync(raw(path));
    else nodeFs().unlinkSync(raw(path));
  } catch (error) {
    if (errorCode(error) === "ENOTEMPTY") return false;
    if (errorCode(error) !== "ENOENT") throw error;
  }
  modes.delete(path);
  return true;
}

function put(
  { path, before, movedTo }: Restoring,
  goal: Entry,
  modes: Map<ByteString, number>,
  written: Map<string, ByteString>,
): void {
  const fs = nodeFs();
  // A running program may have put a link in the way since the plan was made.
  if (withRealParent(path) !== path) throw new CdshError(`${printable(toText(parentOf(path)))} has become a link`);
  if (movedTo) fs.renameSync(raw(movedTo), raw(path));
  if (goal.kind === "folder") {
    if (kindIn(stampOf(path)) !== "folder") {
      fs.mkdirSync(raw(path), OWNER_ALL);
      leaveToOwner(toText(path));
    }
    modes.set(path, goal.mode);
  } else if (!movedTo && !(before && hasSameContent(before, goal))) {
    // Names of one file become so again.
    const file = `${goal.identity} ${goal.mode} ${goal.content}`;
    if (before && isSharedFile(path, before, goal)) rewrite(path, goal);
    else replace(path, goal, written.get(file));
    if (goal.kind === "file") written.set(file, path);
  } else if (kindIn(stampOf(path)) === "file") fs.chmodSync(raw(path), goal.mode);
}

/** The call wrote through one of several names of a file, so the others hold the same damage. */
function isSharedFile(path: ByteString, now: Entry, goal: Entry): boolean {
  const inode = ({ kind, identity }: Entry): string | false => kind === "file" && (identity.split(":")[0] as string);
  return inode(now) !== false && inode(now) === inode(goal) && nodeFs().lstatSync(raw(path)).nlink > 1;
}

function rewrite(path: ByteString, goal: Entry): void {
  const { O_WRONLY, O_TRUNC, O_NOFOLLOW } = nodeFs().constants;
  // A damaged copy must show before anything is lost.
  readContent(goal.content ?? "", () => {});
  nodeFs().chmodSync(raw(path), goal.mode | 0o200);
  fill(nodeFs().openSync(raw(path), O_WRONLY | O_TRUNC | O_NOFOLLOW), goal);
}

function replace(path: ByteString, goal: Entry, otherName: ByteString | undefined): void {
  const fs = nodeFs();
  const temporary = raw(unfinishedFile(parentOf(path)));
  try {
    fs.rmSync(temporary, { force: true });
    if (goal.kind === "link") fs.symlinkSync(wholeContent(goal.content ?? ""), temporary);
    else if (!otherName || !tryToLink(otherName, temporary)) fill(fs.openSync(temporary, "wx", 0o600), goal);
    leaveToOwner(temporary.toString(), toText(path));
    fs.renameSync(temporary, raw(path));
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    const cause = errorMessage(error).replace(/ \(.*\)$/s, "");
    throw new CdshError(`${printable(toText(path))} could not be restored: ${cause}`);
  }
}

function tryToLink(existing: ByteString, name: Buffer): boolean {
  try {
    nodeFs().linkSync(raw(existing), name);
    return true;
  } catch {
    return false;
  }
}

function fill(descriptor: number, { content = "", mode }: Entry): void {
  const fs = nodeFs();
  try {
    readContent(content, (bytes) => fs.writeFileSync(descriptor, bytes));
    fs.fchmodSync(descriptor, mode);
  } finally {
    fs.closeSync(descriptor);
  }
}
