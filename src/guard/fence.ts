import { dirname } from "node:path";
import { type Checkout, checkoutsAround, isLinked } from "../checkout/checkout.ts";
import { checkoutsOf } from "../checkout/repository.ts";
import type { Config } from "../session/config.ts";
import { sessionPosition, whyBroken } from "../session/directory.ts";
import { type Guard, readGuard } from "../session/store/guard-record.ts";
import { FORMAT_VERSION } from "../session/store/record.ts";
import type { Session } from "../session/types.ts";
import { stat } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { writableParts } from "./build.ts";

// The fence stops a session in a linked worktree from writing the repository's other checkouts. Those are
// called closed. Unlike a guard, which lists what is allowed, the fence leaves everything else writable.

/** The linked worktree that the session is fenced in, if any. A guard takes the fence's place. */
export function fencedWorktree(session: Session, config: Config): string | null {
  return worktreesAround(session, config)[0]?.root ?? null;
}

/** The session's guard, or else its fence. */
export function guardInForce(session: Session, config: Config): Guard | null {
  return fenceOf(session, config) ?? readGuard(session.id);
}

/** The fence as a guard: `otherCheckouts` are closed, and the other lists name what stays writable inside those. */
export function fenceOf(session: Session, config: Config): Guard | null {
  const worktrees = worktreesAround(session, config);
  const write = worktrees.map(({ root }) => root);
  if (write[0] === undefined) return null;
  const repositories = [...new Set(worktrees.map(({ commonDirectory }) => commonDirectory))];
  // A repository made with `--separate-git-dir` does not list its main checkout.
  const unlisted = checkoutsAround(session.record.workspace)
    .filter(({ commonDirectory }) => repositories.includes(commonDirectory))
    .map(({ root }) => root);
  const allCheckouts = new Set([...repositories.flatMap(checkoutsOf), ...unlisted]);
  return {
    version: FORMAT_VERSION,
    write,
    read: null,
    gitWrite: repositories.flatMap(writableParts),
    gitRead: [],
    worktree: write[0],
    otherCheckouts: [...allCheckouts].filter((root) => !write.includes(root)),
    spare: (session.record.adapter.notes ?? []).map(resolveLinks),
    isFence: true,
  };
}

/**
 * The linked worktrees that fence the session in: innermost first, one for each repository. A session in a submodule or
 * a nested repository is fenced in the worktree around that.
 */
function worktreesAround({ id, record }: Session, config: Config): Checkout[] {
  if (!config.fence || whyBroken(record, config) !== null) return [];
  const linked = checkoutsAround(sessionPosition(record, config).directory)
    .filter((each, at, all) => all.findIndex(({ commonDirectory }) => commonDirectory === each.commonDirectory) === at)
    .filter(isLinked);
  return linked.length > 0 && readGuard(id) === null ? linked : [];
}

/** Which paths a fence closes, and which it leaves open inside those. */
export interface FenceBounds {
  closed: string[];
  write: string[];
}

/** The closed checkout that a real path belongs to. The innermost folder decides, since one may lie inside another. */
export function closedCheckout({ closed, write }: FenceBounds, path: string): string | null {
  const [innermost] = [...closed, ...write].filter((root) => isWithin(path, root)).sort((a, b) => b.length - a.length);
  return innermost !== undefined && closed.includes(innermost) ? innermost : null;
}

/**
 * The folders above the closed checkouts. Landlock's rights reach all that lies below a folder, so these get none, and
 * each of their other entries gets its own. Nothing can then be made or removed directly in them.
 */
export function foldersAboveClosed({ closed, write }: FenceBounds): string[] {
  const above = new Set<string>();
  for (const root of closed.filter((each) => !write.some((open) => isWithin(each, open))))
    for (let folder = root; folder !== "/"; folder = dirname(folder)) above.add(dirname(folder));
  return [...above].filter((folder) => !closed.some((root) => isWithin(folder, root)));
}

/** The folder that gains or loses an entry when a real path is made, or else removed. */
export function existingParent(path: string): string {
  const parent = dirname(path);
  return parent === path || stat(parent) !== null ? parent : existingParent(parent);
}
