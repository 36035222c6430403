import { findCheckout } from "../checkout/checkout.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { withRealParent } from "../system/byte-paths.ts";
import { CdshError } from "../system/errors.ts";
import { realPath } from "../system/files.ts";
import { homeDirectory, isWithin } from "../system/paths.ts";
import { printable, toText } from "../system/text.ts";

/** Throws for a call that would delete the home folder or the workspace's repository. No repeat gets past this. */
export function refuseWhatCannotComeBack(effects: Effect[], workspace: string): void {
  const deletions = effectsOfKind(effects, "delete");
  if (deletions.length === 0) return;
  const homes = [homeDirectory(), realPath(homeDirectory()) ?? homeDirectory()];
  const checkout = findCheckout(workspace);
  for (const { bytes, movedTo } of deletions) {
    const path = toText(withRealParent(bytes));
    if (homes.some((home) => isWithin(home, path))) throw refusal("the home folder", homes[0] as string);
    if (checkout === null || movedTo !== undefined) continue;
    const own = `${checkout.root}/.git`;
    if (path === own || isWithin(checkout.commonDirectory, path))
      throw refusal("the workspace's repository", path === own ? own : checkout.commonDirectory);
  }
}

function refusal(what: string, path: string): CdshError {
  return new CdshError(`this would delete ${what}, ${printable(path)}.\nIf that is meant, ask the user to do it.`);
}
