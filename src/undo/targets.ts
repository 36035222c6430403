import { findCheckout, findTrustedCheckout, isLinked } from "../checkout/checkout.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { stateDirectory } from "../session/store/locations.ts";
import { parentOf, withRealParent, writtenPath } from "../system/byte-paths.ts";
import { attempt } from "../system/errors.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { homeDirectory, isWithin, temporaryFolders } from "../system/paths.ts";
import { kindIn, stampOf } from "../system/stamps.ts";
import { type ByteString, toBytes, toText } from "../system/text.ts";

// The paths that a command's text names as things to write or delete.

/** A path that a call names, with all below it. */
export interface Target {
  /** A real path, except that its last name may be a link. */
  path: ByteString;
  /** The call destroys what is there, so it may not run without a copy. */
  isNeeded: boolean;
  /** The call deletes only some of what is there, and does not say which. */
  isVague?: boolean;
}

const SYSTEM_FOLDERS = ["/dev", "/proc", "/sys"];

/** The targets of a command's effects. Temporary files are left out, unless they lie in `workspace`. */
export function targetsOf(effects: Effect[], workspace: string): Target[] {
  const namingEffects = effectsOfKind(effects, "write", "delete", "delete-within");
  const removals = effectsOfKind(namingEffects, "delete").filter(({ movedTo }) => movedTo === undefined);
  const isDisposable = disposableTest(workspace);
  const isLostAfterMove = (to: string): boolean =>
    isDisposable(to) || removals.some(({ path }) => isWithin(to, path) || isWithin(path, to));
  const targetsFor = (effect: (typeof namingEffects)[number]): Target[] => {
    const namedPath = withRealParent(effect.bytes);
    if (effect.kind === "write") return targetsOfWrite(namedPath, effect.how);
    // A path that ends in a slash leads through a link.
    if (effect.kind === "delete-within") return [{ path: writtenPath(namedPath), isNeeded: true, isVague: true }];
    const isNeeded = effect.movedTo === undefined || isLostAfterMove(effect.movedTo);
    return [namedPath, ...worktreeGitDirectory(effect)].map((path) => ({ path, isNeeded }));
  };
  // What a command such as `rm -r $DIR/x` would delete if its variable were empty.
  const ifUnsetTargets = effectsOfKind(effects, "delete-unsettled").flatMap(({ ifUnset }) =>
    ifUnset === null ? [] : { path: withRealParent(toBytes(ifUnset)), isNeeded: true, isVague: true },
  );
  // A path that fails to resolve is dropped, since the command cannot reach it either.
  const targets = namingEffects.flatMap((effect) =>
    isWithinAny(effect.path, SYSTEM_FOLDERS) ? [] : (attempt(() => targetsFor(effect)) ?? []),
  );
  return [...targets, ...ifUnsetTargets].filter(({ path }) => !isDisposable(toText(path)));
}

/** The folder that `git worktree remove` also deletes in the repository. Without it, restored files are no checkout. */
function worktreeGitDirectory({ program, path }: Effect & { kind: "delete" }): ByteString[] {
  const checkout = program === "git worktree remove" ? findTrustedCheckout(path) : null;
  return checkout?.root === path && isLinked(checkout) ? [toBytes(checkout.gitDirectory)] : [];
}

/** The targets of a write to `namedPath`: that path and, if it is a link, the one that it leads to. */
function targetsOfWrite(namedPath: ByteString, how: (Effect & { kind: "write" })["how"]): Target[] {
  return [...new Set([writtenPath(namedPath), namedPath])].flatMap((path): Target[] => {
    const kind = kindIn(stampOf(path));
    if (kind === null) return [{ path: outermostMissing(path), isNeeded: false }];
    if (how === "make" || (how === "replace" && path !== namedPath && kind === "folder")) return [];
    const destroys = how === "overwrite" || (how === "replace" && path === namedPath);
    return [{ path, isNeeded: destroys && kind !== "folder" }];
  });
}

function outermostMissing(path: ByteString): ByteString {
  return path !== "/" && stampOf(parentOf(path)) === null ? outermostMissing(parentOf(path)) : path;
}

function isWithinAny(path: string, folders: string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/**
 * Returns a test for paths that need no copy: devices, cdsh's own state, and temporary files that belong to no project.
 */
function disposableTest(workspace: string): (path: string) => boolean {
  return (path) => {
    if (isWithin(path, workspace) && !isWithin(path, stateDirectory())) return false;
    if (isWithinAny(path, [...SYSTEM_FOLDERS, realPathOrGiven(stateDirectory())])) return true;
    if (!isWithinAny(path, temporaryFolders()) || isWithin(path, realPathOrGiven(homeDirectory()))) return false;
    return !isWithin(workspace, path) && findCheckout(path) === null;
  };
}
