import { mkdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { addedPaths } from "../../checkout/files.ts";
import { attempt } from "../../system/errors.ts";
import { linkOrCopy } from "../../system/hard-links.ts";
import { isObject } from "../../system/json.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { toBytes, toText } from "../../system/text.ts";
import { contentOf, folderOf, foldersAbove, foldersOf, isPlainFolder, lstatIn, pathIn } from "../names.ts";
import { freeNamesIn } from "../prepare/ignored.ts";
import { IN_DEPENDENCIES, installsOf, trackedFilesIn } from "./installs.ts";
import { packageFiles } from "./workspace-packages.ts";

// pnpm injects a workspace package by hard-linking its files into `node_modules`. The links break whenever git writes
// those files, and the install then goes on loading the old ones.

/** Maps each injected package's folder to its copies in the install. */
export type InjectedPackages = Map<string, string[]>;

export function injectedPackages(root: string, install: string): InjectedPackages {
  const record = contentOf(root, `${install}.modules.yaml`);
  const parsed = record?.includes("injectedDeps") ? Bun.YAML.parse(toText(record)) : null;
  const listed = isObject(parsed) && isObject(parsed.injectedDeps) ? Object.entries(parsed.injectedDeps) : [];
  const top = toBytes(root);
  const folderInCheckout = (path: unknown): string | null => {
    const whole = resolve(top, folderOf(install), toBytes(String(path)));
    if (whole === top) return "";
    return isWithin(whole, top) ? `${pathBelow(whole, top)}/` : null;
  };
  const injected: InjectedPackages = new Map();
  for (const [path, copyPaths] of listed) {
    const folder = folderInCheckout(path);
    const copies = [copyPaths].flat().flatMap((each) => folderInCheckout(each) ?? []);
    const installedCopies = copies.filter((copy) => IN_DEPENDENCIES.test(copy));
    if (folder !== null) injected.set(folder, installedCopies);
  }
  return injected;
}

/** Brings a checkout's injected packages up to date, after git has moved it between two commits. */
export function refreshInjectedPackages(root: string, from: string, to: string): void {
  // An install that cannot be read or written must not stop a landing halfway.
  attempt(() => {
    for (const { folders } of installsOf(root, root, trackedFilesIn(root))) {
      const injected = injectedPackages(root, folders[0] ?? "");
      if (injected.size > 0) injectAgain({ root, installRoot: root, added: addedPaths(root, from, to) }, injected);
    }
  });
}

interface Injection {
  /** The checkout whose files are linked. */
  root: string;
  /** Where the install lies: in the checkout, or in the folder where it is being copied. */
  installRoot: string;
  /** The checkout's files that did not exist when the packages were last injected. */
  added: string[];
}

/** Makes each copy of an injected package hold the checkout's own files, linked as pnpm links them. */
export function injectAgain({ root, installRoot, added }: Injection, injected: InjectedPackages): void {
  for (const [folder, copies] of injected) {
    const addedHere = added.filter((name) => name.startsWith(folder)).map((name) => name.slice(folder.length));
    for (const copy of copies.filter((each) => isPlainFolder(installRoot, each))) {
      const present = packageFiles(installRoot, copy);
      for (const name of new Set([...present, ...likelyPacked(present, addedHere)]))
        relink({ root, name: folder + name }, { root: installRoot, name: copy + name });
    }
  }
}

/** Only pnpm knows which files it packs. A new file is taken to be packed if its neighbours are. */
function likelyPacked(packed: string[], added: string[]): string[] {
  const folders = new Set(foldersOf(packed));
  const isInPackedFolder = (name: string): boolean => foldersAbove(name).some((up) => up !== "" && folders.has(up));
  return added.filter((name) => folderOf(name) === "" || isInPackedFolder(name));
}

/** Makes `to` a link to the plain file `from`, or removes it if there is no such file. */
function relink(from: { root: string; name: string }, to: { root: string; name: string }): void {
  const file = lstatIn(from.root, from.name);
  const copy = lstatIn(to.root, to.name);
  const isObstructed = copy ? copy.isDirectory() : freeNamesIn(to.root, [to.name]).length === 0;
  if (isObstructed || copy?.ino === file?.ino) return;
  rmSync(pathIn(to.root, to.name), { force: true });
  if (!file?.isFile() || !isPlainFolder(from.root, folderOf(from.name))) return;
  mkdirSync(pathIn(to.root, folderOf(to.name)), { recursive: true });
  linkOrCopy(pathIn(from.root, from.name), pathIn(to.root, to.name));
}
