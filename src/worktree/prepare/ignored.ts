import { readFileSync } from "node:fs";
import { ignoredAmong } from "../../checkout/files.ts";
import { folderOf, lstatIn, pathIn } from "../names.ts";

// Which ignored files may be copied from one checkout, `source`, to another, `root`.

/** The names that git would ignore in `root`, once they are copied there from `source`. Folders end in a slash. */
export function ignoredIn(root: string, source: string, names: string[]): string[] {
  // Tools such as uv and husky put a `.gitignore` of `*` in their own folder.
  const selfIgnoringFolder = innermostWhere((folder) => {
    const file = `${folder}.gitignore`;
    return Boolean(lstatIn(source, file)?.isFile()) && /^\*\r?$/m.test(readFileSync(pathIn(source, file), "latin1"));
  });
  const copied = new Set(names);
  const bringsOwnGitignore = (name: string): boolean => {
    if (name.endsWith("/")) return selfIgnoringFolder(name) === name;
    const folder = selfIgnoringFolder(folderOf(name));
    return folder !== null && copied.has(`${folder}.gitignore`) && !lstatIn(root, `${folder}.gitignore`);
  };
  const ignored = ignoredAmong(root, names, ["--no-index"]);
  return names.filter((name) => ignored.has(name) || bringsOwnGitignore(name));
}

/** The names in `source` that `root` lacks, and that both checkouts ignore. */
export function copyableTo(root: string, source: string, names: string[]): string[] {
  return ignoredIn(root, source, ignoredIn(source, source, freeNamesIn(root, names)));
}

/** The names that can be made in `root`: nothing is there, and no link or file lies on the way. */
export function freeNamesIn(root: string, names: string[]): string[] {
  const blockerAbove = innermostWhere((folder) => lstatIn(root, folder.slice(0, -1))?.isDirectory() === false);
  return names.filter((name) => blockerAbove(folderOf(name)) === null && !lstatIn(root, name.replace(/\/$/, "")));
}

/** Returns a cached search for the innermost folder that passes `test`, from a given one upward. */
export function innermostWhere(test: (folder: string) => boolean): (folder: string) => string | null {
  const known = new Map<string, string | null>([["", null]]);
  const find = (folder: string): string | null => {
    if (!known.has(folder)) known.set(folder, test(folder) ? folder : find(folderOf(folder)));
    return known.get(folder) ?? null;
  };
  return find;
}
