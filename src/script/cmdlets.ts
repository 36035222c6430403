import type { Action } from "./effects.ts";
import { deletes, type Invocation, namedPath, UNKNOWN, writes } from "./invocation.ts";
import type { Argument } from "./words.ts";

// The files that PowerShell's own commands name.

const PATH_OPTIONS = /^-(path|literalpath|filepath)$/i;
/** The options that take no value. PowerShell also accepts their beginnings, such as `-fo`. */
const SWITCHES = "-force -recurse -append -nonewline -noclobber -notypeinformation -passthru -verbose -file -directory";
/** With one of these options, `Remove-Item` deletes only a part. */
const FILTERS = /^-(fi(?!lep)|inc|ex)/i;
const LISTERS = /^(get-childitem|gci|dir|get-item|gi)$/i;

/** `operands` are the values of the path option, and then the positional arguments. */
const CMDLETS: Record<string, (run: Invocation, operands: Argument[]) => Action[]> = {
  "add-content": (run, [path]) => writes(run, [path], "append"),
  "clear-content": (run, paths) => writes(run, paths, "overwrite"),
  "copy-item": (run, operands) => writes(run, [destinationOf(run) ?? operands.at(-1)], "overwrite"),
  "export-csv": overwritesPath,
  "move-item": (run, operands) => writes(run, [...operands, destinationOf(run)], "replace"),
  "new-item": overwritesPath,
  "out-file": overwritesPath,
  "remove-item": removeItem,
  "rename-item": (run, [path]) => writes(run, [path], "replace"),
  "set-content": overwritesPath,
  "tee-object": overwritesPath,
};

/** Null for any other program. */
export function cmdletActions(run: Invocation): Action[] | null {
  const name = run.name.toLowerCase();
  const rule = Object.hasOwn(CMDLETS, name) ? CMDLETS[name] : undefined;
  if (rule === undefined) return null;
  const isDryRun = run.args.some((word) => /^-whatif$/i.test(word ?? ""));
  return [...(isDryRun ? [] : rule(run, operandsIn(run.args)).filter((action) => action !== UNKNOWN)), UNKNOWN];
}

function overwritesPath(run: Invocation, [path]: Argument[]): Action[] {
  return writes(run, [path], "overwrite");
}

function removeItem(run: Invocation, paths: Argument[]): Action[] {
  const listed = paths.length === 0 || paths.includes(null) ? deletesWithin(run, listedPaths(run)) : [];
  const hasFilter = run.args.some((word) => FILTERS.test(word ?? ""));
  return [...listed, ...(hasFilter ? deletesWithin(run, paths) : deletes(run, paths))];
}

/** The paths that an earlier command lists, into the pipeline or a variable. */
function listedPaths(run: Invocation): Argument[] {
  const firstCommands = run.captured().map((pipeline) => pipeline[0] ?? []);
  return firstCommands.flatMap(([name, ...args]) => (LISTERS.test(name ?? "") ? operandsIn(args) : []));
}

function deletesWithin({ directory }: Invocation, paths: Argument[]): Action[] {
  return paths
    .flatMap((path) => namedPath(directory, path) ?? [])
    .map((named) => ({ kind: "delete-within", isEverything: false, ...named }));
}

function operandsIn(args: Argument[]): Argument[] {
  const isValue = (at: number): boolean => takesValue(args[at - 1]?.toLowerCase() ?? "");
  const positional = args.filter((word, at) => !word?.startsWith("-") && !isValue(at));
  return [...valuesOf(args, PATH_OPTIONS), ...positional];
}

function takesValue(word: string): boolean {
  return word.startsWith("-") && !word.includes(":") && !SWITCHES.includes(word);
}

function destinationOf({ args }: Invocation): Argument | undefined {
  return valuesOf(args, /^-destination$/i)[0];
}

function valuesOf(args: Argument[], option: RegExp): Argument[] {
  return args.filter((_, at) => option.test(args[at - 1] ?? ""));
}
