import { linkTarget, namesIn, readText, realPath } from "../system/files.ts";
import { isLinux } from "../system/libc.ts";
import { basename } from "../system/path-text.ts";
import { statFields } from "../system/processes.ts";

// Most hosts hold no lock, so only the process table tells that one is running. Light enough for hooks.

export interface RunningProcess {
  pid: number;
  argv: string[];
  env: Record<string, string | undefined>;
  /** Null where the system does not tell. */
  directory: string | null;
}

export interface HostSignature {
  title: string;
  isHost(argv: string[]): boolean;
  /** The home that this process uses, by its own variables. */
  homeOf(process: RunningProcess): string;
}

const PROCESS_FILE_LIMIT = 8 << 20;

/** For `Storage.inUse`. `mayHold` narrows it, for a host whose process has only its own directory's conversations. */
export function runningOn(
  home: string,
  host: HostSignature,
  mayHold: (process: RunningProcess) => boolean = () => true,
): string | null {
  const real = (path: string): string => realPath(path) ?? path;
  const found = processes(host.isHost).find((each) => real(host.homeOf(each)) === real(home) && mayHold(each));
  return found ? `${host.title} is running (process ${found.pid})` : null;
}

/** The program or script that a command line runs, past an interpreter and its flags. */
export function programOf([program = "", ...rest]: string[]): string {
  return /^(node|nodejs|bun)$/.test(basename(program)) ? (rest.find((word) => !word.startsWith("-")) ?? "") : program;
}

/** The host that started this hook, perhaps through a shell: the pid for `startTurn` and `markOpenIn`. */
export function hostAbove(isHost: HostSignature["isHost"]): number | null {
  for (let pid = process.ppid; pid > 0; pid = parentOf(pid)) if (isHost(argumentsOf(pid))) return pid;
  return null;
}

/** Another user's process, whose variables cannot be read, cannot write this user's private storage either. */
function processes(isHost: HostSignature["isHost"]): RunningProcess[] {
  if (!isLinux) return portableProcesses(isHost);
  return namesIn("/proc").flatMap((name) => {
    const pid = Number(name);
    const argv = pid > 0 ? argumentsOf(pid) : [];
    if (argv.length === 0 || !isHost(argv)) return [];
    const variables = wordsOf(pid, "environ");
    return variables.length > 0
      ? [{ pid, argv, env: envOf(variables), directory: linkTarget(`/proc/${pid}/cwd`) }]
      : [];
  });
}

function portableProcesses(isHost: HostSignature["isHost"]): RunningProcess[] {
  return [...ps("-xww", "-o", "pid=,command=").matchAll(/^ *(\d+) (.*)$/gm)].flatMap(([, pid = "", line = ""]) => {
    const argv = line.split(" ");
    if (!isHost(argv)) return [];
    const variables = ps("-Eww", "-o", "command=", "-p", pid)
      .slice(line.length)
      .split(/ (?=\w+=)/);
    return [{ pid: Number(pid), argv, env: envOf(variables), directory: null }];
  });
}

export function argumentsOf(pid: number): string[] {
  return isLinux ? wordsOf(pid, "cmdline") : ps("-ww", "-o", "command=", "-p", String(pid)).split(" ");
}

function parentOf(pid: number): number {
  return Number(isLinux ? (statFields(pid)?.[1] ?? 0) : ps("-o", "ppid=", "-p", String(pid)));
}

function wordsOf(pid: number, file: string): string[] {
  try {
    return readText(`/proc/${pid}/${file}`, PROCESS_FILE_LIMIT)?.split("\0").filter(Boolean) ?? [];
  } catch {
    return [];
  }
}

function envOf(variables: string[]): RunningProcess["env"] {
  return Object.fromEntries(variables.map((text) => text.split(/=(.*)/s, 2)));
}

function ps(...args: string[]): string {
  return Bun.spawnSync(["/bin/ps", ...args])
    .stdout.toString()
    .trimEnd();
}
