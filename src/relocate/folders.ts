import fs from "node:fs";
import { mountOf, realPath } from "../system/files.ts";
import { dirname } from "../system/paths.ts";

const OWNER_ALL = 0o700;

/** Opens up a folder that its owner may not read or write, for as long as `work` takes. `after` is where it is then. */
export function withAccess<Result>(path: string, work: () => Result, after: string = path): Result {
  const facts = fs.lstatSync(path);
  if (!facts.isDirectory() || (facts.mode & OWNER_ALL) === OWNER_ALL) return work();
  fs.chmodSync(path, facts.mode | OWNER_ALL);
  try {
    return work();
  } finally {
    fs.chmodSync(fs.existsSync(after) ? after : path, facts.mode & 0o7777);
  }
}

/** Whatever its folders' permissions. */
export function removeTree(path: string): void {
  const open = (each: string): void => {
    const facts = fs.lstatSync(each, { throwIfNoEntry: false });
    if (!facts?.isDirectory()) return;
    if ((facts.mode & OWNER_ALL) !== OWNER_ALL) fs.chmodSync(each, OWNER_ALL);
    for (const name of fs.readdirSync(each)) open(`${each}/${name}`);
  };
  open(path);
  fs.rmSync(path, { recursive: true, force: true });
}

/** Where copies of `file` can be staged and renamed from: `usual`, or else the top of the volume that it is on. */
export function stagingRootFor(file: string | undefined, usual: string): string {
  let root = file === undefined ? null : realPath(dirname(file));
  const mount = root && mountOf(root);
  if (root === null || mount === mountOf(usual)) return usual;
  // On the volume of the home, the top is not the user's.
  const isOwn = (folder: string): boolean => fs.statSync(folder).uid === fs.statSync(root ?? folder).uid;
  while (root !== "/" && mountOf(dirname(root)) === mount && isOwn(dirname(root))) root = dirname(root);
  return root;
}
