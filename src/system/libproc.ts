import type { libc } from "./libc.ts";
import type { ProcessTable } from "./process-table.ts";

// The process table on macOS. The numbers are from <sys/proc_info.h> and <sys/sysctl.h>. The kernel hides the
// variables of Apple's own programs, such as /bin/zsh.

const BSD_INFO = { flavor: 3, size: 136, status: 4, parent: 16, seconds: 120, microseconds: 128 };
const VNODE_PATHS = { flavor: 9, size: 2352, directory: 152 };
const ZOMBIE = 5;
const KERN_PROCARGS2 = [1, 49];
const ARGUMENTS_LIMIT = 1 << 20;
const PID_LIMIT = 100_000;

export function libproc(calls: Pick<typeof libc, "proc_listallpids" | "proc_pidinfo" | "sysctl">): ProcessTable {
  const infoOf = (pid: number, { flavor, size }: { flavor: number; size: number }): Buffer | null => {
    const info = Buffer.alloc(size);
    return calls.proc_pidinfo(pid, flavor, 0, info, size) === size ? info : null;
  };

  /** sysctl gives argc, the program's path, padding, the arguments, and variables up to an empty one. */
  const argumentsAndVariablesOf = (pid: number): { argv: string[]; variables: string[] } => {
    const block = Buffer.allocUnsafe(ARGUMENTS_LIMIT);
    const size = BigUint64Array.of(BigInt(ARGUMENTS_LIMIT));
    const name = Int32Array.of(...KERN_PROCARGS2, pid);
    if (calls.sysctl(name, name.length, block, size, null, 0) !== 0) return { argv: [], variables: [] };
    const text = block.toString("utf8", 4, Number(size[0]));
    const strings = text.replace(/^[^\0]*\0+/, "").split("\0");
    const argv = strings.splice(0, block.readInt32LE(0)).filter(Boolean);
    // A process that sets its title fills the rest of its arguments with zeros.
    const rest = strings.slice(Math.max(0, strings.findIndex(Boolean)));
    return { argv, variables: rest.slice(0, Math.max(0, rest.indexOf(""))) };
  };

  return {
    pids() {
      const pids = new Int32Array(PID_LIMIT);
      return [...pids.subarray(0, Math.max(0, calls.proc_listallpids(pids, pids.byteLength)))].filter(Boolean);
    },
    stat(pid) {
      const info = infoOf(pid, BSD_INFO);
      if (info === null || info.readUInt32LE(BSD_INFO.status) === ZOMBIE) return null;
      const start = `${info.readBigUInt64LE(BSD_INFO.seconds)}.${info.readBigUInt64LE(BSD_INFO.microseconds)}`;
      return { parent: info.readUInt32LE(BSD_INFO.parent), start };
    },
    argumentsOf: (pid) => argumentsAndVariablesOf(pid).argv,
    variablesOf: (pid) => argumentsAndVariablesOf(pid).variables,
    directoryOf(pid) {
      const info = infoOf(pid, VNODE_PATHS);
      return info?.toString("utf8", VNODE_PATHS.directory, info.indexOf(0, VNODE_PATHS.directory)) || null;
    },
  };
}
