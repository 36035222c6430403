import type { Checkout } from "../checkout/checkout.ts";
import { branchOf } from "../checkout/repository.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { printable } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { WORKTREE_ADVICE } from "./others.ts";
import { isOwnMove, refMovesIn } from "./ref-moves.ts";
import { ensureSeenBranch } from "./seen-branch.ts";

/** A commit or the like on a branch that the session neither saw last nor has switched to since. */
export async function changedBranch(call: CheckedCall, checkout: Checkout, effects: Effect[]): Promise<Collision[]> {
  // A command that switches first has chosen its branch.
  const [first] = effectsOfKind(effects, "write-history", "switch");
  if (first?.kind !== "write-history") return [];
  const seen = ensureSeenBranch(call.record, checkout);
  const branch = branchOf(checkout) ?? "";
  const ownSwitches = (await refMovesIn(call, checkout)).filter(
    (move) => move.ref === "HEAD" && move.at >= seen.at && isOwnMove(call, move),
  );
  const lastOwnTarget = ownSwitches.at(-1)?.to;
  const expected = lastOwnTarget ? (/^refs\/heads\/(.*)/s.exec(lastOwnTarget)?.[1] ?? "") : seen.branch;
  // With undo off there is no timeline, and only the session's last command shows that it may have switched.
  if (expected === branch || (!call.config.undo && seen.maySwitch)) return [];
  const shown = (name: string): string => (name === "" ? "a detached HEAD" : printable(name));
  const message =
    `the branch in ${printable(checkout.root)} has changed from ${shown(expected)} to ${shown(branch)}, and not by this session, ` +
    `so \`${first.program}\` would write to ${shown(branch)}. Check \`git status\` first. ${WORKTREE_ADVICE}`;
  return [{ message, harmKeys: [`${checkout.root}\0${expected}\0${branch}`] }];
}
