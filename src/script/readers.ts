import { READ_ONLY_PROGRAMS } from "./effects.ts";
import { Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// Programs that only read with some arguments, and write or run something with others.

const GH_READS: Record<string, string> = {
  auth: "status",
  cache: "list",
  gist: "list view",
  issue: "list status view",
  label: "list",
  pr: "checks diff list status view",
  release: "list view",
  repo: "list view",
  run: "list view watch",
  search: "code commits issues prs repos",
  workflow: "list view",
};

/** For each program, whether it only reads with these arguments. */
const READS_WITH: Record<string, (args: string[]) => boolean> = {
  awk,
  gawk: awk,
  base64: without(/^-\w*o|^--o/),
  fd: without(/^(-\w*[xX]|--exec)/),
  // `-C` compiles a file of patterns into the current folder.
  file: without(/^-\w*C|^--co/),
  gh,
  hostname: (args) => args.every((word) => /^-[fsiI]$/.test(word)),
  rg: without(/^--(pre|hostname-bin)/),
  // `-D` writes a file, and `-K` closes sockets.
  ss: without(/^-\w*[DK]|^--(di|k)/),
  tree: without(/^-\w*[oR]/),
  // A second operand is where the output goes.
  xxd: (args) => new Options(args, "-c -g -l -s", "before-operands").operands.length < 2,
};

/** An unknown word is replaced by "@", which counts as an operand. */
export function isReadOnlyRun(name: string, args: Argument[]): boolean {
  if (READ_ONLY_PROGRAMS.includes(name)) return true;
  return Object.hasOwn(READS_WITH, name) && READS_WITH[name]?.(args.map((word) => word ?? "@")) === true;
}

function without(writing: RegExp): (args: string[]) => boolean {
  return (args) => !args.some((word) => writing.test(word));
}

function awk(args: string[]): boolean {
  const options = new Options(args, "-F -v", "before-operands");
  const program = options.operands[0] ?? "";
  // A `>` redirects only after a `print` of the same statement. A string could hide where that statement ends.
  const prints = /["/]/.test(program) ? /print.*>(?!=)/s : /print[^;}]*>(?!=)/;
  return options.hasOnly("-F -v") && !prints.test(program) && !/system|@|\|/.test(program.replaceAll("||", ""));
}

/** `gh api` writes no file here, whatever it asks of the server. */
function gh(args: string[]): boolean {
  const [noun = "", verb = ""] = args;
  if (args.some((word) => /^(-w|--web)$/.test(word))) return false;
  const verbs = Object.hasOwn(GH_READS, noun) ? GH_READS[noun]?.split(" ") : [];
  return ["--version", "api", "status", "version"].includes(noun) || verbs?.includes(verb) === true;
}
