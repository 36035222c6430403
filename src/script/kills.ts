import { basename } from "node:path";
import { toText } from "../system/text.ts";
import type { Action } from "./effects.ts";
import { type Invocation, Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// Turns a command that kills into a read-only search for the same processes: `pkill vite` becomes `pgrep vite`.

/**
 * Programs that find processes. Every argument must match the pattern, which allows only reading and printing, because
 * cdsh may run them outside the command's sandbox.
 */
const FINDERS: Record<string, RegExp> = {
  cat: /^[^-]/,
  fuser: /^([^-].*|-[46anuvm]+)$/,
  lsof: /^([^-+].*|-[tnPwa]*([isc].*)?|\+[dD])$/,
  pgrep: /^/,
  pidof: /^/,
  ps: /^/,
};
/** The programs and arguments that are allowed after a finder in a pipeline. */
const FILTERS: Record<string, RegExp> = {
  awk: /^(\/[^/]*\/|NR *[>!=]+ *\d+)? *\{ *print +\$\d+;? *\}$/,
  cut: /^/,
  egrep: /^/,
  grep: /^/,
  head: /^/,
  sort: /^-[unr]+$/,
  tail: /^/,
  tr: /^/,
  uniq: /^$/,
};

const SIGNAL = /^-(\d+|(SIG)?(HUP|INT|QUIT|ABRT|KILL|USR[12]|ALRM|TERM|STOP|TSTP|CONT|WINCH))$/i;
const HARMLESS_SIGNAL = /^-?(0|(SIG)?(CONT|WINCH))$/i;
/** Linux cuts a process's name to this length. */
const NAME_LIMIT = 15;

export function kill(run: Invocation): Action[] {
  const [first, second] = run.args;
  if (/^-[lL]/.test(first ?? "")) return [];
  let signalWords: Argument[] = [];
  if (first === "-s" || first === "-n" || first === "--signal") signalWords = [first, second ?? null];
  else if (first && /^-[^-]/.test(first)) signalWords = [first];
  if (HARMLESS_SIGNAL.test(signalWords.at(-1) ?? "")) return [];
  const targets = run.args.slice(signalWords.length);
  const numbers = targets.filter((word) => /^-?\d+$/.test(word ?? "")).map(Number);
  const groups = numbers
    .filter((pid) => pid < 0)
    .map((pid) => [pid === -1 ? ["pgrep", "."] : ["pgrep", "-g", `${-pid}`]]);
  const searches = targets.includes(null) ? run.captured().filter(isSafeSearch) : [];
  const pids = numbers.filter((pid) => pid > 0);
  return [...killActions(run, [], pids), ...[...groups, ...searches].flatMap((search) => killActions(run, search))];
}

export function pkill(run: Invocation): Action[] {
  const { args } = run;
  const signal = args.find((word, at) => SIGNAL.test(word ?? "") || args[at - 1] === "--signal");
  if (HARMLESS_SIGNAL.test(signal ?? "")) return [];
  // Options that change what pgrep prints are left out.
  const words = args
    .filter((word) => word !== signal && !/^--(signal(=.*)?|echo|count)$/.test(word ?? ""))
    .map((word) => (/^-[cefilnovx]+$/.test(word ?? "") ? (word?.replace(/[cel]/g, "") ?? null) : word));
  return killActions(run, [["pgrep", ...words.filter((word) => word !== "-")]]);
}

export function killall(run: Invocation): Action[] {
  const signal = run.args.find((word) => SIGNAL.test(word ?? ""));
  const options = new Options(
    run.args.filter((word) => word !== signal),
    "-s -u -o -y -n --signal --user --older-than --younger-than",
  );
  if (HARMLESS_SIGNAL.test(signal ?? options.value("-s --signal") ?? "") || options.has("-l -V --list --version"))
    return [];
  const flags = [
    ...(options.has("-I --ignore-case") ? ["-i"] : []),
    ...options.values("-u --user").flatMap((user) => ["-u", user ?? null]),
  ];
  const exactNameArgs = (name: Argument): Argument[] => {
    if (name === null) return [null];
    const processName = basename(name).slice(0, NAME_LIMIT);
    return ["-x", processName.replace(/[^\w-]/g, "\\$&")];
  };
  const patterns = options.operands.map((name) => (options.has("-r -m --regexp") ? [name] : exactNameArgs(name)));
  if (patterns.length === 0 && options.has("-u --user")) return killActions(run, [["pgrep", ...flags]]);
  return patterns.flatMap((words) => killActions(run, [["pgrep", ...flags, ...words]]));
}

export function fuser(run: Invocation): Action[] {
  const withoutSignal = run.args.filter((word) => !SIGNAL.test(word ?? ""));
  const options = new Options(withoutSignal, "-n --namespace");
  const namespace = options.values("-n --namespace").flatMap((name) => ["-n", name ?? null]);
  return options.has("-k --kill") ? killActions(run, [["fuser", ...namespace, ...options.operands]]) : [];
}

/** npm's `kill-port` ends the processes that listen on the given ports. */
export function killPort(run: Invocation): Action[] {
  const ports = run.args.flatMap((word) => word?.match(/\b\d+\b/g) ?? []);
  return ports.flatMap((port) => killActions(run, [["lsof", "-ti", `tcp:${port}`, "-sTCP:LISTEN"]]));
}

function killActions({ variable }: Invocation, search: Argument[][], pids: number[] = []): Action[] {
  if (search.length + pids.length === 0 || search.some((words) => words.includes(null))) return [];
  const known = search.map((words) => words.map((word) => toText(word ?? "")));
  return [{ kind: "kill", pids, search: known, asRoot: variable("USER") === "root" }];
}

function isSafeSearch(pipeline: Argument[][]): boolean {
  return pipeline.every(([name, ...args], stage) => {
    const allowed = Object.entries(stage === 0 ? FINDERS : FILTERS).find(([known]) => known === name)?.[1];
    return allowed !== undefined && args.every((word) => word !== null && allowed.test(word));
  });
}
