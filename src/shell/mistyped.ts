import { closeSync, openSync, readSync } from "node:fs";
import { isCommandName } from "../system/arguments.ts";
import { attempt } from "../system/errors.ts";
import { findProgram, isFile, stat } from "../system/files.ts";

// Tells a mistyped cdsh command from a shell's arguments that have no `-c`, such as a script's name.

// biome-ignore format: a plain list of words
const BASH_LONG_OPTIONS = [
  "--", "--debug", "--debugger", "--dump-po-strings", "--dump-strings", "--init-file", "--login", "--noediting",
  "--noprofile", "--norc", "--posix", "--pretty-print", "--rcfile", "--restricted", "--verbose", "--wordexp",
];
/** Commands of git that people also use as names of files, as in `git diff > diff`. */
const OUTPUT_FILE_NAMES = ["diff", "log", "list", "show"];
/** bash takes a file for a binary if a NUL comes before the first newline, within this many bytes. */
const SNIFF_BYTES = 80;

export function isMistypedCommand(args: string[], shellName: string): boolean {
  const [first] = args;
  if (first === undefined) return false;
  if (first.startsWith("-")) {
    const isUnknownOption = shellName === "bash" && first.startsWith("--") && !BASH_LONG_OPTIONS.includes(first);
    return isUnknownOption || (/^(--\w|-y$)/.test(first) && isCommandName(args[1] ?? ""));
  }
  if (!/^\w[\w-]*$/.test(first)) return false;
  if (isFile(first)) return OUTPUT_FILE_NAMES.includes(first) && ((stat(first)?.mode ?? 0) & 0o111) === 0;
  // The shell looks for a script on PATH too.
  const program = findProgram(first, process.env.PATH);
  return program === null || attempt(() => isShellScript(program)) === false;
}

function isShellScript(path: string): boolean {
  const start = Buffer.alloc(SNIFF_BYTES);
  const descriptor = openSync(path, "r");
  try {
    const [line = ""] = start.toString("latin1", 0, readSync(descriptor, start)).split("\n");
    return line.startsWith("#!") ? /sh\b/.test(line) : !line.includes("\0");
  } finally {
    closeSync(descriptor);
  }
}
