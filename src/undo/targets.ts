import { findCheckout, findTrustedCheckout, isLinked } from "../checkout/checkout.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { stateDirectory } from "../session/locations.ts";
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
  /** The call takes only some of what is there, and does not say which. */
  isVague?: boolean;
}

const SYSTEM = ["/dev", "/proc", "/sys"];

/** The targets of a command's effects. Temporary files are left out, unless they lie in `workspace`. */
export function targetsOf(effects: Effect[], workspace: string): Target[] {
  const namingEffects = effectsOfKind(effects, "write", "delete", "delete-within");
  const removals = effectsOfKind(namingEffects, "delete").filter(({ movedTo }) => movedTo === undefined);
  const isDisposable = disposableTest(workspace);
  const isLost = (to: string): boolean =>
    isDisposable(to) || removals.some(({ path }) => isWithin(to, path) || isWithin(path, to));
  const targetsFor = (effect: (typeof namingEffects)[number]): Target[] => {
    const own = withRealParent(effect.bytes);
    if (effect.kind === "write") return targetsOfWrite(own, effect.how);
    // A path that ends in a slash leads through a link.
    if (effect.kind === "delete-within") return [{ path: writtenPath(own), isNeeded: true, isVague: true }];
    const isNeeded = effect.movedTo === undefined || isLost(effect.movedTo);
    return [own, ...entryOfWorktree(effect)].map((path) => ({ path, isNeeded }));
  };
  const ifUnsetTargets = effectsOfKind(effects, "delete-unsettled").flatMap(({ ifUnset }) =>
    ifUnset === null ? [] : { path: withRealParent(toBytes(ifUnset)), isNeeded: true, isVague: true },
  );
  // What cdsh cannot reach, the command cannot either.
  const targets = namingEffects.flatMap((effect) =>
    isIn(effect.path, SYSTEM) ? [] : (attempt(() => targetsFor(effect)) ?? []),
  );
  return [...targets, ...ifUnsetTargets].filter(({ path }) => !isDisposable(toText(path)));
}

/** Git deletes its own record of a worktree too, without which the files would come back as no checkout. */
function entryOfWorktree({ program, path }: Effect & { kind: "delete" }): ByteString[] {
  const checkout = program === "git worktree remove" ? findTrustedCheckout(path) : null;
  return checkout?.root === path && isLinked(checkout) ? [toBytes(checkout.gitDirectory)] : [];
}

function targetsOfWrite(own: ByteString, how: (Effect & { kind: "write" })["how"]): Target[] {
  return [...new Set([writtenPath(own), own])].flatMap((path): Target[] => {
    const kind = kindIn(stampOf(path));
    if (kind === null) return [{ path: outermostMissing(path), isNeeded: false }];
    if (how === "make" || (how === "replace" && path !== own && kind === "folder")) return [];
    const destroys = how === "overwrite" || (how === "replace" && path === own);
    return [{ path, isNeeded: destroys && kind !== "folder" }];
  });
}

function outermostMissing(path: ByteString): ByteString {
  return path !== "/" && stampOf(parentOf(path)) === null ? outermostMissing(parentOf(path)) : path;
}

function isIn(path: string, folders: string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/**
 * Returns a test for paths that need no copy: devices, cdsh's own state, and temporary files that belong to no project.
 */
function disposableTest(workspace: string): (path: string) => boolean {
  return (path) => {
    if (isWithin(path, workspace) && !isWithin(path, stateDirectory())) return false;
    if (isIn(path, [...SYSTEM, realPathOrGiven(stateDirectory())])) return true;
    if (!isIn(path, temporaryFolders()) || isWithin(path, realPathOrGiven(homeDirectory()))) return false;
    return !isWithin(workspace, path) && findCheckout(path) === null;
  };
}
