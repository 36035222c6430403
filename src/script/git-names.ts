import { basename } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { askGit } from "../checkout/git.ts";
import { tipOf } from "../checkout/refs.ts";
import { checkoutsOf } from "../checkout/repository.ts";
import { isDirectory, stat } from "../system/files.ts";
import { toBytes, toText } from "../system/text.ts";
import { pathFrom } from "./invocation.ts";
import type { Argument } from "./words.ts";

// What a word of a git command names, where only the repository can tell.

/** Whether git would take a word for a path, and not for a commit. A deleted file is still in the index. */
export function isPath(word: Argument, directory: string | null): boolean {
  if (word?.startsWith(":")) return true;
  if (word === null || /^(-|HEAD)$|[~^]|@\{/.test(word)) return false;
  if (/[*?]|^\./.test(word)) return true;
  const folder = toText(directory ?? "");
  const checkout = directory !== null && isDirectory(folder) ? findCheckout(folder) : null;
  if (checkout && tipOf(checkout, toText(word)) !== null) return false;
  if (stat(toText(pathFrom(directory, word) ?? "")) !== null) return true;
  return Boolean(checkout && askGit(folder, ["ls-files", "--", toText(word)]));
}

/** The path of the worktree that an argument names. Git takes a path, or just the name of the worktree's folder. */
export function worktreeNamed(directory: string | null, name: Argument): Argument {
  const path = pathFrom(directory, name);
  const isMissing = path && directory && stat(toText(path)) === null;
  const common = isMissing && findCheckout(toText(directory))?.commonDirectory;
  const root = common && checkoutsOf(common).find((each) => basename(each) === toText(name ?? ""));
  // The slash makes `namedPath` follow a link at the end of the name.
  return root ? toBytes(root) : name && `${name}/`;
}
