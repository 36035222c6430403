import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { backEndFault } from "../../guard/enforce.ts";
import type { Finding } from "../../install/contract.ts";
import { hostLinks } from "../../install/wiring.ts";
import { isExecutable } from "../../system/files.ts";

/** A real session in a scratch folder, through the link that hosts call if there is one. */
export function checkRoundTrip(): Finding[] {
  const root = realpathSync(mkdtempSync(`${tmpdir()}/cdsh-doctor-`));
  try {
    return [roundTrip(root)];
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

function roundTrip(root: string): Finding {
  const target = `${root}/project/folder`;
  mkdirSync(target, { recursive: true });
  const { PATH, CDSH_SHELL } = process.env;
  const env = { PATH, CDSH_SHELL, HOME: root, CDSH_SESSION: "doctor" };
  const shell = isExecutable(hostLinks().bash) ? hostLinks().bash : process.execPath;
  let errors = "";
  const run = (...argv: string[]): string => {
    const { stdout, stderr } = Bun.spawnSync(argv, { cwd: `${root}/project`, env, timeout: 20_000 });
    errors += stderr;
    return stdout.toString().trim();
  };
  const failed = (message: string): Finding => ({
    ok: false,
    message: `${message}; it said: ${errors.trim() || "nothing"}`,
    fix: `Check that ${shell} is this cdsh, and that CDSH_SHELL is unset or names bash or zsh.`,
  });

  run(shell, "-c", "cd folder");
  if (run(shell, "-c", "pwd -P") !== target) return failed("a cd did not last to the next call");
  if (run(process.execPath, "resolve", "file") !== `${target}/file`) return failed("paths did not follow a cd");
  if (backEndFault()) return { ok: true, message: "a cd lasts, and paths follow it" };
  run(process.execPath, "guard", "set", "--write", ".");
  run(shell, "-c", "echo > inside; echo > ../outside");
  if (!existsSync(`${target}/inside`) || existsSync(`${root}/project/outside`)) return failed("a guard did not hold");
  return { ok: true, message: "a cd lasts, paths follow it, and a guard holds" };
}
