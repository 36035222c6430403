import { stat } from "../system/files.ts";
import { dirname, xdgDirectory } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";
import {
  type Changes,
  type Environment,
  entriesOf,
  inflated,
  type Loaded,
  type Loading,
  type Place,
  pathWithout,
  reverted,
  type Source,
} from "./source.ts";

const FILES = ["mise", ".mise", "mise/config", ".mise/config", ".config/mise", ".config/mise/config", ".rtx"];
const OTHER_FILES = [".tool-versions", "mise/conf.d", ".mise/conf.d", ".config/mise/conf.d"];

/** With the variables of any CI service set, mise trusts every file. So trust is asked about with only these. */
const HARMLESS = /^(HOME|PATH|LANG|TMPDIR|XDG_\w+|MISE_(?!YES$|CI$)\w+)$/;
const QUIET = { MISE_OFFLINE: "1", MISE_NO_HOOKS: "1", MISE_AUTO_INSTALL: "0", MISE_YES: undefined };

export const mise: Source = {
  program: "mise",
  find({ folders }) {
    const variants = ["", ...(process.env.MISE_ENV?.split(",").map((name) => `.${name}`) ?? [])];
    const endings = variants.flatMap((variant) => [`${variant}.toml`, `${variant}.local.toml`]);
    const names = [...FILES.flatMap((stem) => endings.map((ending) => stem + ending)), ...OTHER_FILES];
    const paths = folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));
    return [...paths, globalFile()].filter((path) => stat(path) !== null);
  },
  inheritedFrom: ({ __MISE_DIFF }) => (__MISE_DIFF ? "" : null),
  unload,
  load,
};

async function unload(environment: Environment): Promise<Changes> {
  const diff = await decoded<{ old: Environment; new: Environment; path: string[] }>(environment.__MISE_DIFF ?? "");
  const own = { __MISE_DIFF: null, __MISE_SESSION: null, __MISE_ORIG_PATH: null };
  return { ...reverted(environment, diff.old, diff.new), ...own, PATH: pathWithout(environment, diff.path) };
}

async function load({ files, environment, place, run }: Loading): Promise<Loaded> {
  const settings = { ...QUIET, ...ceiling(place) };
  const harmless = Object.fromEntries(Object.entries(environment).filter(([name]) => HARMLESS.test(name)));
  const listing = run(["config", "ls", "--json"], { ...harmless, ...settings }, { errors: true });
  const hook = listing.isSuccess ? run(["hook-env", "-s", "bash"], { ...environment, ...settings }) : listing;
  if (!hook.isSuccess) {
    const untrusted = /Config files? in (.*?) (?:is|are) not trusted/s.exec(listing.errors)?.[1];
    const trust = `mise trust ${untrusted?.startsWith("~/") ? `~/${suggestedWord(untrusted.slice(2))}` : suggestedWord(untrusted ?? "")}`;
    const problem = untrusted
      ? `${printable(untrusted)} is not trusted, so commands run without it. The user can run \`${trust}\``
      : `${printable(files[0] ?? "")} failed, so commands run without it. To see why: mise env`;
    return { changes: {}, watched: null, problem };
  }

  const changes = await changesIn(hook.output);
  // A shim installs its tool when it is first run.
  const shims = entriesOf(changes.PATH).filter((entry) => entry.endsWith("/shims"));
  const added = shims.filter((entry) => !entriesOf(environment.PATH).includes(entry));
  if (changes.PATH) changes.PATH = pathWithout({ PATH: changes.PATH }, added);
  if (!changes.__MISE_SESSION) return { changes, watched: null };
  const session = await decoded<{ watch_files?: string[]; tera_files?: string[] }>(changes.__MISE_SESSION);
  const listed: { path: string; tools: string[] }[] = JSON.parse(listing.output);
  const data = environment.MISE_DATA_DIR || `${xdgDirectory("XDG_DATA_HOME", ".local/share")}/mise`;
  const watched = [
    ...(session.watch_files ?? []),
    ...(session.tera_files ?? []),
    ...listed.flatMap(({ path, tools }) => [path, ...tools.map((tool) => `${data}/installs/${tool}`)]),
    ...place.folders.map((folder) => `${folder}/.miserc.toml`),
    dirname(globalFile()),
  ];
  return { changes, watched };
}

/** `mise env --json` leaves unsets out, so they are read from the shell code, which is not run. */
async function changesIn(code: string): Promise<Changes> {
  const changes: Changes = {};
  for (const [statement, word] of (await import("../script/parser.ts")).literalWords(code)) {
    const [name, value] = word?.split(/=(.*)/s) ?? [];
    if (name && (statement === "unset" || statement === "export")) changes[name] = value ?? null;
  }
  return changes;
}

/** Keeps a worktree that lies inside another checkout from that one's files. */
function ceiling({ folders }: Place): Environment {
  const top = folders.at(-1) ?? "/";
  return top === "/" ? {} : { MISE_CEILING_PATHS: dirname(top) };
}

function globalFile(): string {
  const { MISE_GLOBAL_CONFIG_FILE, MISE_CONFIG_DIR } = process.env;
  return (
    MISE_GLOBAL_CONFIG_FILE || `${MISE_CONFIG_DIR || `${xdgDirectory("XDG_CONFIG_HOME", ".config")}/mise`}/config.toml`
  );
}

async function decoded<Value>(text: string): Promise<Value> {
  return (await import("@msgpack/msgpack")).decode(inflated(text)) as Value;
}
