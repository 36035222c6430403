import { linkTarget } from "./files.ts";
import { isLinux, libc } from "./libc.ts";
import { libproc } from "./libproc.ts";
import type { ProcessTable } from "./process-table.ts";
import { procfs } from "./procfs.ts";
import { psTable } from "./ps-table.ts";

// Recognises a process later on, although process ids are reused and differ between containers.

export const processTable: ProcessTable = isLinux ? procfs : withFallback(libproc(libc), psTable);

/** Picks `native` if it can find this very process. A table that cannot would make every session look ended. */
export function withFallback(native: ProcessTable, portable: ProcessTable): ProcessTable {
  return native.stat(process.pid)?.parent === process.ppid ? native : portable;
}

export interface ProcessMark {
  pid: number | null;
  /** Tells the process from a later one with the same id. */
  processStart: string | null;
  /** The process namespace that `pid` belongs to, where the system has them. */
  namespace?: string;
}

/** Null when there is no such process. */
export function processStart(pid: number): string | null {
  return processTable.stat(pid)?.start ?? null;
}

export function processMark(pid: number | null): ProcessMark {
  return { pid, processStart: pid === null ? null : processStart(pid), namespace: namespaceOf("self") };
}

/** The marked process's id in this namespace, which may differ from its id in a container. Null once it has ended. */
export function livePid({ pid, processStart: start, namespace }: ProcessMark): number | null {
  if (pid === null || start === null) return null;
  if (namespace === undefined || namespace === namespaceOf("self")) return processStart(pid) === start ? pid : null;
  return processTable.pids().find((each) => namespaceOf(each) === namespace && processStart(each) === start) ?? null;
}

/** Undefined where the system has no process namespaces. */
export function namespaceOf(pid: number | "self"): string | undefined {
  return linkTarget(`/proc/${pid}/ns/pid`) ?? undefined;
}

/** Every live process below `root`. */
export function descendantsOf(root: number): number[] {
  const children = Map.groupBy(processTable.pids(), (pid) => processTable.stat(pid)?.parent);
  const found = [root];
  for (const pid of found) found.push(...(children.get(pid) ?? []));
  return found.slice(1);
}
