import type { Action } from "./effects.ts";
import { type Invocation, Options, UNKNOWN, UNPROVEN, writes } from "./invocation.ts";

// What a run of sed writes, and whether its script can write or run anything else.

const FLAGS = "-E -i -n -r -s -u -z --in-place --null-data --posix --quiet --regexp-extended --separate --silent";
const VALUED = "-e -f -l --expression --file";

/** Matches one of sed's regular expressions up to its delimiter, `end`. In brackets, `end` and `\` are ordinary. */
const regexUpTo = (end: string): string =>
  String.raw`(?:(?!${end})(?:[^\\[\n]|\\.|\[\^?\]?(?:\[:\w+:\]|[^\]\n])*\]))*${end}`;

/** Matches an address, or a command that prints, deletes or edits: not `w` or `e`, which write and run. */
const PLAIN_PART = new RegExp(
  [
    String.raw`[\s\d,$!;{}~+=dDgGhHlnNpPqQxz]`,
    String.raw`\/${regexUpTo("/")}[IM]*`,
    String.raw`s([^\\\n[])${regexUpTo(String.raw`\1`)}(?:(?!\1)[^\\\n]|\\.)*\1[gIimMp\d]*(?![ \t]*[we])`,
    String.raw`y\/(?:(?:[^\\/]|\\.)*\/){2}`,
    String.raw`[aic](?:[^\\\n]|\\.?)*`,
    String.raw`[#r][^\n]*`,
    String.raw`[:btT] *\w*`,
  ].join("|"),
  "sy",
);
const SCRIPT_LIMIT = 1 << 16;

export function sed(run: Invocation): Action[] {
  // The backup's suffix is joined to `-i`. macOS takes it as a word of its own, which is then usually empty.
  const suffix = run.args.map((word) => /^(?:-[nErsuz]*i|--in-place=)(.+)/s.exec(word ?? "")?.[1]).find(Boolean);
  const args = run.args
    .filter((word, at) => word !== "" || !/^-[nErsuz]*i$/.test(run.args[at - 1] ?? ""))
    .map((word) => word?.replace(/^(-[nErsuz]*i).*/s, "$1") ?? null);
  const options = new Options(args, VALUED);
  const hasScript = options.has("-e -f --expression --file");
  const scripts = hasScript ? options.values("-e --expression") : options.operands.slice(0, 1);
  const files = options.has("-i --in-place") ? options.operands.slice(hasScript ? 0 : 1) : [];
  const backups = suffix ? files.map((file) => file && file + suffix) : [];
  const isPlain = !options.has("-f --file") && !scripts.includes(null) && isPlainScript(scripts.join("\n"));
  const areOptionsUnderstood =
    options.hasOnly(`${FLAGS} ${VALUED}`) && !args.includes(null) && !/[*/]/.test(suffix ?? "");
  const actions = writes(run, [...files, ...backups], "replace");
  if (!isPlain) return [...actions, UNKNOWN];
  return areOptionsUnderstood ? actions : [...actions, UNPROVEN];
}

function isPlainScript(script: string): boolean {
  if (script.length > SCRIPT_LIMIT) return false;
  PLAIN_PART.lastIndex = 0;
  while (PLAIN_PART.lastIndex < script.length) if (!PLAIN_PART.test(script)) return false;
  return true;
}
