import { HEADS } from "../../checkout/bases.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import { checkoutOfBranch } from "../../checkout/entries.ts";
import { askGit } from "../../checkout/git.ts";
import { tipOf } from "../../checkout/refs.ts";
import type { Change } from "../timeline/changes.ts";
import type { GitLoss } from "../timeline/record.ts";

/**
 * The git commands that revert a landing whose target has later commits, since moving the target back would drop those.
 * Null for any other change.
 */
export function revertOfLanding({ call }: Change): GitLoss[] | null {
  const repository = call?.landing && findCheckout(call.directory);
  if (!call?.landing || !repository) return null;
  const { into, onto, result } = call.landing;
  if (tipOf(repository, into) === result) return null;
  if (askGit(repository.root, ["merge-base", "--is-ancestor", result, HEADS + into]) === null) return null;
  const target = checkoutOfBranch(repository, into, [repository]);
  const revert = ["revert", "--no-edit", "--no-merges", `${onto.slice(0, 12)}..${result.slice(0, 12)}`];
  return (target ? [revert] : [["switch", into], revert]).map((args) => ({ root: (target ?? repository).root, args }));
}
