import { absolutePath, basename, resolve } from "../system/paths.ts";
import { toBytes, toText } from "../system/text.ts";
import { changesDirectory, literalTarget } from "./directory-commands.ts";
import { parseCommands, type SimpleCommand, type Word } from "./parser.ts";

/** A program that a script runs, as far as its text tells. Null stands for what only the shell can know. */
export interface Program {
  /** Its file name, past words such as `env` and `sudo`. */
  name: string | null;
  args: (string | null)[];
  directory: string | null;
  /** The text before its name, which holds the variables that are set for it. */
  preamble: string;
  /** The files that its redirections write. */
  outputs: (string | null)[];
  /** It sends its errors elsewhere. */
  hidesErrors: boolean;
}

const WRAPPERS = /^(command|builtin|exec|env|sudo|nice|nohup|time|timeout|stdbuf)$/;
const WRAPPER_ARGUMENT = /^(-.*|\w+=.*|[\d.]+[smh]?)$/s;
const NESTING_LIMIT = 3;

/** Those of `bash -c TEXT` included. Null when the script is not understood. It holds one character a byte. */
export function programsOf(script: string, start: string | null, depth = 0): Program[] | null {
  const commands = parseCommands(script);
  if (commands === null) return null;
  const places = [{ until: Number.POSITIVE_INFINITY, directory: start }];
  return commands.flatMap((command) => {
    while (command.start >= (places.at(-1)?.until ?? Number.POSITIVE_INFINITY)) places.pop();
    const directory = places.at(-1)?.directory ?? null;
    if (changesDirectory(command) && command.inFunction === undefined) {
      const until = command.subshellEnd ?? Number.POSITIVE_INFINITY;
      places.push({ until, directory: pathFrom(directory, literalTarget(command)) });
    }
    const program = programOf(script, command, directory);
    const inner = depth < NESTING_LIMIT ? innerScript(program) : null;
    return (inner && programsOf(toBytes(inner), directory, depth + 1)) || program;
  });
}

export function pathFrom(directory: string | null, path: string | null | undefined): string | null {
  if (path === null || path === undefined) return null;
  return path.startsWith("/") ? resolve(path) : directory && resolve(directory, path);
}

function programOf(script: string, command: SimpleCommand, directory: string | null): Program {
  const { words } = command;
  let at = 0;
  while (WRAPPERS.test(basename(words[at]?.literal ?? ""))) {
    do at++;
    while (WRAPPER_ARGUMENT.test(words[at]?.raw ?? ""));
  }
  const [name = "", ...args] = words.slice(at).map(textOf);
  return {
    name: words[at]?.raw === "[" ? "[" : name && basename(name),
    args,
    directory,
    preamble: toText(script.slice(command.start, words[at]?.start ?? command.start)),
    outputs: command.outputs.map(textOf),
    hidesErrors: /\s[2&]>(?!&1)/.test(script.slice(command.start, command.end)),
  };
}

function textOf({ literal, raw }: Word): string | null {
  if (literal === null || /^[^'"]*[*?[]/.test(raw) || /^[^'"]*\{.*(,|\.\.)/.test(raw)) return null;
  const text = toText(literal);
  return /^~(\/|$)/.test(raw) ? absolutePath(text, resolve) : text;
}

function innerScript({ name, args }: Program): string | null {
  if (name === "eval") return args.includes(null) ? null : args.join(" ");
  const flag = /^(ba|z|da)?sh$/.test(name ?? "") ? args.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word ?? "")) : -1;
  return flag < 0 ? null : (args[flag + 1] ?? null);
}
