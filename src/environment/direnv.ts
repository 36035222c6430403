import { basename, dirname } from "node:path";
import { isFile, stat } from "../system/files.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { printable, shellQuote, suggestedWord } from "../system/text.ts";
import { type DirectoryContext, fileIn, withMainCopy } from "./context.ts";
import { allowedPathOf, direnvFiles, direnvSettings, trustRecordsOf } from "./direnv-trust.ts";
import { mainCopyReachingAbove, rebasedPaths, trustSharingCopies } from "./other-checkouts.ts";
import {
  difference,
  type Environment,
  type Inherited,
  inflateBase64,
  type LoadRequest,
  type LoadResult,
  layerOf,
  type Problem,
  type Source,
  type VariableChanges,
  withChanges,
} from "./source.ts";

// direnv as a source of environments. A layer is what one source has changed in an environment (source.ts).

const DIRENV_VARIABLES = ["DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE", "DIRENV_WATCHES"];
const SET_BY_EVALUATING_SHELL = ["PWD", "OLDPWD", "SHLVL", "_", "SHELLOPTS", "PS1", "DIRENV_IN_ENVRC", "CDSH_INSIDE"];

interface Watch {
  path: string;
  modtime: number;
}

export const direnv: Source = { program: "direnv", mark: "DIRENV_DIFF", find, inherited, blocked, load };

function find(context: DirectoryContext, skipped: string[] = []): string[] {
  const names = direnvSettings().load_dotenv ? [".envrc", ".env"] : [".envrc"];
  for (const folder of context.folders)
    for (const name of names)
      for (const path of withMainCopy(context, fileIn(folder, name)))
        if (isFile(path) && !skipped.includes(path)) return [path];
  return [];
}

function inherited(environment: Environment): Inherited | null {
  // DIRENV_DIR is a `-` and then the path. DIRENV_DIFF holds the previous (`p`) and the new (`n`) values.
  const { DIRENV_DIFF = "", DIRENV_DIR = "-", DIRENV_WATCHES } = environment;
  const { p: before, n: after } = decoded<Record<"p" | "n", Environment>>(DIRENV_DIFF);
  const layer = layerOf(before, difference(before, after));
  // direnv sets its own variables even for a blocked file, so they alone are no layer.
  if (layer.path.length === 0 && Object.keys(layer.variables).every((name) => DIRENV_VARIABLES.includes(name)))
    return null;
  for (const name of DIRENV_VARIABLES) layer.variables[name] = environment[name] ?? null;
  const directory = realPath(DIRENV_DIR.slice(1)) ?? DIRENV_DIR.slice(1);
  const isLoaded = (file?: string): boolean =>
    file === fileIn(directory, basename(environment.DIRENV_FILE ?? ".envrc"));
  const watches = watchesIn(DIRENV_WATCHES);
  const isUnchanged = ({ path, modtime }: Watch): boolean => Math.floor((stat(path)?.mtimeMs ?? 0) / 1000) === modtime;
  const isLostTrust = ({ path, modtime }: Watch): boolean =>
    path.includes("/direnv/allow/") && modtime > 0 && stat(path) === null;
  return {
    ...layer,
    directory,
    before,
    isFrom: ([file]) => isLoaded(file) && watches.every(isUnchanged),
    hasLoaded: (file) =>
      isLoaded(file) &&
      watches.some((watch) => (realPath(watch.path) === realPath(file) && isUnchanged(watch)) || isLostTrust(watch)),
  };
}

function blocked([file = ""]: string[], context: DirectoryContext): Problem | null {
  return allowedPathOf(file, context) === null ? notAllowed(file) : null;
}

function notAllowed(file: string): Problem {
  const remedy = `The user can run \`direnv allow ${suggestedWord(dirname(file))}\``;
  return { cause: `${printable(file)} is blocked`, remedy, file, isUntrusted: true };
}

function load(request: LoadRequest): LoadResult {
  const { files, context, program, run } = request;
  const [file = ""] = files;
  const allowed = allowedPathOf(file, context);
  if (allowed === null) return { changes: null, watched: null, problem: notAllowed(file) };
  // An .envrc may call mise, which must not take MISE_YES for the user's trust, nor use the network.
  const environment = { ...request.environment, MISE_YES: undefined, MISE_OFFLINE: "1" };
  for (const name of DIRENV_VARIABLES) delete (environment as Environment)[name];
  const canUseExport = allowed === file && context.main === null;
  const mainCopy = mainCopyReachingAbove(context, file, dirname(file));
  const evaluated = mainCopy && trustSharingCopies(context, file).includes(mainCopy) ? mainCopy : file;
  const argv = canUseExport ? [program, "export", "json"] : bashEvaluationArgv(evaluated, request);
  const { isSuccess, output } = run(argv, environment, { directory: dirname(evaluated) });
  if (!isSuccess) {
    const remedy = `To see why: direnv exec ${suggestedWord(dirname(allowed))} true`;
    return { changes: null, watched: null, problem: { cause: `${printable(file)} failed`, remedy, file } };
  }
  const printed = canUseExport && output === "" ? {} : JSON.parse(output);
  const rebased = evaluated === file ? {} : rebasedPaths(context, printed);
  const changes: VariableChanges = canUseExport
    ? printed
    : asDirenvExport(file, environment, withChanges(printed, rebased));
  const venvFiles = changes.VIRTUAL_ENV ? [`${changes.VIRTUAL_ENV}/pyvenv.cfg`] : [];
  const trustFiles = [
    allowed,
    ...withMainCopy(context, file),
    ...Object.values(trustRecordsOf(allowed)),
    trustRecordsOf(file).denied,
  ];
  const watched = [
    ...watchesIn(changes.DIRENV_WATCHES).map(({ path }) => path),
    ...trustFiles,
    ...direnvFiles(),
    ...venvFiles,
  ];
  // Where nothing can be written, `layout python` names a venv that it has not made.
  const isCacheable = venvFiles.every(stat);
  return { changes, watched: isCacheable ? watched : null, trust: [trustRecordsOf(allowed).allowed].filter(stat) };
}

/**
 * A bash command that evaluates the file with direnv's library, as direnv does, and prints all the variables.
 * `direnv export` would refuse a worktree's copy of an allowed file, and its `source_up` would search wrong parents.
 */
function bashEvaluationArgv(file: string, { context, program, environment }: LoadRequest): string[] {
  const { strict_env, bash_path } = direnvSettings();
  const quotedCopies = (folder: string): string[] => withMainCopy(context, folder).map(shellQuote);
  const searchFrom = (start: number): string =>
    `set -- "$1" ${context.folders.slice(start).flatMap(quotedCopies).join(" ")}`;
  const searches = context.folders.map((folder, at) => `${quotedCopies(folder).join("|")}) ${searchFrom(at)};;`);
  // `source_up` first steps out of the worktree, perhaps into another checkout, which is not in the list.
  const above = context.folders.findIndex((folder) => !isWithin(folder, context.checkout?.root ?? folder));
  const script = `${strict_env ? "set -euo pipefail" : ""}
    eval "$("$0" stdlib)" || exit
    eval "__cdsh_$(declare -f find_up)"
    find_up() {
      case $PWD in
        ${shellQuote(dirname(context.checkout?.root ?? "/"))}) ${searchFrom(above)};;
        ${searches.join("\n")}
        *) __cdsh_find_up "$@"; return;;
      esac
      local folder
      for folder in "\${@:2}"; do [[ -f $folder/$1 ]] && echo "\${folder%/}/$1" && return; done
      return 1
    }
    ${context.main && isWithin(file, context.main) ? preferringOwnFiles(context.main, context.checkout?.root ?? "/") : ""}
    __main__ "$1" "$2" | sed '/^}$/q'
    exit "\${PIPESTATUS[0]}"`;
  const bash = bash_path ?? environment.DIRENV_BASH ?? "bash";
  return [bash, "-c", script, program, basename(file) === ".env" ? "dotenv" : "source_env", file];
}

/** Bash code that makes `dotenv` and its like, when run in the main checkout, prefer the worktree's copy of a file. */
function preferringOwnFiles(main: string, worktree: string): string {
  const wrappers = ["dotenv", "dotenv_if_exists", "source_env_if_exists"].map(
    (name) => `eval "__cdsh_$(declare -f ${name})"
    ${name}() {
      local path; path=$(expand_path "\${1:-.env}")
      local own=${shellQuote(worktree)}\${path#${shellQuote(main)}}
      if [[ $path == ${shellQuote(main)}/* ]]; then
        watch_file "$own"
        if [[ -f $own ]]; then set -- "$own"; fi
      fi
      __cdsh_${name} "$@"
    }`,
  );
  return wrappers.join("\n");
}

/** What `direnv export` would have printed, so that direnv inside the command knows what is loaded. */
function asDirenvExport(file: string, before: Environment, dumped: Environment): VariableChanges {
  const changes = difference(before, { ...dumped, DIRENV_DIR: `-${dirname(file)}`, DIRENV_FILE: file });
  for (const name of SET_BY_EVALUATING_SHELL) delete changes[name];
  const replaced = Object.fromEntries(Object.keys(changes).map((name) => [name, before[name]]));
  const diff = process
    .getBuiltinModule("node:zlib")
    .deflateSync(JSON.stringify({ p: replaced, n: withChanges({}, changes) }));
  return { ...changes, DIRENV_DIFF: diff.toString("base64").replaceAll("+", "-").replaceAll("/", "_") };
}

/** Decodes DIRENV_WATCHES. An absent file has the time 0. Earlier versions of direnv capitalize the keys. */
function watchesIn(text: string | null | undefined): Watch[] {
  const watches = text ? decoded<{ Path?: string; path?: string; Modtime?: number; modtime?: number }[]>(text) : [];
  return watches.map((each) => ({ path: each.Path ?? each.path ?? "", modtime: each.Modtime ?? each.modtime ?? 0 }));
}

function decoded<Value>(text: string): Value {
  return JSON.parse(inflateBase64(text).toString());
}
