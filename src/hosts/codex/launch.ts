import type { Launch } from "../../adapter/contract.ts";
import { linkedWorktrees } from "../../checkout/repository.ts";
import { makeDirectory } from "../../system/atomic.ts";
import { isObject } from "../../system/json.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { readConfig } from "./config-file.ts";
import { codexHome } from "./rollouts.ts";

/** These reach the shared server on purpose, and Codex refuses `--no-daemon` beside them. */
const NEEDS_SERVER = /^(queue|remote-control|--remote(=.*)?|--no-daemon)$/;

/** Enough to add a worktree and to commit in one. Hooks, configuration and the main index stay read-only. */
const GIT_FOLDERS = ["objects", "refs", "logs", "worktrees"];

/** Codex's shared background server keeps the variables that it was first started with, so it would miss ours. */
export function launchOptions({ words, isNamed, worktrees }: Launch): string[] {
  const isApart = (isNamed || worktrees !== null) && !words.some((word) => NEEDS_SERVER.test(word));
  return [...(isApart ? ["--no-daemon"] : []), ...(worktrees ? writableRoots(worktrees) : [])];
}

/** A setting rather than `--add-dir`, which a read-only Codex refuses. It replaces the user's list, so it repeats that. */
function writableRoots({ checkout: { commonDirectory }, folders }: NonNullable<Launch["worktrees"]>): string[] {
  const shared = GIT_FOLDERS.map((name) => `${commonDirectory}/${name}`);
  shared.forEach(makeDirectory);
  // A root that is a worktree's top makes that worktree's git directory read-only, unless it is listed too.
  const own = linkedWorktrees(commonDirectory).map((worktree) => worktree.gitDirectory);
  const { sandbox_workspace_write: sandbox } = readConfig(readSettingsText(`${codexHome()}/config.toml`, 64 << 20));
  const theirs = isObject(sandbox) && Array.isArray(sandbox.writable_roots) ? sandbox.writable_roots : [];
  return ["-c", `sandbox_workspace_write.writable_roots=${JSON.stringify([...theirs, ...folders, ...shared, ...own])}`];
}
