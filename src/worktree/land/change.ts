import { HEADS } from "../../checkout/bases.ts";
import { mainCheckout } from "../../checkout/checkout.ts";
import { errorCode } from "../../system/errors.ts";
import { suggestedWord } from "../../system/text.ts";
import { NotSaved } from "../../undo/open-call.ts";
import { recordOwnCommand } from "../../undo/own-command.ts";
import type { WorktreeCaller } from "../caller.ts";
import type { Landing } from "./plan.ts";

/**
 * Starts recording the landing for `changes` and `undo`, and returns the function that ends the record. Returns null if
 * undo is off or cdsh's state cannot be written: git has all that a landing replaces, so it goes ahead.
 */
export async function beginLandingChange(
  { checkout, branch, into, from, onto, target }: Landing,
  result: string,
  { session, config }: WorktreeCaller,
): Promise<(() => Promise<unknown>) | null> {
  if (!config.undo) return null;
  const root = target?.root ?? mainCheckout(checkout.commonDirectory) ?? checkout.root;
  // This makes the landing a change even if no file changes. `reversalOfLanding` gives the commands that are shown.
  const moveBack = { root, args: ["update-ref", HEADS + into, from, result] };
  const recorded = recordOwnCommand({
    session,
    command: `cdsh worktree land ${suggestedWord(branch)} --into ${suggestedWord(into)}`,
    directory: root,
    checkouts: [root],
    losses: [moveBack],
    landing: { into, from, onto, result },
    limit: config.undoLimit,
    mayLose: true,
  });
  return await recorded.catch((error) =>
    error instanceof NotSaved || errorCode(error) ? null : Promise.reject(error),
  );
}
