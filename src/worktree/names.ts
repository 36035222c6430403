import { lstatSync, readFileSync, type Stats } from "node:fs";
import { printable, toBytes, toText } from "../system/text.ts";

// A file's name need not be UTF-8. So the names that come from git or from the disk are held as bytes, one character
// each, until they are shown.

const NAMES_SHOWN = 3;

/** A name below a checkout's root, for `node:fs`. */
export function below(root: string, name: string): Buffer {
  return Buffer.from(`${toBytes(root)}/${name}`, "latin1");
}

/** Of the entry itself. Null when there is none, or it cannot be reached. */
export function entryAt(root: string, name: string): Stats | null {
  try {
    return lstatSync(below(root, name), { throwIfNoEntry: false }) ?? null;
  } catch {
    return null;
  }
}

/** As bytes. Null for what is no plain file. */
export function contentOf(root: string, name: string): string | null {
  return entryAt(root, name)?.isFile() ? readFileSync(below(root, name), "latin1") : null;
}

/** Whether it is a folder, with no link on the way to it. */
export function isPlainFolder(root: string, folder: string): boolean {
  return [folder, ...foldersAbove(folder)].every((up) => entryAt(root, up.slice(0, -1))?.isDirectory());
}

/** Not a folder, and not what lies behind a link that has taken a folder's place. */
export function isFileAt(root: string, name: string): boolean {
  return entryAt(root, name)?.isDirectory() === false && isPlainFolder(root, folderOf(name));
}

/** Empty for a name at the top, and otherwise with its closing slash. */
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
export function some(names: string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  return printable(toText(names.slice(0, NAMES_SHOWN).join(", "))) + more;
}
