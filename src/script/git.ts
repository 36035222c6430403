import { basename } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { checkoutOfGitDirectory } from "../checkout/repository.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { toBytes, toText } from "../system/text.ts";
import type { Action, GitAction } from "./effects.ts";
import type { Findings } from "./findings.ts";
import { commandMeant } from "./git-aliases.ts";
import { actionsOf, restoresByRedirection } from "./git-commands.ts";
import { optionsOf } from "./git-options.ts";
import { impliedOptions } from "./git-settings.ts";
import { discardsInSubmodules } from "./git-submodules.ts";
import { type Invocation, Options, pathFrom, UNKNOWN, UNPROVEN } from "./invocation.ts";
import type { Argument } from "./words.ts";

// Which command one run of git is, and which checkout it works on.

export interface GitRun {
  /** As a message names it. */
  program: string;
  /** After `-C`. */
  directory: string | null;
  actions: Action[];
  /** What an alias runs, whose effects come on top of `actions`. */
  inner?: { script: string; args: Argument[]; directory: string | null };
}

const VALUED_GLOBAL_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";
/** How many new checkouts, and how many of the script's settings, are looked at. */
const COUNT_LIMIT = 100;
/** Commands whose next word is part of their name, as in `git stash pop`. */
const HAVE_SUBCOMMANDS = ["stash", "worktree", "submodule", "bisect"];

/** Settings that cannot make git run a program. */
const PLAIN_SETTING = /^(alias\.|color\.|user\.|advice\.|safe\.|log\.|core\.(quotepath|abbrev|pager=(cat)?$))/i;

/**
 * Works out what one run of git does. `earlier` is what the script has done so far, and a checkout that this run makes
 * is added to it. `outputs` are the files that the run's redirections overwrite.
 */
export function gitRun(run: Invocation, earlier: Findings, outputs: string[]): GitRun {
  const { madeCheckouts, gitSettings } = earlier;
  const globals = new Options(run.args, VALUED_GLOBAL_OPTIONS, "before-operands");
  const directory = globals.values("-C").reduce<string | null>(pathFrom, run.directory);
  const settings = [...settingsInVariables(run), ...globals.values("-c").map((each) => each ?? null)];
  const overrides = [...gitSettings.slice(-COUNT_LIMIT), ...settings];
  const { words, alias } = commandMeant(globals.operands, directory, overrides);
  const [verb = "version", ...args] = words;
  const options = optionsOf(verb, [...impliedOptions(verb, optionsOf(verb, args), directory, overrides), ...args]);
  const subcommand = HAVE_SUBCOMMANDS.includes(verb ?? "") && /^[a-z]+$/.test(args[0] ?? "") ? ` ${args[0]}` : "";
  const program = verb === null ? "git" : `git ${toText(verb)}${subcommand}`;
  const actions = args[0] === "--help" || args[0] === "-h" ? [] : actionsOf(verb, options, directory);
  if (verb === "show" || verb === "cat-file") actions.push(...restoresByRedirection(options, outputs));
  const mayRunProgram =
    globals.has("--config-env --exec-path") || settings.some((each) => !PLAIN_SETTING.test(each ?? ""));
  const doubts = actions.length === 0 && (mayRunProgram || args.includes(null)) ? [UNPROVEN] : [];
  const checkouts = actions.length > 0 ? checkoutsWorkedOn(run, globals, directory) : [];
  // A folder or checkout that the script has yet to make is not part of the checkout that lies around its path now.
  const holdsDirectory = (root: string | null): boolean =>
    root === null || directory === null ? root === directory : isWithin(directory, root);
  const isInNewFolder =
    madeCheckouts.slice(-COUNT_LIMIT).some(holdsDirectory) || (directory !== null && !run.isFolder(directory));
  const madeRoot = checkoutMadeBy(program, options, directory);
  const isMade = madeRoot !== undefined && findCheckout(toText(madeRoot ?? "/"))?.root !== toText(madeRoot ?? "");
  if (isMade) madeCheckouts.push(madeRoot);
  if (isMade && madeRoot !== null && verb !== "worktree")
    actions.push({ kind: "create-repository", path: toText(madeRoot) });
  const namesGitDirectory = globals.has("--git-dir") || run.variable("GIT_DIR") !== undefined;
  const withCheckouts = (each: Action | GitAction): Action => {
    if (!isGitAction(each)) return each;
    return isInNewFolder && !namesGitDirectory ? UNKNOWN : { ...each, checkouts };
  };
  const top = isInNewFolder ? undefined : checkouts[0];
  const inSubmodules = top
    ? discardsInSubmodules({ verb, args, root: top, directory: toText(directory ?? top), actions })
    : [];
  const aliasDirectory = alias?.runsAt === "top-level" && top ? toBytes(top) : directory;
  return {
    program,
    directory,
    actions: [...new Set(actions.map(withCheckouts)), ...inSubmodules, ...doubts],
    inner: alias && { script: alias.script, args, directory: aliasDirectory },
  };
}

function isGitAction(action: Action | GitAction): action is GitAction {
  return !["write", "delete", "delete-unsettled", "create-repository", "unknown", "unproven"].includes(action.kind);
}

/** The settings that the script gives by `GIT_CONFIG_KEY_0` and its like, as `git -c` would take them. */
function settingsInVariables({ variable }: Invocation): Argument[] {
  const length = Math.min(Number(variable("GIT_CONFIG_COUNT")) || 0, COUNT_LIMIT);
  return Array.from({ length }, (_, at) => {
    const key = variable(`GIT_CONFIG_KEY_${at}`);
    return key ? `${key}=${variable(`GIT_CONFIG_VALUE_${at}`) ?? ""}` : null;
  });
}

/** The root of the checkout that the command makes: undefined if it makes none, and null if the place is not known. */
function checkoutMadeBy(program: string, { operands }: Options, directory: string | null): string | null | undefined {
  const [first, second] = operands;
  if (program === "git init") return pathFrom(directory, first === undefined ? "." : first);
  if (program === "git worktree add") return pathFrom(directory, second);
  if (program !== "git clone") return undefined;
  const nameInUrl = first && basename(first).replace(/^.*:|\.git$/g, "");
  return pathFrom(directory, second === undefined ? nameInUrl : second);
}

/** The roots of the checkouts that git works on. It may use the HEAD and index of one, and the files of another. */
function checkoutsWorkedOn({ variable }: Invocation, globals: Options, directory: string | null): string[] {
  const givenPath = (option: string, name: string): Argument | undefined =>
    globals.has(option) ? globals.value(option) : variable(name);
  const real = (path: Argument | undefined): string | null => realPath(toText(pathFrom(directory, path) ?? ""));
  const rootAround = (path: string | null): string | null => (path && findCheckout(path)?.root) ?? null;
  const gitDirectory = givenPath("--git-dir", "GIT_DIR");
  const realGitDirectory = real(gitDirectory);
  const roots = [
    gitDirectory === undefined ? rootAround(real(".")) : realGitDirectory && checkoutOfGitDirectory(realGitDirectory),
    rootAround(real(givenPath("--work-tree", "GIT_WORK_TREE"))),
  ];
  return [...new Set(roots)].filter((root) => root !== null);
}
