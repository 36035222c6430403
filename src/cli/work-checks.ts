import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { git } from "../checkout/git.ts";
import type { Finding } from "../install/contract.ts";
import { findProgram, readText } from "../system/files.ts";
import { spawnSync } from "../system/spawn.ts";
import type { Checks } from "./machine-checks.ts";
import { inScratchFolder } from "./scratch-folder.ts";

export const WORK_CHECKS: Checks = { rehearsal: () => inScratchFolder(rehearse) };

const FILES = {
  ".gitignore": "node_modules\n",
  "tracked.txt": "tracked\n",
  "node_modules/package/index.js": "installed\n",
};

/** A session in a scratch repository, with a home of its own, makes a worktree, loses a file there and gets it back. */
function rehearse(home: string): Finding[] {
  const { PATH, CDSH_SHELL } = process.env;
  if (findProgram("git", PATH) === null) return [{ ok: true, message: "skipped, because git is not installed" }];
  const project = `${home}/project`;
  makeRepository(project);
  let errors = "";
  const cdsh = (...args: string[]): string => {
    const env = { PATH, CDSH_SHELL, HOME: home, CDSH_SESSION: "doctor" };
    const { stdout, stderr } = spawnSync([process.execPath, ...args], { cwd: project, env, timeout: 20_000 });
    errors += stderr;
    return stdout.toString().trim();
  };
  const failed = (message: string, fix: string): Finding => ({
    ok: false,
    message: `${message}; it said: ${errors.trim() || "nothing"}`,
    fix: `${fix} Please report this, with your system's name and version.`,
  });

  const worktree = cdsh("worktree", "trial") || project;
  cdsh("-c", "true");
  const isWhole =
    worktree !== project && Object.entries(FILES).every(([name, text]) => readText(`${worktree}/${name}`) === text);
  const faults = isWhole ? [] : [failed("a new worktree lacks files", "Use `git worktree add` for now.")];
  writeFileSync(`${worktree}/unsaved.txt`, "unsaved\n");
  writeFileSync(`${worktree}/script`, "rm unsaved.txt\n");
  cdsh("-c", "sh script");
  const wasRemoved = !existsSync(`${worktree}/unsaved.txt`);
  cdsh("undo", "--yes");
  if (!wasRemoved || readText(`${worktree}/unsaved.txt`) !== "unsaved\n")
    faults.push(
      failed("undo did not bring back a file that a script deleted", "Do not rely on undo here: commit often."),
    );
  return faults.length > 0 ? faults : [{ ok: true, message: "a worktree is made whole, and undo brings a file back" }];
}

function makeRepository(root: string): void {
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(dirname(`${root}/${name}`), { recursive: true });
    writeFileSync(`${root}/${name}`, text);
  }
  // The user's settings could ask for a signature.
  const options = { variables: { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" } };
  const author = ["-c", "user.name=cdsh", "-c", "user.email=cdsh@example.invalid"];
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    [...author, "commit", "-qm", "Start"],
  ])
    git(root, args, options);
}
