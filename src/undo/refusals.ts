import { basename, dirname } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import type { Effect } from "../script/effects.ts";
import { withRealParent } from "../system/byte-paths.ts";
import { CdshError } from "../system/errors.ts";
import { namesIn } from "../system/files.ts";
import { realPath, realPathOrGiven } from "../system/native-files.ts";
import { homeDirectory, isWithin } from "../system/paths.ts";
import { type ByteString, printable, toBytes, toText } from "../system/text.ts";

// The deletions that cdsh always refuses, because undo could not bring back what they destroy.

/** A command that names every entry of a home folder with fewer entries than this may do so by chance. */
const MIN_HOME_ENTRIES = 3;

/**
 * Throws for a call that would delete the home folder or the workspace's repository. Repeating the call does not help.
 */
export function refuseWhatCannotComeBack(effects: Effect[], workspace: string): void {
  const deletions = effects.flatMap(deletionOf);
  if (deletions.length === 0) return;
  const home = homeDirectory();
  const realHome = realPathOrGiven(home);
  const checkout = findCheckout(workspace);
  const deletedPaths = deletions.filter(({ isFiltered }) => !isFiltered).map(({ path }) => path);
  if (emptiesHome(deletedPaths, realHome))
    throw refusal("everything in the home folder", home, deletions.find(({ variable }) => variable)?.variable);
  for (const { path, isMove, isFiltered, variable } of deletions) {
    if (isWithin(home, path) || isWithin(realHome, path)) throw refusal("the home folder", home, variable);
    // A filter is most often there to spare `.git`. If it does not, undo brings the repository back.
    if (checkout === null || isMove || isFiltered) continue;
    const dotGit = `${checkout.root}/.git`;
    if (path === dotGit || isWithin(checkout.commonDirectory, path))
      throw refusal("the workspace's repository", path === dotGit ? dotGit : checkout.commonDirectory, variable);
  }
}

interface Deletion {
  path: string;
  isMove: boolean;
  isFiltered: boolean;
  /** A variable that the command uses without setting it. `path` is what gets deleted when the variable is empty. */
  variable?: string | null;
}

function deletionOf(effect: Effect): Deletion[] {
  const real = (path: ByteString): string => toText(withRealParent(path));
  if (effect.kind === "delete")
    return [{ path: real(effect.bytes), isMove: effect.movedTo !== undefined, isFiltered: effect.isFiltered }];
  const whole = { isMove: false, isFiltered: false };
  if (effect.kind === "delete-within")
    return effect.isEverything ? [{ ...whole, path: realPath(effect.path) ?? real(effect.bytes) }] : [];
  if (effect.kind !== "delete-unsettled" || effect.ifUnset === null) return [];
  return [{ ...whole, path: real(toBytes(effect.ifUnset)), variable: effect.variable }];
}

/** Whether the paths are everything visible in the home folder, as in `rm -rf ~/*`. */
function emptiesHome(paths: string[], home: string): boolean {
  const named = new Set(paths.filter((path) => dirname(path) === home).map((path) => basename(path)));
  return named.size >= MIN_HOME_ENTRIES && namesIn(home).every((name) => name.startsWith(".") || named.has(name));
}

function refusal(what: string, path: string, variable?: string | null): CdshError {
  if (!variable)
    return new CdshError(`this would delete ${what}, ${printable(path)}.\nIf that is meant, ask the user to do it.`);
  return new CdshError(
    `${variable} is not set, since each command starts afresh, so this would delete ${what}, ${printable(path)}.\n` +
      `Set it in the same command, and write \`\${${variable}:?}\`, which fails when it is empty.`,
  );
}
