import { findCheckout, findTrustedCheckout } from "../checkout/checkout.ts";
import { askGit } from "../checkout/git.ts";
import { stat } from "../system/files.ts";
import { basename, dirname, isWithin } from "../system/paths.ts";
import { type Changes, type Loaded, pathWithout, type Source } from "./source.ts";

/** Nothing of it is run: its `activate` script only sets these variables, and a copy's names the original. */
export const venv: Source = {
  find({ folders, checkout, workspace }) {
    if (checkout === null) return [];
    const inside = folders.filter((folder) => isWithin(folder, checkout.root));
    const folder = inside.find((each) => stat(`${each}/.venv/pyvenv.cfg`) !== null);
    // A stranger's folder is not put on PATH.
    return folder !== undefined && checkout.commonDirectory === findTrustedCheckout(workspace)?.commonDirectory
      ? [`${folder}/.venv`]
      : [];
  },

  /** One that lies in no project was chosen by the user, for everywhere. */
  inheritedFrom({ VIRTUAL_ENV: path }) {
    if (!path?.startsWith("/")) return null;
    return findCheckout(dirname(path))?.root ?? (basename(path) === ".venv" ? dirname(path) : null);
  },

  unload(environment, { directory, checkout }): Changes {
    const owner = venv.inheritedFrom(environment);
    if (owner === null || (checkout ? checkout.root === owner : isWithin(directory, owner))) return {};
    const PATH = pathWithout(environment, [`${environment.VIRTUAL_ENV}/bin`]);
    return { VIRTUAL_ENV: null, VIRTUAL_ENV_PROMPT: null, PATH };
  },

  load({ files: [folder = ""], environment, place }): Loaded {
    // One that git tracks came with the repository, and nobody has approved it.
    const isOwn = askGit(dirname(folder), ["ls-files", "--", ".venv"]) === "";
    const watched = [`${place.checkout?.gitDirectory}/index`];
    if (!isOwn) return { changes: {}, watched };
    const rest = pathWithout(environment, [`${environment.VIRTUAL_ENV}/bin`, `${folder}/bin`]);
    return { changes: { VIRTUAL_ENV: folder, PYTHONHOME: null, PATH: `${folder}/bin${rest && ":"}${rest}` }, watched };
  },
};
