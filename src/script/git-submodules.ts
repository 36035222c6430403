import { resolve } from "node:path";
import { askGit } from "../checkout/git.ts";
import { filledSubmodules } from "../checkout/submodules.ts";
import { stat } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { toBytes, toText } from "../system/text.ts";
import type { Action, Discard, GitAction, Uncommitted } from "./effects.ts";
import { discard, TRACKED } from "./git-actions.ts";
import { actionsOf } from "./git-commands.ts";
import { optionsOf } from "./git-options.ts";
import type { Argument } from "./words.ts";

// What a git command discards in the submodules of its checkout, each of which is a checkout of its own.

interface Run {
  verb: Argument;
  args: Argument[];
  root: string;
  directory: string;
  /** What the command does in the checkout itself. */
  actions: (Action | GitAction)[];
}

const RECURSING = ["checkout", "read-tree", "reset", "restore", "switch"];

export function discardsInSubmodules(run: Run): Action[] {
  if (run.verb !== "submodule" && !RECURSING.includes(run.verb ?? "")) return [];
  if (stat(`${run.root}/.gitmodules`) === null) return [];
  const words = run.args.map((word) => toText(word ?? ""));
  const { discards, paths, depth } =
    run.verb === "submodule" ? submoduleCommandDiscards(words) : recursiveDiscards(run, words);
  if (discards.length === 0) return [];
  const pathOf = (word: string): string =>
    word.startsWith(":/") ? resolve(run.root, word.slice(2)) : resolve(run.directory, word);
  const isNamed = (root: string): boolean => paths.length === 0 || paths.some((word) => isWithin(root, pathOf(word)));
  const isExcluded = (root: string): boolean =>
    paths.some((word) => /^:[!^]/.test(word) && isWithin(root, pathOf(word.slice(2))));
  return submodulesOf(run.root, depth)
    .filter((root) => isNamed(root) && !isExcluded(root))
    .flatMap((root) => discards.map((each) => ({ ...each, checkouts: [root] })));
}

interface SubmoduleDiscards {
  discards: Discard[];
  /** An empty list stands for every submodule. */
  paths: string[];
  depth: "direct" | "recursive";
}

function submoduleCommandDiscards(words: string[]): SubmoduleDiscards {
  const [action, ...operands] = words.filter((word) => !word.startsWith("-"));
  const depth = words.includes("--recursive") || action === "deinit" ? "recursive" : "direct";
  if (action === "foreach") {
    const script = words.slice(words.indexOf(operands[0] ?? "")).join(" ");
    return { discards: script.split(/[;&|\n]+/).flatMap(discardsOf), paths: [], depth };
  }
  const isForced = words.includes("-f") || words.includes("--force");
  if (!isForced || (action !== "update" && action !== "deinit")) return { discards: [], paths: [], depth };
  const of: Uncommitted[] = action === "deinit" ? [...TRACKED, "untracked"] : TRACKED;
  const paths = operands.filter((word) => !/^\d+$/.test(word));
  return { discards: [discard(of, [])], paths, depth };
}

function discardsOf(command: string): Discard[] {
  const [program, verb, ...args] = toBytes(command).trim().split(/\s+/);
  if (program !== "git" || verb === undefined) return [];
  return actionsOf(verb, optionsOf(verb, args), null).filter((each): each is Discard => each.kind === "discard");
}

function recursiveDiscards({ actions, root }: Run, words: string[]): SubmoduleDiscards {
  const own = actions.find((each): each is Discard => each.kind === "discard");
  const typed = words.findLast((word) => /^--(no-)?recurse-submodules/.test(word));
  const isSet = (): boolean =>
    askGit(root, ["config", "--type=bool", "submodule.recurse"], { asUser: true })?.trim() === "true";
  const recurses = own !== undefined && (typed ? !typed.startsWith("--no-") : isSet());
  const discards = recurses ? [discard(TRACKED, [])] : [];
  return { discards, paths: own?.pathspecs ?? [], depth: "recursive" };
}

function submodulesOf(root: string, depth: SubmoduleDiscards["depth"]): string[] {
  return filledSubmodules(root).flatMap(({ checkout }) => [
    checkout.root,
    ...(depth === "recursive" ? submodulesOf(checkout.root, depth) : []),
  ]);
}
