import type { ProcessTable } from "./process-table.ts";
import { runSystemProgram } from "./system-programs.ts";

// The process table by way of `ps`, for a system whose own calls do not answer as expected. It is slow, and macOS's
// `ps` cannot run in a sandbox.

const CACHE_MS = 100;
/** The id, the parent, the state, the start in five words, and the command. */
const ROW = /^ *(\d+) +(\d+) +([^Z\s]\S*) +((?:\S+ +){5})(.*)$/gm;

interface Row {
  parent: number;
  start: string;
  command: string;
}

let cache: { at: number; rows: Map<number, Row> } | undefined;

/** Returns a program's output. In the C locale, `ps` and `lsof` would escape whatever is not ASCII. */
function runInUtf8(...argv: string[]): string {
  const variables = { LC_CTYPE: process.platform === "darwin" ? "UTF-8" : "C.UTF-8" };
  return Buffer.from(runSystemProgram(argv, "", "/", variables), "latin1").toString();
}

function rows(): Map<number, Row> {
  if (cache && performance.now() - cache.at < CACHE_MS) return cache.rows;
  const found = new Map<number, Row>();
  const listing = runInUtf8("ps", "-Aww", "-o", "pid=,ppid=,stat=,lstart=,args=");
  for (const [, pid, parent, , start = "", command = ""] of listing.matchAll(ROW))
    found.set(Number(pid), { parent: Number(parent), start: String(Date.parse(`${start} UTC`) / 1000), command });
  cache = { at: performance.now(), rows: found };
  return found;
}

export const psTable: ProcessTable = {
  pids: () => [...rows().keys()],
  stat(pid) {
    const row = rows().get(pid);
    return row ? { parent: row.parent, start: row.start } : null;
  },
  argumentsOf: (pid) => rows().get(pid)?.command.split(" ") ?? [],
  variablesOf(pid) {
    const line = runInUtf8("ps", "eww", "-o", "args=", "-p", String(pid));
    const variables = line.trimEnd().slice(rows().get(pid)?.command.length);
    return variables.split(/ (?=\w+=)/).filter(Boolean);
  },
  directoryOf(pid) {
    const listing = runInUtf8("lsof", "-a", "-p", String(pid), "-d", "cwd", "-Fn");
    return /^n(\/.*)$/m.exec(listing)?.[1] ?? null;
  },
};
