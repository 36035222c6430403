import { basename } from "node:path";
import { toText } from "../system/text.ts";
import type { Action } from "./effects.ts";
import { type Invocation, Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// A kill's victims are found by the programs that it would use itself, without the signal: pgrep stands in for pkill.

/** Programs that find processes, with the arguments by which each only reads and prints. cdsh may run them outside the command's sandbox. */
const FINDERS: Record<string, RegExp> = {
  cat: /^[^-]/,
  fuser: /^([^-].*|-[46anuvm]+)$/,
  lsof: /^([^-+].*|-[tnPwa]*([isc].*)?|\+[dD])$/,
  pgrep: /^/,
  pidof: /^/,
  ps: /^/,
};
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
/** Signals that end nothing. */
const IDLE_SIGNAL = /^-?(0|(SIG)?(CONT|WINCH))$/i;
/** Linux cuts a process's name to this length. */
const NAME_LIMIT = 15;

export function kill(run: Invocation): Action[] {
  const [first, second] = run.args;
  const signalWords = first === "-s" || first === "-n" || first === "--signal" ? 2 : /^-[^-]/.test(first ?? "") ? 1 : 0;
  if (/^-[lL]/.test(first ?? "") || (signalWords > 0 && IDLE_SIGNAL.test((signalWords > 1 ? second : first) ?? "")))
    return [];
  const targets = run.args.slice(signalWords);
  const numbers = targets.filter((word) => /^-?\d+$/.test(word ?? "")).map(Number);
  const groups = numbers
    .filter((pid) => pid < 0)
    .map((pid) => [pid === -1 ? ["pgrep", "."] : ["pgrep", "-g", `${-pid}`]]);
  const searches = targets.includes(null) ? run.captured().filter(isSearch) : [];
  return [
    ...ends(
      run,
      [],
      numbers.filter((pid) => pid > 0),
    ),
    ...[...groups, ...searches].flatMap((search) => ends(run, search)),
  ];
}

export function pkill(run: Invocation): Action[] {
  const { args } = run;
  const signal = args.find((word, at) => SIGNAL.test(word ?? "") || args[at - 1] === "--signal");
  if (IDLE_SIGNAL.test(signal ?? "")) return [];
  // Options that change what pgrep prints are left out.
  const words = args
    .filter((word) => word !== signal && !/^--(signal(=.*)?|echo|count)$/.test(word ?? ""))
    .map((word) => (/^-[cefilnovx]+$/.test(word ?? "") ? (word?.replace(/[cel]/g, "") ?? null) : word));
  return ends(run, [["pgrep", ...words.filter((word) => word !== "-")]]);
}

export function killall(run: Invocation): Action[] {
  const signal = run.args.find((word) => SIGNAL.test(word ?? ""));
  const options = new Options(
    run.args.filter((word) => word !== signal),
    "-s -u -o -y -n --signal --user --older-than --younger-than",
  );
  if (IDLE_SIGNAL.test(signal ?? options.value("-s --signal") ?? "") || options.has("-l -V --list --version"))
    return [];
  const flags = [
    ...(options.has("-I --ignore-case") ? ["-i"] : []),
    ...options.values("-u --user").flatMap((user) => ["-u", user ?? null]),
  ];
  const exactly = (name: Argument): Argument[] =>
    name === null
      ? [null]
      : [
          "-x",
          basename(name)
            .slice(0, NAME_LIMIT)
            .replace(/[^\w-]/g, "\\$&"),
        ];
  const patterns = options.operands.map((name) => (options.has("-r -m --regexp") ? [name] : exactly(name)));
  return (patterns.length === 0 && flags.length > 1 ? [[]] : patterns).flatMap((words) =>
    ends(run, [["pgrep", ...flags, ...words]]),
  );
}

export function fuser(run: Invocation): Action[] {
  const options = new Options(
    run.args.filter((word) => !SIGNAL.test(word ?? "")),
    "-n --namespace",
  );
  const space = options.values("-n --namespace").flatMap((name) => ["-n", name ?? null]);
  return options.has("-k --kill") ? ends(run, [["fuser", ...space, ...options.operands]]) : [];
}

/** The npm package of that name ends what listens there. */
export function killPort(run: Invocation): Action[] {
  const ports = run.args.flatMap((word) => word?.match(/\b\d+\b/g) ?? []);
  return ports.flatMap((port) => ends(run, [["lsof", "-ti", `tcp:${port}`, "-sTCP:LISTEN"]]));
}

function ends({ variable }: Invocation, search: Argument[][], pids: number[] = []): Action[] {
  if (search.length + pids.length === 0 || search.some((words) => words.includes(null))) return [];
  const known = search.map((words) => words.map((word) => toText(word ?? "")));
  return [{ kind: "kill", pids, search: known, asRoot: variable("USER") === "root" }];
}

function isSearch(pipeline: Argument[][]): boolean {
  return pipeline.every(([name, ...args], stage) => {
    const allowed = Object.entries(stage === 0 ? FINDERS : FILTERS).find(([known]) => known === name)?.[1];
    return allowed !== undefined && args.every((word) => word !== null && allowed.test(word));
  });
}
