import { attempt } from "./errors.ts";
import { linkTarget, namesIn, readText } from "./files.ts";
import type { ProcessTable } from "./process-table.ts";

const FILE_LIMIT = 8 << 20;
/** The start time's index in /proc/PID/stat, among the fields after the program's name. */
const START_FIELD = 19;

export const procfs: ProcessTable = {
  pids: () => namesIn("/proc").flatMap((name) => Number(name) || []),
  stat(pid) {
    const line = textOf(pid, "stat");
    const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
    const start = fields[START_FIELD];
    return start === undefined || fields[0] === "Z" ? null : { parent: Number(fields[1]), start };
  },
  argumentsOf: (pid) => textOf(pid, "cmdline").split("\0").filter(Boolean),
  variablesOf: (pid) => textOf(pid, "environ").split("\0").filter(Boolean),
  directoryOf: (pid) => linkTarget(`/proc/${pid}/cwd`),
};

function textOf(pid: number, file: string): string {
  return attempt(() => readText(`/proc/${pid}/${file}`, FILE_LIMIT)) ?? "";
}
