import { rmSync, writeFileSync } from "node:fs";
import { Branches, branchOfKey, HEADS } from "../../checkout/bases.ts";
import type { Checkout } from "../../checkout/checkout.ts";
import { shareGitCryptKeys } from "../../checkout/entries.ts";
import { askGit, settingList } from "../../checkout/git.ts";
import { commitOf, reflogOf } from "../../checkout/refs.ts";
import { isUntrusted, untrustedFile } from "../../checkout/untrusted.ts";
import { readText } from "../../system/files.ts";
import { suggestedWord } from "../../system/text.ts";
import { abridgedNames } from "../names.ts";
import { savePlan } from "../prepare/plan.ts";
import { EMPTY_PLAN, readPlan } from "../prepare/unfinished.ts";

// A pull request is a stranger's code. Until the user trusts it, its worktree gets no local files, and nothing is run for
// it: a hook or a filter may be one of its own files, and a filter may decrypt the user's secrets.

/** Marks, in its section of git's configuration, a branch that holds a stranger's code. Its value is the first commit. */
export const UNTRUSTED_KEY = "cdshUntrusted";

const SIZE_LIMIT = 256 << 20;

/**
 * Whether a branch holds a pull request's commits. Histories are compared too, since a branch that git has made, or
 * that started at a commit's id, has no `UNTRUSTED_KEY`.
 */
export function isUntrustedBranch(commonDirectory: string, branch: string): boolean {
  const marks = settingList(commonDirectory, `^branch\\..*\\.${UNTRUSTED_KEY.toLowerCase()}$`);
  const firstCommits = new Map(marks.map(([key, commit]) => [branchOfKey(key), commit]));
  if (firstCommits.size === 0) return false;
  if (firstCommits.has(branch)) return true;
  const branches = new Branches(commonDirectory);
  return [...firstCommits].some(([marked, firstCommit]) => {
    // The marked branch may have been rebased, amended or deleted since another branch was made from it.
    const tips = [HEADS + marked, firstCommit].flatMap((revision) => commitOf(commonDirectory, revision) ?? []);
    const history = [...tips, ...reflogOf(commonDirectory, HEADS + marked)];
    const shared = askGit(commonDirectory, ["merge-base", "--all", HEADS + branch, ...history]);
    if (shared === null) return false;
    // A pull request that is stacked on the user's own branch says nothing of that branch.
    const base = unmarkedBaseOf(branches, marked, firstCommits);
    const trusted = ["--remotes=origin", ...(base === null ? [] : [HEADS + base])];
    return askGit(commonDirectory, ["rev-list", "-1", ...shared.split("\n"), "--not", ...trusted, "--"]) !== "";
  });
}

/** Follows the chain of bases from `branch`, and returns the first that is not marked as untrusted. */
function unmarkedBaseOf(branches: Branches, branch: string, marks: Map<string, string>): string | null {
  const visited = new Set<string>();
  let base: string | null = branch;
  while (base !== null && marks.has(base)) {
    if (visited.has(base)) return null;
    visited.add(base);
    base = branches.baseOf(base).branch;
  }
  return base;
}

/** `names` are the tracked files that stay absent, since they need a filter. */
export function markUntrusted(worktree: Pick<Checkout, "gitDirectory">, names: string[] = []): void {
  writeFileSync(untrustedFile(worktree), JSON.stringify(names));
}

export function describeUntrusted(worktree: Checkout, branch: string): string[] {
  if (!isUntrusted(worktree)) return [];
  const names = filesAwaitingFilter(worktree);
  return [
    "this is a pull request's code, so it has got no local files, hooks or set-up. " +
      `Once the user has read it, \`cdsh worktree add ${suggestedWord(branch)} --trust\` adds them`,
    ...(names.length > 0 ? [`absent until then, since they need a filter: ${abridgedNames(names)}`] : []),
  ];
}

/** Marks the branch and its worktree as trusted, and plans the steps that were withheld. */
export function trust(worktree: Checkout, branch: string): void {
  askGit(worktree.commonDirectory, ["config", "--unset-all", `branch.${branch}.${UNTRUSTED_KEY}`]);
  if (!isUntrusted(worktree)) return;
  const plan = readPlan(worktree.root) ?? EMPTY_PLAN;
  const files = plan.files === "all" ? plan.files : filesAwaitingFilter(worktree);
  shareGitCryptKeys(worktree);
  savePlan(worktree.root, { ...plan, files, hook: true, setup: true });
  rmSync(untrustedFile(worktree));
}

function filesAwaitingFilter(worktree: Checkout): string[] {
  return JSON.parse(readText(untrustedFile(worktree), SIZE_LIMIT) || "[]");
}
