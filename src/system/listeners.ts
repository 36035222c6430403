import { attempt } from "./errors.ts";
import { linkTarget, namesIn, readText } from "./files.ts";
import { isLinux } from "./libc.ts";
import { runSystemProgram } from "./system-programs.ts";

/** The TCP ports that are listened on, as they are now. */
export interface Listeners {
  ports: Set<number>;
  /** Empty for a process that cannot be looked into, such as another user's. */
  portsOf(pid: number): number[];
}

const TABLE_LIMIT = 64 << 20;

export function listeners(): Listeners {
  return isLinux ? listenersInProc() : listenersByLsof();
}

function listenersInProc(): Listeners {
  const bySocket = new Map<string, number>();
  // The local port, the state LISTEN, and five columns later the inode.
  for (const [, port = "", inode] of `${netTable("tcp")}${netTable("tcp6")}`.matchAll(
    /:(\w{4}) \S+ 0A(?: +\S+){5} +(\d+)/g,
  ))
    bySocket.set(`socket:[${inode}]`, Number.parseInt(port, 16));
  const portsOf = (pid: number): number[] =>
    bySocket.size === 0
      ? []
      : namesIn(`/proc/${pid}/fd`).flatMap((name) => bySocket.get(linkTarget(`/proc/${pid}/fd/${name}`) ?? "") ?? []);
  return { ports: new Set(bySocket.values()), portsOf: (pid) => sortedUnique(portsOf(pid)) };
}

function netTable(name: string): string {
  return attempt(() => readText(`/proc/net/${name}`, TABLE_LIMIT)) ?? "";
}

/** For macOS, which always has lsof. */
export function listenersByLsof(): Listeners {
  const byProcess = new Map<number, number[]>();
  for (const record of runSystemProgram(["lsof", "-nPw", "-iTCP", "-sTCP:LISTEN", "-Fpn"]).split(/^p/m).slice(1)) {
    const ports = [...record.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port));
    byProcess.set(Number.parseInt(record, 10), sortedUnique(ports));
  }
  return { ports: new Set([...byProcess.values()].flat()), portsOf: (pid) => byProcess.get(pid) ?? [] };
}

function sortedUnique(ports: number[]): number[] {
  return [...new Set(ports)].sort((a, b) => a - b);
}
