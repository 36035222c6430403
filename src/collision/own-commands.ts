import { resolve } from "node:path";
import { type Checkout, findTrustedCheckout, isLinked } from "../checkout/checkout.ts";
import { withRequestAsBranch } from "../checkout/pull-requests.ts";
import { branchOf, linkedWorktrees } from "../checkout/repository.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { isRelated } from "../session/activity/presence.ts";
import { sessionPosition } from "../session/directory.ts";
import { realPath } from "../system/native-files.ts";
import { printable, quotedCommand } from "../system/text.ts";
import { allChanges, bringUpToDate, newestUndoable } from "../undo/history.ts";
import { hasCreated } from "../undo/own-checkouts.ts";
import { isVisibleTo } from "../undo/show/agent-access.ts";
import { authorOf, shownCommand } from "../undo/show/wording.ts";
import type { CheckedCall, Collision } from "./collision.ts";

// An agent's `cdsh undo`, `cdsh worktree land` or `cdsh worktree remove` of work that is not its session's.

type OwnCommand = Effect & { kind: "cdsh" };

export async function foreignWork(call: CheckedCall): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const effect of effectsOfKind(call.effects, "cdsh")) {
    if (effect.action === "land" || effect.action === "remove-worktree")
      collisions.push(...foreignWorktrees(call, effect));
    if (effect.action === "undo") collisions.push(...(await foreignUndo(call, effect)));
  }
  return collisions;
}

/**
 * Landing or removing a worktree that the session neither is in nor has made. `--merged` is harmless, since it takes
 * only clean worktrees that nobody uses.
 */
function foreignWorktrees({ record, config, directory }: CheckedCall, effect: OwnCommand): Collision[] {
  const workdir = effect.directory ?? directory;
  const [checkout, sessionCheckout] = [workdir, sessionPosition(record, config).directory].map(findTrustedCheckout);
  if (!checkout || effect.flags.includes("--merged")) return [];
  const isNamed = (worktree: Checkout): boolean =>
    effect.operands.some(
      (name) =>
        name === null ||
        withRequestAsBranch(name) === branchOf(worktree) ||
        realPath(resolve(workdir, name)) === worktree.root,
    );
  const worktrees =
    effect.operands.length > 0
      ? linkedWorktrees(checkout.commonDirectory).filter(isNamed)
      : [checkout].filter(isLinked);
  const verb = effect.action === "land" ? "land" : "remove";
  return worktrees
    .filter(({ root }) => root !== sessionCheckout?.root && !hasCreated(record, root))
    .map(({ root }) => ({
      message: `this would ${verb} ${printable(root)}, a worktree that this session did not make. Leave it, or ask the user.`,
      harmKeys: [`${verb}\0${root}`],
    }));
}

async function foreignUndo(
  { record, config, directory }: CheckedCall,
  { operands: [id], session }: OwnCommand,
): Promise<Collision[]> {
  // A null id is one that only the running shell knows. With neither id nor session, undo takes this session's change.
  if (id === null || (id === undefined && !session)) return [];
  const scope = { session: session ?? record.id };
  await bringUpToDate(scope, [directory], config.undoLimit);
  const all = allChanges();
  const change =
    id === undefined ? newestUndoable(all, scope, directory, null) : all.find((each) => each.id === Number(id));
  const authors = change?.call?.session ? [change.call.session, ...change.call.owners] : [];
  if (change === undefined || authors.some((each) => each === record.id || isRelated(record, each))) return [];
  // `cdsh undo` itself refuses another project's change, without showing it.
  if (!isVisibleTo({ id: record.id, record }, change)) return [];
  const message = `change ${change.id} (${quotedCommand(shownCommand(change))}) was made by ${authorOf(change)}, and not by this session. \`cdsh changes\` lists this session's.`;
  return [{ message, harmKeys: [`undo\0${change.id}`] }];
}
