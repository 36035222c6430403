import { checkoutsOf, sharedGitDirectory } from "../git/layout.ts";
import { findCheckout } from "../session/checkout.ts";
import type { Guard } from "../session/guard-record.ts";
import { stateDirectory } from "../session/locations.ts";
import { FORMAT_VERSION } from "../session/record.ts";
import { CdshError } from "../system/errors.ts";
import { isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { landingPath } from "./check.ts";

export interface GuardRequest {
  /** Absolute paths. */
  write: string[];
  read: string[] | null;
  /** A directory inside the checkout to fence. */
  worktreeOf: string | null;
}

/** Fixes a request as real paths, or says why the kernel could not enforce it. */
export function buildGuard(request: GuardRequest): Guard {
  const fence = request.worktreeOf === null ? null : fenceAround(request.worktreeOf);
  const write = [...new Set([...(fence ? [fence.worktree] : []), ...request.write.map(landingPath)])];
  const otherCheckouts = fence?.otherCheckouts ?? [];
  for (const root of write) checkWritableRoot(root, otherCheckouts);
  const read = request.read && [...new Set(request.read.map(landingPath))];
  const gitDirectories = (roots: string[]): string[] => roots.flatMap((root) => sharedGitDirectory(root) ?? []);
  return {
    version: FORMAT_VERSION,
    write,
    read,
    // The whole shared directory: a rebase makes `packed-refs.lock` at its top, and Landlock cannot grant less.
    gitWrite: gitDirectories(write),
    gitRead: gitDirectories(read ?? []),
    worktree: fence?.worktree ?? null,
    otherCheckouts,
  };
}

/** The guard after a relocation, which says with `swap` what becomes of a root. Throws if that cannot be enforced. */
export function rerootedGuard(guard: Guard, swap: (root: string) => string): Guard {
  if ([...guard.write, ...(guard.read ?? [])].every((root) => swap(root) === root)) return guard;
  // A kept root is not resolved again: from inside, it could have been swapped for a link since.
  const stillReal = (root: string): boolean => landingPath(root) === root;
  const worktree = guard.worktree && swap(guard.worktree);
  return buildGuard({
    write: guard.write.map(swap).filter(stillReal),
    read: guard.read?.map(swap).filter(stillReal) ?? null,
    worktreeOf: worktree && sharedGitDirectory(worktree) ? worktree : null,
  });
}

function fenceAround(directory: string): { worktree: string; otherCheckouts: string[] } {
  const worktree = findCheckout(directory)?.root;
  const common = worktree === undefined ? null : sharedGitDirectory(worktree);
  if (worktree === undefined || common === null) {
    throw new CdshError(
      `${printable(directory)} is not in a git worktree.\nRun \`cdsh cd WORKTREE\` first, or use --write.`,
    );
  }
  return { worktree, otherCheckouts: checkoutsOf(common).filter((root) => root !== worktree) };
}

function checkWritableRoot(root: string, otherCheckouts: string[]): void {
  const state = landingPath(stateDirectory());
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
        "Move that checkout out with `git worktree move`, or fence it instead.",
    );
  }
}
