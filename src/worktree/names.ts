import { lstatSync, readFileSync, type Stats } from "node:fs";
import { attempt } from "../system/errors.ts";
import { printable, toBytes, toText } from "../system/text.ts";

// A name is a path relative to a checkout's root: "src/a.ts" for a file, "src/" for a folder, and "" for the root. Names
// need not be UTF-8, so those from git or from the disk are held as bytes, one character each, until they are shown.

const MAX_NAMES_SHOWN = 3;

/** A name below a checkout's root, for `node:fs`. */
export function pathIn(root: string, name: string): Buffer {
  return Buffer.from(`${toBytes(root)}/${name}`, "latin1");
}

/** Does not follow a link. Null when there is no such entry, or it cannot be reached. */
export function lstatIn(root: string, name: string): Stats | null {
  return attempt(() => lstatSync(pathIn(root, name), { throwIfNoEntry: false })) ?? null;
}

/** A file's content, as bytes. Null for what is no plain file. */
export function contentOf(root: string, name: string): string | null {
  return lstatIn(root, name)?.isFile() ? readFileSync(pathIn(root, name), "latin1") : null;
}

/** Whether `folder` and each folder above it is a real directory, and not a symbolic link. */
export function isPlainFolder(root: string, folder: string): boolean {
  return [folder, ...foldersAbove(folder)].every((up) => lstatIn(root, up.slice(0, -1))?.isDirectory());
}

/** Whether a name is a file or a link, and no link has taken the place of a folder above it. */
export function isFileAt(root: string, name: string): boolean {
  return lstatIn(root, name)?.isDirectory() === false && isPlainFolder(root, folderOf(name));
}

/** The folder that holds a name, with its closing slash. Empty for a name at the top. */
export function folderOf(name: string): string {
  return name.slice(0, name.lastIndexOf("/", name.length - 2) + 1);
}

/** The folders that hold a name, innermost first. */
export function foldersAbove(name: string): string[] {
  return name === "" ? [] : [folderOf(name), ...foldersAbove(folderOf(name))];
}

/** Every folder that holds one of the names. */
export function foldersOf(names: string[]): string[] {
  const folders = new Set([""]);
  for (const name of names) for (let up = folderOf(name); !folders.has(up); up = folderOf(up)) folders.add(up);
  return [...folders];
}

/** The first few names, for a message. */
export function abridgedNames(names: string[]): string {
  const more = names.length > MAX_NAMES_SHOWN ? ` and ${names.length - MAX_NAMES_SHOWN} more` : "";
  return printable(toText(names.slice(0, MAX_NAMES_SHOWN).join(", "))) + more;
}
