import { basename, dirname, resolve } from "node:path";
import { checkoutsAround } from "../checkout/checkout.ts";
import type { Command } from "../script/command.ts";
import { isAimedByExpansion } from "../script/directory-commands.ts";
import { type Effect, effectsOfKind, type FileAction } from "../script/effects.ts";
import type { Guard } from "../session/store/guard-record.ts";
import { CdshError } from "../system/errors.ts";
import { isDirectory, stat } from "../system/files.ts";
import { isLinux } from "../system/libc.ts";
import { isWithin } from "../system/paths.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { closedCheckout, existingParent, type FenceBounds, foldersAboveClosed } from "./fence.ts";

// Refuses the writes to other checkouts that a command's text shows. These checks need no help from the kernel.

export function nameOfGuard({ isFence }: Guard): string {
  return isFence ? "fence" : "guard";
}

/** The sentence that gives, for a path in another checkout, the same path in the session's worktree. */
export function suggestOwnPath({ worktree }: Guard, checkout: string, path: string): string {
  return `That is another checkout. In this session's worktree it is ${printable(worktree + path.slice(checkout.length))}`;
}

export function refuseWritesToOthers(fence: Guard, bounds: FenceBounds, effects: Effect[]): void {
  for (const effect of effectsOfKind(effects, "write", "delete")) {
    if (effect.kind === "write" && effect.how === "make" && isDirectory(effect.path)) continue;
    const path = affectedPath(effect);
    const checkout = closedCheckout(bounds, path);
    const removedCheckout = effect.kind === "delete" && bounds.closed.find((root) => isWithin(root, path));
    if (removedCheckout)
      throw new CdshError(
        `the fence does not allow removing another checkout, ${printable(removedCheckout)}.\n${suggestCd(bounds.closed[0] ?? "/")}`,
      );
    if (checkout)
      throw new CdshError(
        `the fence does not allow writing ${printable(path)}.\n${suggestOwnPath(fence, checkout, path)}`,
      );
  }
}

function suggestCd(checkout: string): string {
  return `If that is meant, first run \`cd ${suggestedWord(checkout)}\` on its own.`;
}

/** The real path that an action changes. Removing or replacing a link leaves the link's target alone. */
function affectedPath(action: FileAction): string {
  const { path } = action;
  const actsOnLinkItself = action.kind === "delete" || action.how === "replace";
  return actsOnLinkItself ? resolve(resolveLinks(dirname(path)), basename(path)) : resolveLinks(path);
}

/** The first folder above a closed checkout in which the text makes or removes an entry. */
export function restrictedParent(bounds: FenceBounds, effects: Effect[]): string | undefined {
  const actions = effectsOfKind(effects, "write", "delete");
  if (!isLinux || actions.length === 0) return undefined;
  const above = foldersAboveClosed(bounds);
  return actions
    .filter((each) => each.kind === "delete" || each.how === "replace" || stat(each.path) === null)
    .map((each) => existingParent(affectedPath(each)))
    .find((folder) => above.includes(folder));
}

/** Refuses git in another checkout. The kernel cannot, as every HEAD and index lies in the shared git directory. */
export function refuseGitInOthers(guard: Guard, command: Command | null, effects: Effect[]): void {
  const { worktree, otherCheckouts, isFence } = guard;
  if (worktree === null) return;
  for (const { program, checkouts } of effectsOfKind(effects, "change-checkout")) {
    const cause = `the ${nameOfGuard(guard)} does not allow \`${printable(program)}\``;
    if (checkouts.length === 0 && command && isAimedByExpansion(command))
      throw new CdshError(`${cause} in a directory that the command's text does not show.\nWrite its path out.`);
    // A submodule belongs to the checkout around it.
    const ownerOf = (checkout: string): string | undefined =>
      [checkout, ...checkoutsAround(checkout).map(({ root }) => root)].find(
        (root) => root === worktree || otherCheckouts.includes(root),
      );
    const other = checkouts.map(ownerOf).find((root) => root !== undefined && root !== worktree);
    if (other === undefined) continue;
    throw new CdshError(
      `${cause} in another checkout, ${printable(other)}.\nThis session's worktree is ${printable(worktree)}.` +
        (isFence ? ` ${suggestCd(other)}` : ""),
    );
  }
}
