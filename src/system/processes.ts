import { namesIn, readText } from "./files.ts";
import { isLinux } from "./libc.ts";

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
