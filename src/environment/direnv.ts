import { isLinked } from "../checkout/checkout.ts";
import { namesIn, stat } from "../system/files.ts";
import { dirname, homeDirectory, xdgDirectory } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";
import {
  type Changes,
  type Environment,
  entriesOf,
  inflated,
  type Loaded,
  type Loading,
  pathWithout,
  reverted,
  type Source,
} from "./source.ts";

const OWN_VARIABLES: Changes = { DIRENV_DIFF: null, DIRENV_DIR: null, DIRENV_FILE: null, DIRENV_WATCHES: null };

export const direnv: Source = {
  program: "direnv",
  find({ folders }) {
    const folder = folders.find((each) => stat(`${each}/.envrc`)?.kind === "file");
    return folder === undefined ? [] : [`${folder}/.envrc`];
  },
  inheritedFrom: ({ DIRENV_DIFF, DIRENV_DIR }) => (DIRENV_DIFF ? (DIRENV_DIR?.slice(1) ?? "") : null),
  unload,
  load,
};

/** direnv's own unloading would restore the whole old PATH, and lose what the host has added since. */
function unload(environment: Environment): Changes {
  const { p: before, n: after }: Record<"p" | "n", Environment> = decoded(environment.DIRENV_DIFF ?? "");
  const added = entriesOf(after.PATH).filter((entry) => !entriesOf(before.PATH).includes(entry));
  return { ...reverted(environment, before, after), ...OWN_VARIABLES, PATH: pathWithout(environment, added) };
}

function load({ files: [file = ""], environment, place, run }: Loading): Loaded {
  // Later versions number the answer, with 0 for allowed, and export nothing for a denied file without a word.
  if (/^Found RC allowed (false|[12])$/m.test(run(["status"], environment).output)) {
    const isWorktree = place.checkout !== null && isLinked(place.checkout);
    const pool = isWorktree
      ? `. To allow every worktree there, add ${printable(dirname(place.checkout?.root ?? "/"))} to \`[whitelist] prefix\` in direnv.toml`
      : "";
    const problem = `${printable(file)} is blocked, so commands run without it. The user can run \`direnv allow ${suggestedWord(dirname(file))}\`${pool}`;
    return { changes: {}, watched: null, problem };
  }
  // An .envrc may call mise, which must not take these for the user's trust, nor use the network.
  const { isSuccess, output } = run(["export", "json"], { ...environment, MISE_YES: undefined, MISE_OFFLINE: "1" });
  if (!isSuccess) {
    const problem = `${printable(file)} failed, so commands run without it. To see why: direnv exec ${suggestedWord(dirname(file))} true`;
    return { changes: {}, watched: null, problem };
  }
  const changes: Changes = JSON.parse(output || "{}");
  const watches: { Path?: string; path?: string }[] = changes.DIRENV_WATCHES ? decoded(changes.DIRENV_WATCHES) : [];
  const venv = changes.VIRTUAL_ENV ? [`${changes.VIRTUAL_ENV}/pyvenv.cfg`] : [];
  const watched = [...watches.map(({ Path, path }) => Path ?? path ?? ""), ...ownFiles(environment), ...venv];
  // Where nothing can be written, `layout python` names a venv that it has not made.
  return { changes, watched: venv.every(stat) ? watched : null };
}

function ownFiles({ DIRENV_CONFIG }: Environment): string[] {
  const folder = DIRENV_CONFIG || `${xdgDirectory("XDG_CONFIG_HOME", ".config")}/direnv`;
  const names = [
    "direnv.toml",
    "config.toml",
    "direnvrc",
    "lib",
    ...namesIn(`${folder}/lib`).map((name) => `lib/${name}`),
  ];
  return [`${homeDirectory()}/.direnvrc`, ...names.map((name) => `${folder}/${name}`)];
}

function decoded<Value>(text: string): Value {
  return JSON.parse(inflated(text).toString());
}
