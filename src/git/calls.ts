import { findCheckout } from "../checkout/checkout.ts";
import { checkoutOfGitDirectory } from "../checkout/repository.ts";
import { type Program, pathFrom } from "../script/programs.ts";
import { realPath } from "../system/files.ts";

/** One run of git, as far as a command's text tells. */
export interface GitCall {
  verb: string;
  args: (string | null)[];
  /** Where its relative paths start. */
  directory: string | null;
  /** The checkouts whose HEAD, index or files it works on. Empty when that cannot be told. */
  checkouts: string[];
}

const TAKES_A_VALUE = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];

const NEVER_CHANGES_CHECKOUT = new Set(
  (
    "annotate archive blame bundle cat-file check-attr check-ignore cherry clone config count-objects describe diff " +
    "diff-files diff-index diff-tree fetch for-each-ref format-patch fsck grep help log ls-files ls-remote ls-tree " +
    "merge-base merge-tree name-rev push range-diff reflog remote rev-list rev-parse shortlog show show-branch " +
    "show-ref status tag var verify-commit verify-tag version whatchanged"
  ).split(" "),
);

/** Null for another program, and for a call that only asks for help. */
export function gitCallOf({ name, args, directory: start, preamble }: Program): GitCall | null {
  if (name !== "git" || args.includes("--help") || args.includes("-h")) return null;
  const variable = (key: string): string | undefined => new RegExp(`\\b${key}=['"]?([^\\s'"]+)`).exec(preamble)?.[1];
  const named: Record<string, string | null | undefined> = {
    "--git-dir": variable("GIT_DIR"),
    "--work-tree": variable("GIT_WORK_TREE"),
  };
  let directory = start;
  let at = 0;
  for (; args[at]?.startsWith("-"); at++) {
    const [option = "", joined] = (args[at] ?? "").split(/=(.*)/s);
    const value = joined ?? (TAKES_A_VALUE.includes(option) ? args[++at] : undefined);
    if (option === "-C") directory = pathFrom(directory, value);
    else named[option] = value;
  }
  const verb = args[at];
  if (!verb) return null;
  const real = (path: string | null | undefined): string | null => realPath(pathFrom(directory, path) ?? "");
  const around = (path: string | null): string | null => (path && findCheckout(path)?.root) ?? null;
  const [store, files] = [named["--git-dir"], named["--work-tree"]];
  const storePath = pathFrom(directory, store);
  const checkouts = [
    store === undefined ? around(real(".")) : storePath && checkoutOfGitDirectory(storePath),
    around(real(files)),
  ];
  return {
    verb,
    args: args.slice(at + 1),
    directory,
    checkouts: [...new Set(checkouts)].filter((root) => root !== null),
  };
}

/** The words that are no options. */
export function operandsOf({ args }: Pick<GitCall, "args">): (string | null)[] {
  return args.filter((word) => word === "-" || !word?.startsWith("-"));
}

/** Whether it may change its checkout's files, index or HEAD. An alias may. */
export function mayChangeCheckout(call: GitCall): boolean {
  const operands = operandsOf(call);
  switch (call.verb) {
    case "branch":
      return call.args.some((word) => /^(-[mM]|--move)$/.test(word ?? ""));
    case "stash":
      return !["list", "show"].includes(operands[0] ?? "");
    case "worktree":
    case "submodule":
      return !["list", "status", "add", "prune"].includes(operands[0] ?? "status");
    case "symbolic-ref":
      return operands.length > 1;
    default:
      return !NEVER_CHANGES_CHECKOUT.has(call.verb);
  }
}
