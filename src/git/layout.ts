import { factsOf, isDirectory, namesIn, readText, realPath } from "../system/files.ts";
import { dirname, resolve } from "../system/path-text.ts";

/** The git directory that a checkout shares with the repository's others. A pointer counts only if git's side confirms it. */
export function sharedGitDirectory(root: string): string | null {
  if (realPath(`${root}/.git`) === `${root}/.git` && isDirectory(`${root}/.git`)) return `${root}/.git`;
  const own = pointedTo(`${root}/.git`, "gitdir: ");
  if (own === null || factsOf(`${own}/HEAD`) === null) return null;
  const common = pointedTo(`${own}/commondir`);
  if (common !== null) {
    const isConfirmed = pointedTo(`${own}/gitdir`) === `${root}/.git` && dirname(own) === `${common}/worktrees`;
    return isConfirmed ? common : null;
  }
  return configuredWorktree(own) === root ? own : null;
}

/** Every checkout of the repository that still exists. */
export function checkoutsOf(common: string): string[] {
  const linked = namesIn(`${common}/worktrees`).map((name) => pointedTo(`${common}/worktrees/${name}/gitdir`));
  const entries = [common.endsWith("/.git") ? common : null, ...linked].filter((entry) => entry !== null);
  const main = configuredWorktree(common);
  return [...new Set([...entries.map((entry) => dirname(entry)), ...(main ? [main] : [])])];
}

/** A submodule's git directory names its checkout in `core.worktree`. */
function configuredWorktree(gitDirectory: string): string | null {
  const named = readText(`${gitDirectory}/config`)?.match(/^\s*worktree = "?(.*?)"?\r?$/m)?.[1];
  return named === undefined ? null : realPath(resolve(gitDirectory, named));
}

function pointedTo(file: string, prefix = ""): string | null {
  const text = factsOf(file)?.kind === "file" ? readText(file)?.replace(/\r?\n$/, "") : null;
  return text?.startsWith(prefix) ? realPath(resolve(dirname(file), text.slice(prefix.length))) : null;
}
