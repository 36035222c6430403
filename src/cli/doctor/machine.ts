import { rmSync, statSync } from "node:fs";
import { guardStatusOf } from "../../adapter/notice/status.ts";
import { unusableFiles } from "../../environment/plan.ts";
import { BACK_END, fenceSupport, whyGuardIsUnavailable } from "../../guard/enforce.ts";
import type { Finding } from "../../install/contract.ts";
import { oldNamesOf } from "../../relocate/relink.ts";
import { recoverRelocations, settleQueuedRelocations } from "../../relocate/relocation.ts";
import { configOrDefaults, loadConfig } from "../../session/config.ts";
import { callerDirectory } from "../../session/directory.ts";
import { isInsideCommand } from "../../session/identity.ts";
import { listSessions } from "../../session/lifecycle.ts";
import { withStateErrors } from "../../session/store/errors.ts";
import { configFile, stateDirectory } from "../../session/store/locations.ts";
import { makePrivateDirectory, uniqueName, writeAtomically } from "../../system/atomic.ts";
import { isDirectory, stat } from "../../system/files.ts";
import { findRealShell } from "../../system/real-shell.ts";
import { counted, printable, suggestedWord } from "../../system/text.ts";
import { tryCheckpoint } from "../../undo/end-call.ts";
import { runningRecorders } from "../../undo/recorder/address.ts";
import { describeSize } from "../../undo/show/size.ts";
import { requireAccess } from "../../undo/store/access.ts";
import { canWriteStore } from "../../undo/store/files.ts";
import { OUTSIDE_CHECKOUTS, storeFolder } from "../../undo/store/layout.ts";
import { hasOldStore, migrate } from "../../undo/upkeep/migrate.ts";
import { RETENTION_DAYS, storeSize } from "../../undo/upkeep/prune.ts";
import { markMissingCopies, removeDamagedContents } from "../../undo/upkeep/repair.ts";
import { canWrite } from "../../worktree/write-probes.ts";
import { type Checks, faultFrom, inScratchFolder } from "./checks.ts";
import { tryMoveAndGuard, tryWorktreeAndUndo } from "./trials.ts";

// The checks of cdsh's own set-up on this machine.

const PROBE_BYTES = 16 << 10;
const GROUP_OR_OTHERS_WRITE = 0o022;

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
  "round trip": () => inScratchFolder(tryMoveAndGuard),
  rehearsal: () => inScratchFolder(tryWorktreeAndUndo),
};

function checkConfig(): Finding[] {
  loadConfig();
  return [{ ok: true, message: stat(configFile()) ? configFile() : "defaults" }];
}

function checkState(): Finding[] {
  const state = stateDirectory();
  // Only a real write shows a full disk.
  withStateErrors(() => {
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
  if (statSync(state).mode & GROUP_OR_OTHERS_WRITE) {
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
  const fault = whyGuardIsUnavailable();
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
  const skipped = unusableFiles(callerDirectory()).map(({ program, file }) => ({
    ok: true,
    message: `${file} is skipped, because ${program} is not installed`,
  }));
  return skipped.length > 0 ? skipped : [{ ok: true, message: "follows the directory" }];
}

function checkRename(): Finding[] {
  return oldNamesOf(callerDirectory()).map((name) => ({
    ok: false,
    message: `this folder was ${name}, and conversations are still filed under that name`,
    fix: "Run `cdsh relink` here.",
  }));
}

/** Verifies and repairs undo's store, and lists the recorders: the background processes that take checkpoints. */
async function checkUndo(): Promise<Finding[]> {
  const { undo, undoLimit } = configOrDefaults();
  // If the whole state folder is unwritable, as in a sandbox, `checkState` reports that.
  if (undo && canWrite(stateDirectory())) requireAccess(storeFolder());
  const hasStore = isDirectory(storeFolder()) || hasOldStore();
  const repairs = hasStore && canWriteStore() ? await repairStore(undoLimit) : [];
  const size = `${describeSize(storeSize())} of ${describeSize(undoLimit)} in ${storeFolder()}`;
  const recorders = runningRecorders().map(({ root, process, watches }) => {
    const place = root === OUTSIDE_CHECKOUTS ? "paths outside any checkout" : printable(root);
    return `a recorder, process ${process.pid}, serves ${place}${watches > 0 ? ` and watches ${counted(watches, "folder")}` : ""}`;
  });
  const summary = undo ? `${size}, kept for ${RETENTION_DAYS} days` : `off; ${size}`;
  return [summary, ...repairs, ...recorders].map((message) => ({ ok: true, message }));
}

async function repairStore(limit: number): Promise<string[]> {
  migrate(() => {});
  const damaged = removeDamagedContents();
  const timelines = markMissingCopies();
  const missing = timelines.reduce((sum, each) => sum + each.missing, 0);
  // A repository's checkpoint is taken with that of each of its checkouts.
  const due = timelines.filter(({ root, kind }) => missing > 0 && kind !== "repository" && isDirectory(root || "/"));
  for (const { root } of due) await tryCheckpoint({ root, limit });
  const repairs: string[] = [];
  if (damaged > 0)
    repairs.push(
      `removed ${counted(damaged, "damaged file")} from the store. An earlier version that one held cannot be restored`,
    );
  if (missing > 0) repairs.push(`saved ${counted(missing, "file")} again, of which the store had lost its copy`);
  return repairs;
}
