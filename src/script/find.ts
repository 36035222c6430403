import { basename } from "node:path";
import type { Action } from "./effects.ts";
import { type Invocation, namedPath, UNKNOWN, UNPROVEN, UNSETTLED } from "./invocation.ts";
import { isReadOnlyRun } from "./readers.ts";
import type { Argument } from "./words.ts";

// What a run of find deletes, by itself or through the programs that get its results.

const REMOVERS: readonly string[] = ["rm", "rmdir", "shred", "unlink"];
const EXEC_OPTION = /^-(exec|ok)(dir)?$/;
/** Words of an expression that let every entry through. */
const NO_FILTER = /^-(delete|depth|d|print0?|xdev|mount|mindepth|maxdepth|type|[df]|\d+)$|^(\d+|[df])$/;

interface Search {
  starts: Argument[];
  /** The expression, without the commands that it runs. */
  tests: Argument[];
  commands: Argument[][];
}

export function find(run: Invocation): Action[] {
  const search = parseSearch(run.args);
  const remover = search.commands.find(([name]) => REMOVERS.includes(basename(name ?? "")));
  if (remover || search.tests.includes("-delete")) return [...deletionsOf(run, search, remover ?? []), UNKNOWN];
  const writes = search.tests.some((word) => /^-(fprint|fls)/.test(word ?? ""));
  if (writes || search.commands.some(([name, ...args]) => !isReadOnlyRun(name ?? "", args))) return [UNKNOWN];
  return run.args.includes(null) ? [UNPROVEN] : [];
}

/** What `rm` or its like deletes if its operands are the output of an earlier `find` in the script. */
export function deletionsOfFound(run: Invocation): Action[] {
  return run.captured().flatMap(([first, ...filters]) => {
    const [name, ...args] = first ?? [];
    if (name !== "find") return [];
    const search = parseSearch(args);
    // Only a pipe straight into `xargs` passes on every result. Anything else counts as an unknown test, null.
    const tests = run.isRunByXargs && filters.length === 0 ? search.tests : [null];
    return deletionsOf(run, { ...search, tests }, [run.name, ...run.args]);
  });
}

function parseSearch(args: Argument[]): Search {
  const afterOptions = args.findIndex((word) => !/^-([EHLPXsx]+|O\d)$/.test(word ?? ""));
  const words = args.slice(Math.max(0, afterOptions));
  const expressionAt = words.findIndex((word) => /^(-.|[(!]$)/.test(word ?? ""));
  const starts = expressionAt < 0 ? words : words.slice(0, expressionAt);
  const search: Search = { starts: starts.length > 0 ? starts : ["."], tests: [], commands: [] };
  let command: Argument[] | null = null;
  for (const word of words.slice(starts.length)) {
    if (command === null && EXEC_OPTION.test(word ?? "")) {
      command = [];
      search.commands.push(command);
    } else if (command === null) search.tests.push(word);
    else if (word === ";" || (word === "+" && command.at(-1) === "{}")) command = null;
    else command.push(word);
  }
  return search;
}

function deletionsOf({ directory }: Invocation, { starts, tests, commands }: Search, remover: Argument[]): Action[] {
  const type = tests.includes("-type") ? tests[tests.indexOf("-type") + 1] : undefined;
  const isRecursive = remover.some((word) => /^-\w*r|^--recursive/i.test(word ?? ""));
  const reachesNestedFiles = !tests.includes("-maxdepth") && type !== "d" && remover[0] !== "rmdir";
  const isEverything =
    commands.every((command) => command === remover) &&
    tests.every((word) => NO_FILTER.test(word ?? "?")) &&
    (reachesNestedFiles || (isRecursive && type !== "f"));
  return starts.map((start) => {
    const named = namedPath(directory, start);
    return named ? { kind: "delete-within", isEverything, ...named } : UNSETTLED;
  });
}
