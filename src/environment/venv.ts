import { basename, dirname } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { askGit } from "../checkout/git.ts";
import { isFile, namesIn, readText, stat } from "../system/files.ts";
import { fileId } from "../system/native-files.ts";
import { homeDirectory, isWithin } from "../system/paths.ts";
import { type DirectoryContext, isSameRepository } from "./context.ts";
import {
  type Environment,
  type Inherited,
  type LoadRequest,
  type LoadResult,
  pathWithout,
  type Source,
} from "./source.ts";

/**
 * A Python virtual environment. Its `activate` script is not run: that only sets the variables that `load` sets, and in
 * a copied venv it still names the original.
 */
export const venv: Source = { mark: "VIRTUAL_ENV", find, inherited, load };

function find({ folders, checkout, workspaceCheckout }: DirectoryContext): string[] {
  // No folder of another repository is put on PATH.
  if (checkout === null || !isSameRepository(checkout, workspaceCheckout)) return [];
  const folder = folders.find((each) => isWithin(each, checkout.root) && stat(`${each}/.venv/pyvenv.cfg`) !== null);
  return folder === undefined ? [] : [`${folder}/.venv`];
}

/** The active venv as a layer. Null for one that belongs to no project: the user has chosen it for every directory. */
function inherited(
  { VIRTUAL_ENV: path, VIRTUAL_ENV_PROMPT }: Environment,
  context: DirectoryContext,
): Inherited | null {
  if (!path?.startsWith("/") || dirname(path) === homeDirectory()) return null;
  const checkout = findCheckout(dirname(path));
  const belongsToProject = isSameRepository(checkout, context.workspaceCheckout) && checkout?.root !== homeDirectory();
  if (!belongsToProject && basename(path) !== ".venv") return null;
  // A venv with another name is handled by `rebasedPaths`, which turns its path into this checkout's.
  if (basename(path) !== ".venv" && isSameRepository(checkout, context.checkout)) return null;
  const directory = checkout?.root ?? dirname(path);
  const isInItsProject = isSameRepository(checkout, context.checkout)
    ? context.checkout?.root === directory
    : isWithin(context.directory, directory);
  return {
    variables: { VIRTUAL_ENV: path, VIRTUAL_ENV_PROMPT: VIRTUAL_ENV_PROMPT ?? null },
    path: [`${path}/bin`],
    directory,
    before: {},
    isFrom: ([nearest]) => (nearest === undefined ? isInItsProject : fileId(nearest) === fileId(path)),
  };
}

function load({ files: [folder = ""], environment, context }: LoadRequest): LoadResult {
  // A venv that git tracks came with the repository, and nobody has approved it.
  const isUntracked = askGit(dirname(folder), ["ls-files", "--", ".venv"]) === "";
  const watched = [`${context.checkout?.gitDirectory}/index`];
  if (!isUntracked) return { changes: {}, watched };
  const rest = pathWithout(environment, [`${environment.VIRTUAL_ENV}/bin`, `${folder}/bin`]);
  return { changes: { VIRTUAL_ENV: folder, PYTHONHOME: null, PATH: `${folder}/bin${rest && ":"}${rest}` }, watched };
}

/** The folders that a venv or a conda environment imports from because a package there is installed as editable. */
export function editableFolders(prefix: string): string[] {
  const versions = namesIn(`${prefix}/lib`).filter((name) => /^(python|pypy)\d/.test(name));
  return versions.flatMap((version) => {
    const folder = `${prefix}/lib/${version}/site-packages`;
    return namesIn(folder).flatMap((name) => {
      const isFinder = name.startsWith("__editable__") && name.endsWith("_finder.py");
      const mayListFolders = isFinder || name.endsWith(".pth");
      if (!mayListFolders || !isFile(`${folder}/${name}`)) return [];
      const text = readText(`${folder}/${name}`) ?? "";
      if (!isFinder) return text.match(/^\/.*$/gm) ?? [];
      // setuptools maps each package to its own folder, whose parent is the one to search.
      return (/^MAPPING\b.*/m.exec(text)?.[0].match(/(?<=: ')\/[^']+/g) ?? []).map(dirname);
    });
  });
}
