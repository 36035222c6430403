import { basename, dirname, resolve } from "node:path";
import { checkoutsAround } from "../checkout/checkout.ts";
import type { Command } from "../script/command.ts";
import { isAimedByExpansion } from "../script/directory-commands.ts";
import { type Effect, effectsOfKind, type FileAction } from "../script/effects.ts";
import type { Guard } from "../session/guard-record.ts";
import { CdshError } from "../system/errors.ts";
import { isDirectory, stat } from "../system/files.ts";
import { landingPath } from "../system/landing.ts";
import { isLinux } from "../system/libc.ts";
import { isWithin } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { closedCheckout, type FenceLines, foldersAbove, holderOf } from "./fence.ts";

// What a command's text shows of the other checkouts. This holds on any kernel.

export function nameOfGuard({ isFence }: Guard): string {
  return isFence ? "fence" : "guard";
}

/** For a path in another checkout. */
export function matchingPath({ worktree }: Guard, checkout: string, path: string): string {
  return `That is another checkout. In this session's worktree it is ${printable(worktree + path.slice(checkout.length))}`;
}

export function refuseStrayWrites(fence: Guard, lines: FenceLines, effects: Effect[]): void {
  for (const effect of effectsOfKind(effects, "write", "delete")) {
    if (effect.kind === "write" && effect.how === "make" && isDirectory(effect.path)) continue;
    const path = reachedBy(effect);
    const checkout = closedCheckout(lines, path);
    const held = effect.kind === "delete" && lines.closed.find((root) => isWithin(root, path));
    if (held)
      throw new CdshError(`the fence does not allow removing another checkout, ${printable(held)}.\n${wayOut(lines)}`);
    if (checkout)
      throw new CdshError(
        `the fence does not allow writing ${printable(path)}.\n${matchingPath(fence, checkout, path)}`,
      );
  }
}

function wayOut({ closed: [main = "/"] }: FenceLines): string {
  return `If that is meant, first run \`cd ${suggestedWord(main)}\` on its own.`;
}

/** Removing or replacing a link leaves what it leads to alone. */
function reachedBy(action: FileAction): string {
  const { path } = action;
  const isOfEntry = action.kind === "delete" || action.how === "replace";
  return isOfEntry ? resolve(landingPath(dirname(path)), basename(path)) : landingPath(path);
}

/** The first folder above a closed checkout in which the text makes or removes an entry. */
export function crampedFolder(lines: FenceLines, effects: Effect[]): string | undefined {
  const actions = isLinux ? effectsOfKind(effects, "write", "delete") : [];
  const above = actions.length > 0 ? foldersAbove(lines) : [];
  return actions
    .filter((each) => each.kind === "delete" || each.how === "replace" || stat(each.path) === null)
    .map((each) => holderOf(reachedBy(each)))
    .find((folder) => above.includes(folder));
}

/** The kernel cannot stop this: every checkout's HEAD and index lie in the git directory that they share. */
export function refuseStrayGit(guard: Guard, command: Command | null, effects: Effect[]): void {
  const { worktree, otherCheckouts, isFence } = guard;
  if (worktree === null) return;
  for (const { program, checkouts } of effectsOfKind(effects, "change-checkout")) {
    const cause = `the ${nameOfGuard(guard)} does not allow \`${printable(program)}\``;
    if (checkouts.length === 0 && command && isAimedByExpansion(command))
      throw new CdshError(`${cause} in a directory that the command's text does not show.\nWrite its path out.`);
    // A submodule belongs to the checkout around it.
    const other = checkouts
      .map((root) => [root, ...checkoutsAround(root).map((each) => each.root)])
      .map((roots) => roots.find((root) => root === worktree || otherCheckouts.includes(root)))
      .find((root) => root !== undefined && root !== worktree);
    if (other === undefined) continue;
    throw new CdshError(
      `${cause} in another checkout, ${printable(other)}.\nThis session's worktree is ${printable(worktree)}.` +
        (isFence ? ` ${wayOut({ closed: [other], write: [] })}` : ""),
    );
  }
}
