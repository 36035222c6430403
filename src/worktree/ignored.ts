import { readFileSync } from "node:fs";
import { askGit, items, listOf } from "../checkout/git.ts";
import { below, entryAt, folderOf } from "./names.ts";

/** The names that git would ignore in `root`, once they are copied there from `source`. A folder's ends in a slash. */
export function ignoredIn(root: string, source: string, names: string[]): string[] {
  // Tools such as uv and husky put a `.gitignore` of `*` in their own folder.
  const ignoresItself = inherited((folder) => {
    const file = `${folder}.gitignore`;
    return Boolean(entryAt(source, file)?.isFile()) && /^\*\r?$/m.test(readFileSync(below(source, file), "latin1"));
  });
  const copied = new Set(names);
  const comesIgnored = (name: string): boolean => {
    if (name.endsWith("/")) return ignoresItself(name) === name;
    const folder = ignoresItself(folderOf(name));
    return folder !== null && copied.has(`${folder}.gitignore`) && !entryAt(root, `${folder}.gitignore`);
  };
  // With the index git would compare each name with each tracked file. The dot keeps `:!a` from being read as a pattern.
  const input = listOf(names.map((name) => `./${name}`));
  const answer =
    names.length > 0
      ? askGit(root, ["check-ignore", "--no-index", "-z", "--stdin"], { input, encoding: "latin1" })
      : "";
  const ignored = new Set(items(answer));
  return names.filter((name) => ignored.has(`./${name}`) || comesIgnored(name));
}

/** The names that can be made in `root`: nothing is there, and no link or file lies on the way. */
export function vacantIn(root: string, names: string[]): string[] {
  const blocker = inherited((folder) => entryAt(root, folder.slice(0, -1))?.isDirectory() === false);
  return names.filter((name) => blocker(folderOf(name)) === null && !entryAt(root, name.replace(/\/$/, "")));
}

/** A search for the innermost folder that passes `test`, from a given one upward. Each is tested once. */
export function inherited(test: (folder: string) => boolean): (folder: string) => string | null {
  const known = new Map<string, string | null>([["", null]]);
  const find = (folder: string): string | null => {
    if (!known.has(folder)) known.set(folder, test(folder) ? folder : find(folderOf(folder)));
    return known.get(folder) ?? null;
  };
  return find;
}
