import { findCheckout } from "../checkout/checkout.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { withRealParent } from "../system/byte-paths.ts";
import { CdshError } from "../system/errors.ts";
import { namesIn, realPath } from "../system/files.ts";
import { basename, dirname, homeDirectory, isWithin } from "../system/paths.ts";
import { printable, toText } from "../system/text.ts";

/** With fewer, naming them all may well be chance. */
const FEWEST_IN_HOME = 3;

/** Throws for a call that would delete the home folder or the workspace's repository. No repeat gets past this. */
export function refuseWhatCannotComeBack(effects: Effect[], workspace: string): void {
  const deletions = effectsOfKind(effects, "delete");
  if (deletions.length === 0) return;
  const homes = [homeDirectory(), realPath(homeDirectory()) ?? homeDirectory()];
  const checkout = findCheckout(workspace);
  const paths = deletions.map(({ bytes }) => toText(withRealParent(bytes)));
  if (emptiesHome(paths, homes[1] as string)) throw refusal("everything in the home folder", homes[0] as string);
  for (const [index, { movedTo }] of deletions.entries()) {
    const path = paths[index] as string;
    if (homes.some((home) => isWithin(home, path))) throw refusal("the home folder", homes[0] as string);
    if (checkout === null || movedTo !== undefined) continue;
    const own = `${checkout.root}/.git`;
    if (path === own || isWithin(checkout.commonDirectory, path))
      throw refusal("the workspace's repository", path === own ? own : checkout.commonDirectory);
  }
}

/** As `rm -rf ~/*` does. */
function emptiesHome(paths: string[], home: string): boolean {
  const named = new Set(paths.filter((path) => dirname(path) === home).map(basename));
  return named.size >= FEWEST_IN_HOME && namesIn(home).every((name) => name.startsWith(".") || named.has(name));
}

function refusal(what: string, path: string): CdshError {
  return new CdshError(`this would delete ${what}, ${printable(path)}.\nIf that is meant, ask the user to do it.`);
}
