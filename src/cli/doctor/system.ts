import { lstatSync, mkdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import type { Finding } from "../../install/contract.ts";
import { errorMessage } from "../../system/errors.ts";
import { renameSafely } from "../../system/exchange.ts";
import { libc } from "../../system/libc.ts";
import { takeLock } from "../../system/lock.ts";
import { fileId, firstNamesIn, realPath, touch } from "../../system/native-files.ts";
import { makePipe, openPipeToWrite, receive, send, waitFor } from "../../system/pipes.ts";
import type { ProcessTable } from "../../system/process-table.ts";
import { processTable } from "../../system/processes.ts";
import { psTable } from "../../system/ps-table.ts";
import { spawn } from "../../system/spawn.ts";
import { toBytes } from "../../system/text.ts";
import { type Checks, inScratchFolder, PLEASE_REPORT } from "./checks.ts";

// cdsh calls the system directly, with numbers and layouts that differ between systems. Each call is tried here against
// what the runtime's own file functions say.

type Trials = Record<string, () => boolean>;

export const SYSTEM_CHECKS: Checks = {
  files: () => inScratchFolder((folder) => findingsOf(fileTrials(folder), "the system's calls work")),
  processes: () => inScratchFolder(checkProcesses),
  pipes: () => inScratchFolder(checkPipes),
};

function findingsOf(trials: Trials, success: string): Finding[] {
  const failed = Object.entries(trials).flatMap(([name, trial]) => {
    try {
      return trial() ? [] : name;
    } catch (error) {
      return `${name} (${errorMessage(error)})`;
    }
  });
  return [
    failed.length === 0
      ? { ok: true, message: success }
      : { ok: false, message: `these do not work: ${failed.join("; ")}`, fix: PLEASE_REPORT },
  ];
}

function fileTrials(root: string): Trials {
  const [folder, file, link] = [`${root}/folder`, `${root}/folder/file`, `${root}/link`];
  mkdirSync(folder);
  writeFileSync(file, "text", { mode: 0o600 });
  symlinkSync("folder/file", link);
  return {
    "identifying a file": () => fileId(link) === fileId(file) && fileId(file) !== fileId(folder),
    "listing a folder": () => firstNamesIn(folder, 2).join() === "file" && firstNamesIn(file, 2).length === 0,
    "following a link": () => realPath(link) === file,
    "setting a file's time"() {
      utimesSync(file, 1000, 1000);
      return touch(file) && lstatSync(file).mtimeMs > 1_000_000;
    },
    "renaming without loss"() {
      const [one, other] = [toBytes(`${root}/one`), toBytes(`${root}/other`)];
      for (const name of ["one", "other"]) writeFileSync(`${root}/${name}`, name);
      if (renameSafely(one, other, "no-replace") === "done") return false;
      const isSwapped = renameSafely(one, other, "exchange") === "done";
      return readFileSync(`${root}/one`, "utf8") === (isSwapped ? "other" : "one");
    },
    "locking a file"() {
      const [first, second] = [takeLock(`${root}/lock`, 0), takeLock(`${root}/lock`, 0)];
      for (const lock of [first, second]) lock?.release();
      return first !== null && second === null;
    },
  };
}

/** Never reports a fault: only undo's background recorder needs named pipes, and undo works without it. */
function checkPipes(folder: string): Finding[] {
  const trial = (): boolean => {
    const [reader, writer] = [makePipe(`${folder}/pipe`), openPipeToWrite(`${folder}/pipe`)];
    const works = send(writer, "text", 0) && waitFor([reader], 1000).length === 1 && receive(reader) === "text";
    for (const descriptor of [reader, writer]) libc.close(descriptor);
    return works;
  };
  return findingsOf({ "named pipes": trial }, "the system's calls work").map(({ ok, message }) => ({
    ok: true,
    message: ok ? message : `${message}. Each call then scans its checkout, which is slower`,
  }));
}

/**
 * Starts a child, and reads it from the process table. The child is cdsh itself, waiting for input, since macOS hides
 * the variables of the system's own programs.
 */
async function checkProcesses(folder: string): Promise<Finding[]> {
  const child = spawn([process.execPath, "resolve", "--tool", "read"], {
    cwd: folder,
    env: { HOME: folder, CDSH_SESSION: "doctor" },
    stdio: ["pipe", "ignore", "ignore"],
  });
  try {
    // The kernel shows a new program's arguments a moment after its start has been reported.
    for (let tries = 0; tries < 50 && !processTable.argumentsOf(child.pid).includes("--tool"); tries++)
      await Bun.sleep(20);
    const success =
      processTable === psTable ? "read with ps, since the system's calls do not work" : "the system's calls work";
    return findingsOf(processTrials(processTable, child.pid, folder), success);
  } finally {
    child.kill("SIGKILL");
    await child.exited;
  }
}

function processTrials(table: ProcessTable, child: number, folder: string): Trials {
  return {
    "listing processes": () => table.pids().includes(child),
    "a process's parent": () => table.stat(child)?.parent === process.pid,
    "a process's arguments": () => table.argumentsOf(child).includes("--tool"),
    "a process's variables": () => table.variablesOf(child).includes("CDSH_SESSION=doctor"),
    "a process's directory": () => table.directoryOf(child) === folder,
  };
}
