import { findTrustedCheckout, trustedCheckoutAt } from "../checkout/checkout.ts";
import { checkoutsOf, foldersForWorktrees } from "../checkout/repository.ts";
import type { Guard } from "../session/store/guard-record.ts";
import { stateDirectory } from "../session/store/locations.ts";
import { FORMAT_VERSION } from "../session/store/record.ts";
import { CdshError } from "../system/errors.ts";
import { namesIn } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { printable } from "../system/text.ts";

// Makes a guard from the paths that the user names.

export interface GuardRequest {
  /** Absolute paths. */
  write: string[];
  read: string[] | null;
  /** For `--worktree`: a directory inside that checkout. */
  worktreeOf: string | null;
  spare?: string[];
}

/** Resolves a request's paths to real ones. Throws if the kernel could not enforce the guard. */
export function buildGuard(request: GuardRequest): Guard {
  const own = request.worktreeOf === null ? null : checkoutsFrom(request.worktreeOf);
  const write = [...new Set([...(own ? [own.worktree] : []), ...request.write.map(resolveLinks)])];
  const otherCheckouts = own?.otherCheckouts ?? [];
  for (const root of write) checkWritableRoot(root, otherCheckouts);
  const read = request.read && [...new Set(request.read.map(resolveLinks))];
  const gitDirectories = (roots: string[]): string[] =>
    roots.flatMap((root) => {
      const checkout = trustedCheckoutAt(root);
      // A `.git` file that the repository does not point back to is trusted only in the checkout of `--worktree`.
      return checkout && (checkout.pointsBack === "yes" || root === own?.worktree) ? checkout.commonDirectory : [];
    });
  return {
    version: FORMAT_VERSION,
    write,
    read,
    gitWrite: gitDirectories(write).flatMap(writableParts),
    gitRead: read ? gitDirectories([...write, ...read]) : [],
    worktree: own?.worktree ?? null,
    otherCheckouts,
    ...(request.spare && { spare: request.spare.map(resolveLinks) }),
  };
}

/**
 * Returns what must be writable in git's common directory. That is usually all of it: a rebase makes `packed-refs.lock`
 * at its top, and Landlock cannot grant less. If a bare repository holds its worktrees, it is only git's own folders.
 */
export function writableParts(common: string): string[] {
  const checkoutsInside = checkoutsOf(common).filter((root) => isWithin(root, common));
  if (checkoutsInside.length === 0) return [common];
  const folders = foldersForWorktrees(common);
  const worktrees = namesIn(`${common}/worktrees`).map((name) => `${common}/worktrees/${name}`);
  return [...folders, ...worktrees].filter((folder) => !checkoutsInside.some((root) => isWithin(root, folder)));
}

/** The guard after a relocation. `swap` maps each root to its new path. Throws if the result cannot be enforced. */
export function rerootedGuard(guard: Guard, swap: (root: string) => string): Guard {
  if ([...guard.write, ...(guard.read ?? [])].every((root) => swap(root) === root)) return guard;
  // A root that stays is not resolved again: from inside the guard, it could have been swapped for a link since.
  const stillReal = (root: string): boolean => resolveLinks(root) === root;
  const worktree = guard.worktree && swap(guard.worktree);
  return buildGuard({
    write: guard.write.map(swap).filter(stillReal),
    read: guard.read?.map(swap).filter(stillReal) ?? null,
    worktreeOf: worktree && trustedCheckoutAt(worktree) ? worktree : null,
    spare: guard.spare?.filter(stillReal),
  });
}

function checkoutsFrom(directory: string): { worktree: string; otherCheckouts: string[] } {
  const checkout = findTrustedCheckout(directory);
  if (checkout === null) {
    throw new CdshError(
      `${printable(directory)} is not in a git worktree.\nRun \`cdsh cd WORKTREE\` first, or use --write.`,
    );
  }
  const { root: worktree, commonDirectory } = checkout;
  return { worktree, otherCheckouts: checkoutsOf(commonDirectory).filter((root) => root !== worktree) };
}

function checkWritableRoot(root: string, otherCheckouts: string[]): void {
  const state = resolveLinks(stateDirectory());
  if (isWithin(state, root) || isWithin(root, state)) {
    throw new CdshError(
      `${printable(root)} cannot be writable: it overlaps cdsh's state, ${printable(state)}, and so the guard itself.\n` +
        "Name narrower directories, or set CDSH_HOME elsewhere.",
    );
  }
  const held = otherCheckouts.find((checkout) => isWithin(checkout, root));
  if (held) {
    throw new CdshError(
      `${printable(root)} holds another checkout, ${printable(held)}, and a guard cannot leave out part of a writable directory.\n` +
        "Move that checkout out with `git worktree move`, or guard the session in it instead.",
    );
  }
}
