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
/** In /proc/net/tcp: the local port, the state LISTEN (0A), and five columns later the inode. */
const LISTENING_ROW = /:(\w{4}) \S+ 0A(?: +\S+){5} +(\d+)/g;

export function listeners(): Listeners {
  return isLinux ? listenersInProc() : listenersByLsof();
}

function listenersInProc(): Listeners {
  const bySocket = new Map<string, number>();
  for (const [, port = "", inode] of `${netTable("tcp")}${netTable("tcp6")}`.matchAll(LISTENING_ROW))
    bySocket.set(`socket:[${inode}]`, Number.parseInt(port, 16));
  const portsOf = (pid: number): number[] => {
    if (bySocket.size === 0) return [];
    const openFiles = namesIn(`/proc/${pid}/fd`).map((name) => linkTarget(`/proc/${pid}/fd/${name}`) ?? "");
    return sortedUnique(openFiles.flatMap((file) => bySocket.get(file) ?? []));
  };
  return { ports: new Set(bySocket.values()), portsOf };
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
