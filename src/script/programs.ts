import { basename } from "../system/paths.ts";
import type { Action, FileAction } from "./effects.ts";
import { LOOKERS } from "./effects.ts";
import { type Invocation, namedPath, Options, UNKNOWN } from "./invocation.ts";
import { fuser, kill, killall, killPort, pkill } from "./kills.ts";
import type { Argument } from "./words.ts";

// What programs other than git do. One that is not listed may do anything.

type How = (FileAction & { kind: "write" })["how"];
type Rule = (run: Invocation) => Action[];

/** Programs that only look, unless an argument matches. */
const LOOKS_UNLESS: Record<string, RegExp> = {
  awk: /[>|]|system|^-[ifE]|^--/,
  fd: /^(-\w*[xX]|--exec)/,
  find: /^-(delete|exec|ok|fprint|fls)/,
  rg: /^--(pre|hostname-bin)/,
  tree: /^-\w*[oR]/,
};

/** Addresses, and commands that print, delete or substitute: not `w` or `e`, which write and run. */
const PLAIN_SED = /^(?:[\s\d,$!;{}~+=dnNpPqQ]|\/(?:[^\\/]|\\.)*\/|s([/|#,@:])(?:(?:(?!\1)[^\\]|\\.)*\1){2}[gIim]*)*$/s;

const RULES: Record<string, Rule> = {
  rm: (run) => deletes(run, new Options(run.args).operands),
  rmdir: (run) => deletes(run, new Options(run.args).operands),
  unlink: (run) => deletes(run, run.args),
  shred: writesOperands("overwrite", "-n -s --iterations --size"),
  truncate: writesOperands("overwrite", "-s -r --size --reference"),
  touch: writesOperands("make", "-d -r -t --date --reference"),
  mkdir: writesOperands("make", "-m --mode"),
  tee: (run) => writesOperands(new Options(run.args).has("-a --append") ? "append" : "overwrite")(run),
  chmod: changesAttributes,
  chown: changesAttributes,
  chgrp: changesAttributes,
  cp: (run) => copies(run, "overwrite"),
  ln: (run) => copies(run, "replace"),
  mv: (run) => copies(run, "replace"),
  install: (run) => copies(run, "replace", "-m -o -g --mode --owner --group"),
  rsync: (run) => [
    ...writes(
      run,
      run.args.slice(-1).filter((last) => !/^-|:/.test(last ?? "")),
      "replace",
    ),
    UNKNOWN,
  ],
  dd: (run) =>
    writes(
      run,
      run.args.flatMap((word) => (word === null ? null : (/^of=(.*)/s.exec(word)?.[1] ?? []))),
      "overwrite",
    ),
  sort: (run) => writes(run, new Options(run.args, "-o --output -k -t -S -T").values("-o --output"), "overwrite"),
  uniq: (run) => writes(run, new Options(run.args, "-f -s -w").operands.slice(1), "overwrite"),
  sed,
  perl(run) {
    const isInPlace = run.args.some((word) => /^-[0-9aplnw]*i/.test(word ?? ""));
    const options = new Options(
      run.args.map((word) => word?.replace(/^(-[0-9aplnw]*i).*/s, "$1") ?? null),
      "-e -E -I -M",
    );
    return [
      ...(isInPlace ? writes(run, options.operands.slice(options.has("-e -E") ? 0 : 1), "replace") : []),
      UNKNOWN,
    ];
  },
  curl(run) {
    const options = new Options(run.args, "-o --output -H -d -X -u -A -w -F -m -b -e");
    const writesMore = options.has(
      "-O -D -c -K --remote-name-all --dump-header --cookie-jar --config --trace --stderr",
    );
    const outputs = options.values("-o --output").filter((name) => name !== "-");
    return [...writes(run, outputs, "overwrite"), ...(writesMore || run.args.includes(null) ? [UNKNOWN] : [])];
  },
  kill,
  pkill,
  killall,
  fuser,
  npx: (run) => [...(run.args.includes("kill-port") ? killPort(run) : []), UNKNOWN],
  "kill-port": killPort,
};

export function programActions(run: Invocation): Action[] {
  const { name, args } = run;
  if (LOOKERS.includes(name)) return [];
  if (Object.hasOwn(RULES, name)) return RULES[name]?.(run) ?? [];
  const writing = Object.hasOwn(LOOKS_UNLESS, name) ? LOOKS_UNLESS[name] : undefined;
  return writing && !args.some((word) => word === null || writing.test(word)) ? [] : [UNKNOWN];
}

export function writes(
  { directory }: Pick<Invocation, "directory">,
  names: (Argument | undefined)[],
  how: How,
): Action[] {
  return names.flatMap((name): Action | [] => {
    const named = namedPath(directory, name);
    if (name === "" || /^\/dev\/(?!shm\/)/.test(named?.path ?? "")) return [];
    return named ? { kind: "write", how, ...named } : UNKNOWN;
  });
}

export function deletes({ directory }: Pick<Invocation, "directory">, names: Argument[], movedTo?: string): Action[] {
  return names.flatMap((name): Action | [] => {
    const named = namedPath(directory, name);
    return name === "" ? [] : named ? { kind: "delete", movedTo, ...named } : UNKNOWN;
  });
}

function writesOperands(how: How, valued?: string): Rule {
  return (run) => writes(run, new Options(run.args, valued).operands, how);
}

/** The first operand is the mode or the owner, unless that was given like an option, as in `chmod -x`. */
function changesAttributes(run: Invocation): Action[] {
  const options = new Options(run.args);
  return writes(run, options.operands.slice(options.has("--reference -r -w -x -X") ? 0 : 1), "attributes");
}

/** `cp` and its like: to the last operand, or into it when that is a folder. */
function copies(run: Invocation, how: How, valued = ""): Action[] {
  const options = new Options(run.args, `-t --target-directory -S --suffix ${valued}`);
  const { operands } = options;
  if (run.name === "install" && options.has("-d --directory")) return writes(run, operands, "make");
  const isLoneLink = run.name === "ln" && operands.length === 1;
  const folder = options.has("-t --target-directory")
    ? options.value("-t --target-directory")
    : isLoneLink
      ? "."
      : undefined;
  const [sources, target] =
    folder === undefined ? [operands.slice(0, -1), operands.at(-1) ?? null] : [operands, folder];
  const path = namedPath(run.directory, target);
  const isExact = options.has("-T --no-target-directory") || (run.name === "ln" && options.has("-n -h"));
  const isInto =
    !isExact && (folder !== undefined || sources.length > 1 || (path !== null && run.isFolder(path.bytes)));
  const actions = sources.flatMap((source) => {
    const copy = isInto ? target && source && `${target}/${basename(source)}` : target;
    const moved = run.name === "mv" ? deletes(run, [source], namedPath(run.directory, copy)?.path) : [];
    return [...moved, ...writes(run, [copy], how)];
  });
  return options.has("-b --backup --parents") || operands.includes(null) ? [...actions, UNKNOWN] : actions;
}

function sed(run: Invocation): Action[] {
  // The backup's suffix is joined to `-i`. macOS takes it as a word of its own, which is then usually empty.
  const suffix = run.args.map((word) => /^(?:-[nErsuz]*i|--in-place=)(.+)/s.exec(word ?? "")?.[1]).find(Boolean);
  const args = run.args.filter((word) => word !== "").map((word) => word?.replace(/^(-[nErsuz]*i).*/s, "$1") ?? null);
  const options = new Options(args, "-e -f -l --expression --file");
  const hasScript = options.has("-e -f --expression --file");
  const scripts = hasScript ? options.values("-e --expression") : options.operands.slice(0, 1);
  const files = options.has("-i --in-place") ? options.operands.slice(hasScript ? 0 : 1) : [];
  const backups = suffix ? files.map((file) => file && file + suffix) : [];
  const isPlain =
    !options.has("-f --file") && scripts.every((text) => text && text.length < 4096 && PLAIN_SED.test(text));
  return [...writes(run, [...files, ...backups], "replace"), ...(isPlain ? [] : [UNKNOWN])];
}

/** For a program that runs another: its options that take a value, and how many operands come before that program. */
const WRAPPERS: Record<string, [valued: string, operands?: number]> = {
  builtin: [""],
  command: [""],
  doas: ["-u"],
  env: ["-u -C -S --unset --chdir --split-string"],
  exec: ["-a"],
  ionice: ["-c -n"],
  nice: ["-n --adjustment"],
  nohup: [""],
  setsid: [""],
  stdbuf: ["-i -o -e"],
  sudo: ["-u -g -D -p --user --group --chdir"],
  time: ["-f -o --format --output"],
  timeout: ["-k -s --kill-after --signal", 1],
  xargs: ["-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs"],
};

export interface Wrapped {
  /** Empty when it runs nothing. */
  words: Argument[];
  variables: [string, string][];
  /** Set when it runs the program somewhere else. */
  directory?: Argument;
}

/** The program that `env`, `sudo` and their like run; null for any other. */
export function unwrapped({ name, args }: Invocation): Wrapped | null {
  const [valued, skipped = 0] = (Object.hasOwn(WRAPPERS, name) && WRAPPERS[name]) || [];
  if (valued === undefined) return null;
  const options = new Options(args, valued, true);
  const rest = options.operands.slice(skipped);
  const count = rest.findIndex((word) => !/^\w+=/.test(word ?? ""));
  let words = count < 0 || (name === "command" && options.has("-v -V")) ? [] : rest.slice(count);
  if (name === "env" && options.has("-S --split-string")) words = [null];
  if (name === "xargs" && words.length > 0) {
    const mark = options.value("-I");
    words = mark ? words.map((word) => (word?.includes(mark) ? null : word)) : [...words, null];
  }
  const variables = rest.slice(0, Math.max(count, 0)).map((word) => word?.split(/=(.*)/s, 2) as [string, string]);
  if (name === "sudo" || name === "doas") variables.push(["USER", options.value("-u --user") ?? "root"]);
  return { words, variables, directory: options.value(name === "env" ? "-C --chdir" : "-D --chdir") };
}
