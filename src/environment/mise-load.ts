import { isDirectory, namesIn } from "../system/files.ts";
import { absolutePath, isWithin, xdgDirectory } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { type DirectoryContext, withMainCopy, withParents } from "./context.ts";
import {
  decoded,
  EARLY_SETTINGS,
  findMiseFiles,
  globalFile,
  globalFolder,
  type MiseSession,
  readsVersionFiles,
  trustFolder,
  VERSION_FILES,
} from "./mise-files.ts";
import { trustSharingCopies } from "./other-checkouts.ts";
import {
  type Environment,
  type LoadRequest,
  type LoadResult,
  type Problem,
  pathEntries,
  pathWithout,
  type VariableChanges,
} from "./source.ts";

// Runs mise, once the user is known to trust each of the directory's files.

/** With the variables of any CI service set, mise trusts every file. So a trust check gets only these. */
const SAFE_FOR_TRUST = /^(HOME|PATH|LANG|TMPDIR|XDG_\w+|MISE_(?!YES$|CI$)\w+)$/;
const NO_SIDE_EFFECTS = { MISE_OFFLINE: "1", MISE_NO_HOOKS: "1", MISE_AUTO_INSTALL: "0", MISE_YES: undefined };

/** `unset NAME` or `export NAME=WORD`, as `mise hook-env` prints them. */
const STATEMENT = /^(?:unset (\w+)|export (\w+)=((?:'[^']*'|\\.|[^\s'\\])*))$/gms;

export async function loadMise(request: LoadRequest): Promise<LoadResult> {
  const { files, context, program, run } = request;
  const environment: Environment = { ...request.environment, ...NO_SIDE_EFFECTS, ...searchSettings(context, files) };
  const copies: string[] = [];
  for (let file = untrustedFile(request, environment); file !== null; file = untrustedFile(request, environment)) {
    const trusted = pathEntries(environment.MISE_TRUSTED_CONFIG_PATHS);
    const copy = trusted.includes(file) ? undefined : trustedCopy(request, file);
    if (copy === undefined) {
      const remedy = `The user can run \`mise trust ${suggestedWord(file)}\``;
      const problem: Problem = { cause: `${printable(file)} is not trusted`, remedy, file, isUntrusted: true };
      return { changes: null, watched: null, problem };
    }
    copies.push(copy);
    environment.MISE_TRUSTED_CONFIG_PATHS = [...trusted, file].join(":");
  }
  const hookEnv = run([program, "hook-env", "-s", "bash"], environment);
  if (!hookEnv.isSuccess) {
    const problem = { cause: `${printable(files[0] ?? globalFile())} failed`, remedy: "To see why: mise env" };
    return { changes: null, watched: null, problem };
  }

  const changes = changesIn(hookEnv.output);
  // Shims that mise has added are taken off PATH, because a shim installs its tool when it is first run.
  const shims = pathEntries(changes.PATH).filter((entry) => entry.endsWith("/shims"));
  const added = shims.filter((entry) => !pathEntries(environment.PATH).includes(entry));
  if (changes.PATH) changes.PATH = pathWithout({ PATH: changes.PATH }, added);
  if (!changes.__MISE_SESSION) return { changes, watched: null };
  const session = await decoded<MiseSession>(changes.__MISE_SESSION);
  return {
    changes,
    watched: [...copies, ...files.flatMap((file) => withMainCopy(context, file)), ...watchedBy(session, request)],
  };
}

function watchedBy(session: MiseSession, { context, files, environment }: LoadRequest): string[] {
  const { watch_files = [], tera_files = [], loaded_configs = [] } = session;
  const installs = `${environment.MISE_DATA_DIR || `${xdgDirectory("XDG_DATA_HOME", ".local/share")}/mise`}/installs`;
  const tools = namesIn(installs).map((tool) => `${installs}/${tool}`);
  // These settings bring in files that `findMiseFiles` cannot name. Watching the folders catches a new one.
  const readsMore = readsVersionFiles(loaded_configs) || files.some((file) => file.endsWith("miserc.toml"));
  const folders = readsMore
    ? context.folders.filter((each) => isWithin(each, context.checkout?.root ?? context.directory))
    : [];
  const global = [globalFolder(), `${globalFolder()}/miserc.toml`, trustFolder("trusted"), trustFolder("ignored")];
  return [...watch_files, ...tera_files, ...loaded_configs, installs, ...tools, ...folders, ...global];
}

/** The variables that make mise read just `files`, where its own search of the parent folders would find others. */
function searchSettings(context: DirectoryContext, files: string[]): Environment {
  const parents = withParents(context.directory).filter((folder) => context.folders.includes(folder));
  const isAboveCeiling = (folder: string): boolean => context.enclosing !== null && isWithin(context.enclosing, folder);
  const searched = findMiseFiles({
    ...context,
    main: null,
    folders: parents.filter((folder) => !isAboveCeiling(folder)),
  });
  const ceiling = context.enclosing === null ? {} : { MISE_CEILING_PATHS: context.enclosing };
  if (searched.join("\0") === files.join("\0")) return ceiling;
  const configs = files.filter(
    (file) => ![...EARLY_SETTINGS, ...VERSION_FILES].some((name) => file.endsWith(`/${name}`)),
  );
  const names = configs.toReversed().map((file) => (isDirectory(file) ? `${file}/*.toml` : file));
  const hidden = searched.filter((file) => !files.includes(file));
  return {
    ...ceiling,
    MISE_OVERRIDE_CONFIG_FILENAMES: names.join(":"),
    MISE_IGNORED_CONFIG_PATHS:
      [...pathEntries(process.env.MISE_IGNORED_CONFIG_PATHS), ...hidden].join(":") || undefined,
  };
}

function untrustedFile({ files, program, run }: LoadRequest, environment: Environment): string | null {
  const listConfigs = (ignored: string[]): { file: string | null; isSuccess: boolean } => {
    const paths = [...pathEntries(environment.MISE_IGNORED_CONFIG_PATHS), ...ignored].join(":") || undefined;
    const variables = { ...forTrustCheck(environment), MISE_IGNORED_CONFIG_PATHS: paths };
    const { isSuccess, errors } = run([program, "config", "ls"], variables, { stderr: "pipe" });
    // mise has no other way to say which file it refuses.
    const shown = isSuccess ? undefined : /Config files? in (.*?) (?:is|are) not trusted/s.exec(errors)?.[1];
    return { file: shown === undefined ? null : absolutePath(shown, () => "/"), isSuccess };
  };
  const all = listConfigs([]);
  if (all.isSuccess || all.file !== null || files.length < 2) return all.file;
  // A trusted file that needs an inherited variable can fail before mise reaches an untrusted one. So try each alone.
  for (const file of files) {
    const alone = listConfigs(files.filter((other) => other !== file));
    if (alone.file !== null) return alone.file;
  }
  return null;
}

/** A file with the same bytes, at the same place in another checkout, that the user has trusted. */
function trustedCopy({ context, files, environment, program, run }: LoadRequest, file: string): string | undefined {
  if (!files.includes(file) || isDirectory(file)) return undefined;
  return trustSharingCopies(context, file).find((copy) => {
    const directory = copy.replace(/(\/\.config)?(\/\.?mise)?\/[^/]+$/, "");
    const variables = { ...forTrustCheck(environment), ...NO_SIDE_EFFECTS };
    const { output } = run([program, "trust", "--show"], variables, { directory });
    const shown = output.split("\n").filter((line) => line.endsWith(": trusted"));
    return shown.some((line) => absolutePath(line.slice(0, -": trusted".length), () => "/") === directory);
  });
}

function forTrustCheck(environment: Environment): Environment {
  return Object.fromEntries(Object.entries(environment).filter(([name]) => SAFE_FOR_TRUST.test(name)));
}

/** Parses the shell code of `mise hook-env` without running it. `mise env --json` would leave the unsets out. */
function changesIn(code: string): VariableChanges {
  const changes: VariableChanges = {};
  for (const [, unset, name = "", word = ""] of code.matchAll(STATEMENT)) {
    if (unset) changes[unset] = null;
    else changes[name] = word.replace(/'([^']*)'|\\(.)/gs, (_, quoted, escaped) => quoted ?? escaped);
  }
  return changes;
}
