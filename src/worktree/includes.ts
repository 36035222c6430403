import { constants, copyFileSync, lstatSync, mkdirSync, readlinkSync, symlinkSync } from "node:fs";
import { askGit, git, items } from "../checkout/git.ts";
import { realPath, stat } from "../system/files.ts";
import { landingPath } from "../system/landing.ts";
import { dirname, isWithin, resolve } from "../system/paths.ts";

const LIST = ".worktreeinclude";

/** Copies the ignored files that the list names. Returns those left out, because they lead outside the project. */
export function copyIncludes(source: string, target: string): string[] {
  if (stat(`${source}/${LIST}`)?.kind !== "file") return [];
  const here = { variables: { GIT_WORK_TREE: source } };
  const named = git(source, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${LIST}`], here);
  const ignored = items(askGit(source, ["check-ignore", "-z", "--stdin"], { ...here, input: named }));
  // A name that ends in a slash is another checkout.
  return ignored.filter((name) => !name.endsWith("/") && !copy(name, source, target));
}

function copy(name: string, source: string, target: string): boolean {
  const [from, to] = [`${source}/${name}`, `${target}/${name}`];
  // The branch may have a link where the source has a folder.
  if (landingPath(dirname(to)) !== dirname(to) || realPath(dirname(from)) !== dirname(from)) return false;
  if (lstatSync(to, { throwIfNoEntry: false })) return true;
  const facts = lstatSync(from);
  const link = facts.isSymbolicLink() ? readlinkSync(from) : null;
  if (link !== null && !isWithin(landingPath(from), source)) return false;
  mkdirSync(dirname(to), { recursive: true });
  if (link !== null && !link.startsWith("/") && isWithin(resolve(dirname(to), link), target)) symlinkSync(link, to);
  else if (stat(from)?.kind === "file") copyFileSync(from, to, constants.COPYFILE_EXCL);
  else return false;
  return true;
}
