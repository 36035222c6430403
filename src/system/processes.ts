import { linkTarget, namesIn, readText } from "./files.ts";
import { isLinux } from "./libc.ts";

export interface ProcessMark {
  pid: number | null;
  /** Tells the process from a later one with the same id. */
  processStart: string | null;
  /** The process namespace that `pid` belongs to, where the system has them. */
  namespace?: string;
}

const START_TIME_FIELD = 19;

/** Null when there is no such process. */
export function processStart(pid: number): string | null {
  if (isLinux) return statFields(pid)?.[START_TIME_FIELD] ?? null;
  const { stdout } = Bun.spawnSync(["/bin/ps", "-o", "lstart=", "-p", String(pid)], { env: { TZ: "UTC" } });
  return stdout.toString().trim() || null;
}

export function processMark(pid: number | null): ProcessMark {
  return { pid, processStart: pid === null ? null : processStart(pid), namespace: namespaceOf("self") };
}

/** The marked process's id as this process sees it, or null once it has ended. One in a container has another id here. */
export function livePid({ pid, processStart: start, namespace }: ProcessMark): number | null {
  if (pid === null || start === null) return null;
  if (namespace === undefined || namespace === namespaceOf("self")) return processStart(pid) === start ? pid : null;
  const found = namesIn("/proc").find((name) => namespaceOf(name) === namespace && processStart(+name) === start);
  return found === undefined ? null : Number(found);
}

function namespaceOf(pid: string): string | undefined {
  return linkTarget(`/proc/${pid}/ns/pid`) ?? undefined;
}

/** Every live process below `root`. */
export function descendantsOf(root: number): number[] {
  const children = Map.groupBy(parentage(), ([, parent]) => parent);
  const found = [root];
  for (const pid of found) found.push(...(children.get(pid) ?? []).map(([child]) => child));
  return found.slice(1);
}

function parentage(): [pid: number, parent: number][] {
  if (!isLinux) {
    const listing = Bun.spawnSync(["/bin/ps", "-axo", "pid=,ppid=,stat="]);
    const rows = [...listing.stdout.toString().matchAll(/(\d+) +(\d+) +[^Z ]/g)];
    return rows.map((row): [number, number] => [Number(row[1]), Number(row[2])]).filter(([pid]) => pid !== listing.pid);
  }
  return namesIn("/proc").flatMap((name): [number, number][] => {
    const fields = /^\d+$/.test(name) ? statFields(Number(name)) : null;
    return fields ? [[Number(name), Number(fields[1])]] : [];
  });
}

/** The fields of `/proc/PID/stat` from the state on; null when the process has ended. */
export function statFields(pid: number): string[] | null {
  try {
    const line = readText(`/proc/${pid}/stat`);
    const fields = line?.slice(line.lastIndexOf(")") + 2).split(" ");
    return fields && fields[0] !== "Z" ? fields : null;
  } catch {
    return null;
  }
}
