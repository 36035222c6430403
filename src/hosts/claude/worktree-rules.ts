import { objectAt, settingsIn, stringsAt } from "../../adapter/settings.ts";
import { absolutePath, isWithin, pathBelow } from "../../system/paths.ts";
import { claudeHome, settingsFiles } from "./home.ts";

// A rule such as `Read(/secrets/**)` is tied to the project's folder, so it would miss the same files in a worktree
// that cdsh has let the host into. A rule that starts with `./` or a name holds in every allowed folder by itself.

export const RULE_KINDS = ["deny", "ask"] as const;
export type Rules = Record<(typeof RULE_KINDS)[number], string[]>;

const ANCHORED_RULE = /^(Read|Edit|Write)\(((?:\/|~\/).*)\)$/s;

/** The user's rules for paths in the main checkout, repeated for each worktree. */
export function rulesForWorktrees(project: string, main: string, worktrees: string[]): Rules {
  const rules: Rules = { deny: [], ask: [] };
  if (worktrees.length === 0) return rules;
  const isInWorktree = (path: string): boolean => worktrees.some((worktree) => isWithin(path, worktree));
  for (const base of new Set([main, isInWorktree(project) ? main : project])) {
    for (const file of settingsFiles(base)) {
      const permissions = objectAt(settingsIn(file), "permissions");
      const settingsFolder = file === `${claudeHome()}/settings.json` ? claudeHome() : base;
      for (const kind of RULE_KINDS) {
        for (const rule of stringsAt(permissions, kind)) {
          const [, tool, pattern] = ANCHORED_RULE.exec(rule) ?? [];
          // A single slash starts at the settings' own folder, and two at the root.
          const path = pattern && absolutePath(pattern.replace(/^\//, ""), () => settingsFolder);
          if (!path || !isWithin(path, main) || isInWorktree(path)) continue;
          const relativePattern = pathBelow(path, main) || "**";
          rules[kind].push(...worktrees.map((worktree) => `${tool}(${startOfRule(worktree)}${relativePattern})`));
        }
      }
    }
  }
  return rules;
}

export function isRuleFor(worktree: string, rule: string): boolean {
  return rule.includes(`(${startOfRule(worktree)}`);
}

/** `?` matches a character that a rule would otherwise read as syntax. */
function startOfRule(worktree: string): string {
  return `/${worktree.replace(/[*[\]{}()\\]/g, "?")}/`;
}
