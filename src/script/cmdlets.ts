import type { Action } from "./effects.ts";
import { deletes, type Invocation, UNKNOWN, writes } from "./invocation.ts";
import type { Argument } from "./words.ts";

// The files that PowerShell's own commands name.

const PATH_OPTIONS = /^-(path|literalpath|filepath)$/i;
const SWITCHES = /^-(force|recurse|append|nonewline|noclobber|passthru|verbose)$/i;
/** With one of these options, `Remove-Item` deletes only a part, or nothing. */
const FILTERS = /^-(fi(?!lep)|inc|ex|wh)/i;

const CMDLETS: Record<string, (run: Invocation, first: Argument[], second: Argument[]) => Action[]> = {
  "add-content": (run, paths) => writes(run, paths, "append"),
  "clear-content": (run, paths) => writes(run, paths, "overwrite"),
  "copy-item": (run, _, targets) => writes(run, targets, "overwrite"),
  "move-item": (run, paths, targets) => writes(run, [...paths, ...targets], "replace"),
  "new-item": (run, paths) => writes(run, paths, "overwrite"),
  "out-file": (run, paths) => writes(run, paths, "overwrite"),
  "remove-item": (run, paths) => (run.args.some((word) => FILTERS.test(word ?? "")) ? [] : deletes(run, paths)),
  "set-content": (run, paths) => writes(run, paths, "overwrite"),
};

/** Null for any other program. */
export function cmdletActions(run: Invocation): Action[] | null {
  const name = run.name.toLowerCase();
  if (!Object.hasOwn(CMDLETS, name)) return null;
  const { args } = run;
  const valuesOf = (option: RegExp): Argument[] => args.filter((_, at) => option.test(args[at - 1] ?? ""));
  const isValue = (at: number): boolean => args[at - 1]?.startsWith("-") === true && !SWITCHES.test(args[at - 1] ?? "");
  const positional = args.filter((word, at) => !word?.startsWith("-") && !isValue(at));
  const [first, second] = [...valuesOf(PATH_OPTIONS), ...positional];
  const splitAtCommas = (word: Argument | undefined): Argument[] =>
    word === undefined ? [] : (word?.split(",") ?? [null]);
  return [
    ...(CMDLETS[name]?.(run, splitAtCommas(first), splitAtCommas(valuesOf(/^-destination$/i)[0] ?? second)) ?? []),
    UNKNOWN,
  ];
}
