import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { git } from "../../checkout/git.ts";
import { whyGuardIsUnavailable } from "../../guard/enforce.ts";
import type { Finding } from "../../install/contract.ts";
import { hostLinks } from "../../install/wiring.ts";
import { findProgram, isExecutable, readText } from "../../system/files.ts";
import { spawnSync } from "../../system/spawn.ts";
import { PLEASE_REPORT } from "./checks.ts";

// Tries cdsh's main features for real, in a session with a scratch home.

const PROJECT_FILES = {
  ".gitignore": "node_modules\n",
  "tracked.txt": "tracked\n",
  "node_modules/package/index.js": "installed\n",
};

interface TrialSession {
  run(...argv: string[]): string;
  cdsh(...args: string[]): string;
  fault(message: string, fix: string): Finding;
}

/** Runs programs in `home`/project, and collects their messages for the report of a fault. */
function trialSession(home: string): TrialSession {
  const { PATH, CDSH_SHELL } = process.env;
  const env = { PATH, CDSH_SHELL, HOME: home, CDSH_SESSION: "doctor" };
  let errors = "";
  const run = (...argv: string[]): string => {
    const { stdout, stderr } = spawnSync(argv, { cwd: `${home}/project`, env, timeout: 20_000 });
    errors += stderr;
    return stdout.toString().trim();
  };
  return {
    run,
    cdsh: (...args: string[]): string => run(process.execPath, ...args),
    fault: (message: string, fix: string): Finding => ({
      ok: false,
      message: `${message}; it said: ${errors.trim() || "nothing"}`,
      fix,
    }),
  };
}

/** Tries a `cd` and a guard. The commands go through the `bash` link that hosts call, if there is one. */
export function tryMoveAndGuard(home: string): Finding[] {
  const target = `${home}/project/folder`;
  mkdirSync(target, { recursive: true });
  const { run, cdsh, fault } = trialSession(home);
  // In the compiled binary, `process.execPath` is cdsh itself.
  const shell = isExecutable(hostLinks().bash) ? hostLinks().bash : process.execPath;
  const fix = `Check that ${shell} is this cdsh, and that CDSH_SHELL is unset or names bash or zsh.`;

  run(shell, "-c", "cd folder");
  if (run(shell, "-c", "pwd -P") !== target) return [fault("a cd did not last to the next call", fix)];
  if (cdsh("resolve", "file") !== `${target}/file`) return [fault("paths did not follow a cd", fix)];
  if (whyGuardIsUnavailable()) return [{ ok: true, message: "a cd lasts, and paths follow it" }];
  cdsh("guard", "set", "--write", ".");
  run(shell, "-c", "echo > inside; echo > ../outside");
  if (!existsSync(`${target}/inside`) || existsSync(`${home}/project/outside`))
    return [fault("a guard did not hold", fix)];
  return [{ ok: true, message: "a cd lasts, paths follow it, and a guard holds" }];
}

/** Makes a worktree, loses a file there and gets it back. */
export function tryWorktreeAndUndo(home: string): Finding[] {
  if (findProgram("git", process.env.PATH) === null)
    return [{ ok: true, message: "skipped, because git is not installed" }];
  const project = `${home}/project`;
  makeRepository(project);
  const { cdsh, fault } = trialSession(home);
  const failed = (message: string, fix: string): Finding => fault(message, `${fix} ${PLEASE_REPORT}`);

  const worktree = cdsh("worktree", "trial") || project;
  // A session's next command finishes whatever the worktree still lacks.
  cdsh("-c", "true");
  const hasAllFiles =
    worktree !== project &&
    Object.entries(PROJECT_FILES).every(([name, text]) => readText(`${worktree}/${name}`) === text);
  const faults = hasAllFiles ? [] : [failed("a new worktree lacks files", "Use `git worktree add` for now.")];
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
  for (const [name, text] of Object.entries(PROJECT_FILES)) {
    mkdirSync(dirname(`${root}/${name}`), { recursive: true });
    writeFileSync(`${root}/${name}`, text);
  }
  // The user's settings could require signed commits.
  const options = { variables: { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" } };
  const author = ["-c", "user.name=cdsh", "-c", "user.email=cdsh@example.invalid"];
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    [...author, "commit", "-qm", "Start"],
  ])
    git(root, args, options);
}
