import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { guardStatusOf } from "../adapter/notice/status.ts";
import { unusableFiles } from "../environment/plan.ts";
import { BACK_END, backEndFault, fenceSupport } from "../guard/enforce.ts";
import type { Finding } from "../install/contract.ts";
import { hostLinks } from "../install/wiring.ts";
import { oldNamesOf } from "../relocate/relink.ts";
import { recoverRelocations, settleQueuedRelocations } from "../relocate/relocation.ts";
import { configOrDefaults, loadConfig } from "../session/config.ts";
import { callerDirectory } from "../session/directory.ts";
import { isInsideCommand } from "../session/identity.ts";
import { listSessions } from "../session/lifecycle.ts";
import { configFile, stateDirectory } from "../session/locations.ts";
import { inState } from "../session/unusable.ts";
import { makePrivateDirectory, uniqueName, writeAtomically } from "../system/atomic.ts";
import { errorMessage } from "../system/errors.ts";
import { isExecutable, stat } from "../system/files.ts";
import { findRealShell } from "../system/real-shell.ts";
import { spawnSync } from "../system/spawn.ts";
import { suggestedWord } from "../system/text.ts";
import { checkUndo } from "./undo-check.ts";

const PROBE_BYTES = 16 << 10;

export type Checks = Record<string, () => Finding[] | Promise<Finding[]>>;

export const MACHINE_CHECKS: Checks = {
  shell: () => [{ ok: true, message: findRealShell(null).path }],
  config: checkConfig,
  state: checkState,
  undo: checkUndo,
  guard: checkGuardBackEnd,
  fence: checkFence,
  environment: checkEnvironment,
  moves: checkRelocations,
  rename: checkRename,
  "round trip": checkRoundTrip,
};

/** Our errors give the cause on their first line, and the way out after it. */
export function faultFrom(error: unknown): Finding {
  const [message = "", ...fix] = errorMessage(error).split("\n");
  return { ok: false, message, fix: fix.join(" ") || undefined };
}

function checkConfig(): Finding[] {
  loadConfig();
  return [{ ok: true, message: stat(configFile()) ? configFile() : "defaults" }];
}

function checkState(): Finding[] {
  const state = stateDirectory();
  // Only a real write shows a full disk.
  inState(() => {
    makePrivateDirectory(state);
    const probe = `${state}/.probe.${uniqueName()}.tmp`;
    writeAtomically(probe, new Uint8Array(PROBE_BYTES));
    rmSync(probe);
  });
  const faults: Finding[] = [];
  const sessions = listSessions((error) => faults.push(faultFrom(error)));
  for (const { session } of sessions) {
    const error = guardStatusOf(session.id)?.error;
    if (error) faults.push(faultFrom(error));
  }
  if (statSync(state).mode & 0o022) {
    faults.push({
      ok: false,
      message: `other users can write to ${state}`,
      fix: `Run \`chmod 700 ${suggestedWord(state)}\`.`,
    });
  }
  return faults.length > 0 ? faults : [{ ok: true, message: `${state}; sessions: ${sessions.length}` }];
}

/** Guards are optional, so a missing back end is a fault only while one is set. */
function checkGuardBackEnd(): Finding[] {
  const fault = backEndFault();
  if (fault === null) return [{ ok: true, message: BACK_END }];
  const isNeeded = listSessions().some(({ session }) => guardStatusOf(session.id) !== null);
  return [{ ok: !isNeeded, message: "unavailable, so guarded commands are refused", fix: `${fault}.` }];
}

function checkFence(): Finding[] {
  if (!configOrDefaults().fence) return [];
  const { limit } = fenceSupport();
  return [{ ok: true, message: limit === null ? "closes the other checkouts" : `limited: ${limit}` }];
}

async function checkRelocations(): Promise<Finding[]> {
  if (isInsideCommand()) return [{ ok: true, message: "not looked at from inside an agent's command" }];
  const recoveries = (await recoverRelocations()).map(({ state, message }) =>
    state === "stuck" ? faultFrom(message) : { ok: true, message },
  );
  const queued = (await settleQueuedRelocations()).map((message) => ({ ok: true, message }));
  const findings = [...recoveries, ...queued];
  return findings.length > 0 ? findings : [{ ok: true, message: "none interrupted or queued" }];
}

function checkEnvironment(): Finding[] {
  if (!configOrDefaults().environment) return [];
  const faults = unusableFiles(callerDirectory()).map(({ program, file }) => ({
    ok: true,
    message: `${file} is skipped, because ${program} is not installed`,
  }));
  return faults.length > 0 ? faults : [{ ok: true, message: "follows the directory" }];
}

function checkRename(): Finding[] {
  return oldNamesOf(callerDirectory()).map((name) => ({
    ok: false,
    message: `this folder was ${name}, and conversations are still filed under that name`,
    fix: "Run `cdsh relink` here.",
  }));
}

/** A real session in a scratch folder, through the link that hosts call if there is one. */
function checkRoundTrip(): Finding[] {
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
    const { stdout, stderr } = spawnSync(argv, { cwd: `${root}/project`, env, timeout: 20_000 });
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
