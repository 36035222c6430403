import { type Invocation, Options } from "./invocation.ts";
import { SENSITIVE_VARIABLE } from "./proof.ts";
import type { Argument } from "./words.ts";

/** For a program that runs another: its options that take a value, and how many operands come before that program. */
const WRAPPERS: Record<string, [valued: string, operands?: number]> = {
  builtin: [""],
  command: [""],
  doas: ["-u"],
  env: ["-u -C -S --unset --chdir --split-string"],
  exec: ["-a"],
  ionice: ["-c -n"],
  nice: ["-n --adjustment"],
  nocorrect: [""],
  noglob: [""],
  nohup: [""],
  setsid: [""],
  stdbuf: ["-i -o -e"],
  sudo: ["-u -g -D -p --user --group --chdir"],
  time: ["-f -o --format --output"],
  timeout: ["-k -s --kill-after --signal", 1],
  xargs: ["-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs"],
};

const HARMLESS_FLAGS = "-0 -V -p -r -t -v --no-run-if-empty --null";

export interface Wrapped {
  /** Empty when it runs nothing. */
  words: Argument[];
  variables: [string, string][];
  /** Set when it runs the program somewhere else. */
  directory?: Argument;
  /** Whether it has an option or a variable that could make it write what its program does not name. */
  isDoubtful: boolean;
}

/** The program that `env`, `sudo` and their like run; null for any other. */
export function unwrapped({ name, args }: Invocation): Wrapped | null {
  const wrapper = Object.hasOwn(WRAPPERS, name) ? WRAPPERS[name] : undefined;
  if (wrapper === undefined) return null;
  const [valued, skipped = 0] = wrapper;
  const options = new Options(args, valued, "before-operands");
  const rest = options.operands.slice(skipped);
  const programAt = rest.findIndex((word) => !/^\w+=/.test(word ?? ""));
  const onlyLooksUp = name === "command" && options.has("-v -V");
  let words = programAt < 0 || onlyLooksUp ? [] : rest.slice(programAt);
  if (name === "env" && options.has("-S --split-string")) words = [null];
  if (name === "xargs" && words.length > 0) {
    const placeholder = options.value("-I");
    words = placeholder ? words.map((word) => (word?.includes(placeholder) ? null : word)) : [...words, null];
  }
  const assignments = rest.slice(0, Math.max(programAt, 0));
  const variables = assignments.map((word) => word?.split(/=(.*)/s, 2) as [string, string]);
  if (name === "sudo" || name === "doas") variables.push(["USER", options.value("-u --user") ?? "root"]);
  const isDoubtful =
    !options.hasOnly(`${HARMLESS_FLAGS} ${valued}`) ||
    // The walk has expanded patterns, which zsh does not do after `noglob`.
    name === "noglob" ||
    (name === "time" && options.has("-o --output")) ||
    assignments.some((word) => SENSITIVE_VARIABLE.test(word ?? ""));
  return { words, variables, isDoubtful, directory: options.value(name === "env" ? "-C --chdir" : "-D --chdir") };
}
