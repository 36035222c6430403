import { rmSync, writeFileSync } from "node:fs";
import type { Checkout } from "../../checkout/checkout.ts";
import { shareKeys } from "../../checkout/entries.ts";
import { askGit } from "../../checkout/git.ts";
import { isUntrusted, untrustedFile } from "../../checkout/untrusted.ts";
import { readText } from "../../system/files.ts";
import { suggestedWord } from "../../system/text.ts";
import { abridgedNames } from "../names.ts";
import { savePlan } from "../prepare/plan.ts";
import { EMPTY_PLAN, readPlan } from "../prepare/unfinished.ts";
import { UNTRUSTED_KEY } from "./start.ts";

// A pull request is a stranger's code. Until the user trusts it, its worktree gets no local files, and nothing is run for
// it: a hook or a filter may be one of its own files, and a filter may decrypt the user's secrets.

const SIZE_LIMIT = 256 << 20;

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
  shareKeys(worktree);
  savePlan(worktree.root, { ...plan, files, hook: true, setup: true });
  rmSync(untrustedFile(worktree));
}

function filesAwaitingFilter(worktree: Checkout): string[] {
  return JSON.parse(readText(untrustedFile(worktree), SIZE_LIMIT) || "[]");
}
