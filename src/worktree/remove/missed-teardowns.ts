import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { Checkout } from "../../checkout/checkout.ts";
import { askGit, git } from "../../checkout/git.ts";
import { headCommit } from "../../checkout/refs.ts";
import { portBlockOf } from "../../session/activity/ports.ts";
import { hashedName } from "../../session/store/locations.ts";
import { stateFolder } from "../../session/store/state-folder.ts";
import { attempt, CdshError, errorMessage } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { copyDependencies } from "../dependencies/copy.ts";
import { trackedFilesIn } from "../dependencies/installs.ts";
import { folderOf, lstatIn, pathIn } from "../names.ts";
import { localFilesIn } from "../prepare/local-files.ts";
import { ProgressLine } from "../progress.ts";
import { projectCommand, runInWorktree } from "../project-commands.ts";

// A host, or `git worktree remove`, removes a worktree without running `cdsh.teardown`. Run anywhere else, that command
// could drop the main checkout's database. So what it depends on is saved, and the worktree is made again for it.

/** A larger local file is data, and no setting. */
const SIZE_LIMIT = 1 << 20;

const savedWorktrees = stateFolder("teardowns");

export interface SavedWorktree {
  root: string;
  gitDirectory: string;
  commonDirectory: string;
  /** The checkout that its dependencies came from. */
  source: string;
  commit: string;
  port: number;
  /** Each local file's content, as base64. */
  files: Record<string, string>;
}

/** Saves what the teardown needs, just after the set-up. A sandbox may deny the write, and then nothing is saved. */
export function saveForTeardown(worktree: Checkout, source: string): void {
  const { root, gitDirectory, commonDirectory } = worktree;
  if (projectCommand(commonDirectory, "teardown") === undefined) return;
  attempt(() => {
    const names = localFilesIn(root, source).filter((name) => {
      const entry = lstatIn(root, name);
      return entry?.isFile() && entry.size <= SIZE_LIMIT;
    });
    const files = Object.fromEntries(names.map((name) => [name, readFileSync(pathIn(root, name), "base64")]));
    const commit = headCommit(worktree);
    const port = portBlockOf(root);
    savedWorktrees.write(
      stateFileName(worktree),
      JSON.stringify({ root, gitDirectory, commonDirectory, source, commit, port, files }),
    );
  });
}

export function forgetTeardown(worktree: Pick<Checkout, "root" | "commonDirectory">): void {
  savedWorktrees.remove(stateFileName(worktree));
}

/** The repository's worktrees that went without their teardown. One that was only moved still has its git directory. */
export function missedTeardowns(commonDirectory: string): SavedWorktree[] {
  return savedWorktrees
    .names()
    .filter((name) => name.startsWith(hashedName(commonDirectory)))
    .flatMap((name) => (parseObject(savedWorktrees.read(name) ?? "") as SavedWorktree | null) ?? [])
    .filter(({ root, gitDirectory }) => stat(root) === null && stat(gitDirectory) === null);
}

/** Returns the messages to show. After a failure it is tried again next time, unless `force` is set. */
export async function runMissedTeardown(worktree: SavedWorktree, { force }: { force?: boolean }): Promise<string[]> {
  const shownRoot = printable(worktree.root);
  const failure = await tearDown(worktree).catch(errorMessage);
  if (failure !== null && !force)
    throw new CdshError(`the teardown of ${shownRoot} failed (${failure}).\nMend that, or give it up with --force.`);
  forgetTeardown(worktree);
  return [failure === null ? `ran the teardown of ${shownRoot}` : `gave up the teardown of ${shownRoot} (${failure})`];
}

/** Returns how it failed, if it did. */
async function tearDown({ root, commonDirectory, source, commit, port, files }: SavedWorktree): Promise<string | null> {
  const command = projectCommand(commonDirectory, "teardown");
  if (command === undefined) return null;
  if (portBlockOf(root) !== port) return `its CDSH_PORT, ${port}, has gone to another checkout`;
  git(commonDirectory, ["worktree", "add", "--quiet", "--detach", "--no-checkout", "--", root, commit]);
  try {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(pathIn(root, folderOf(name)), { recursive: true });
      writeFileSync(pathIn(root, name), content, { encoding: "base64", mode: 0o600 });
    }
    git(root, ["reset", "--hard", "--quiet", "--no-recurse-submodules"], { asUser: true });
    const progress = new ProgressLine(true);
    const deadline = Number.POSITIVE_INFINITY;
    await copyDependencies({
      source,
      root,
      tracked: trackedFilesIn(root),
      deadline,
      progress,
      mayResume: false,
      begin() {},
    });
    return await runInWorktree(command, root);
  } finally {
    askGit(commonDirectory, ["worktree", "remove", "--force", root]);
  }
}

function stateFileName({ root, commonDirectory }: Pick<Checkout, "root" | "commonDirectory">): string {
  return `${hashedName(commonDirectory)}-${hashedName(root)}`;
}
