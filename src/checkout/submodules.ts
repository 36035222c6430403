import { resolve } from "node:path";
import { swallow } from "../system/errors.ts";
import { isFile } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { type Checkout, trustedCheckoutAt } from "./checkout.ts";
import { askGit, git, settingsOf, splitNul } from "./git.ts";

// Each checkout has its own clone of a submodule, so a commit made in one exists nowhere else.

const SUBMODULE_MODE = "160000";
const AS_USER = { asUser: true };
/** Keeps a commit that came from another checkout's clone from being collected. */
const PRESERVED_REFS = "refs/cdsh/kept";

/** The submodules that are checked out. */
export function filledSubmodules(root: string): { path: string; checkout: Checkout }[] {
  if (!isFile(`${root}/.gitmodules`)) return [];
  const paths = new Set(settingsOf(root, "^submodule\\..*\\.path$", ["--file", ".gitmodules"]).values());
  return [...paths].flatMap((path) => {
    const folder = resolve(root, path);
    const checkout = folder !== root && isWithin(folder, root) ? trustedCheckoutAt(folder) : null;
    return checkout ? { path, checkout } : [];
  });
}

/** A submodule's clone with commits that are on none of its remotes. */
export interface OwnCommits {
  path: string;
  /** The newest of each line of work. */
  tips: string[];
}

/** The commits that only this checkout's submodules have, nested submodules included. */
export function commitsInSubmodules(root: string): OwnCommits[] {
  return filledSubmodules(root).flatMap(({ path, checkout }) => {
    // The brackets make a glob that matches only `refs/stash`, which need not exist.
    const ownRefs = ["HEAD", "--branches", "--glob=refs/stas[h]", `--glob=${PRESERVED_REFS}`];
    const lines = askGit(checkout.root, ["rev-list", "--parents", ...ownRefs, "--not", "--remotes"]) ?? "";
    const commits = lines
      .split("\n")
      .filter(Boolean)
      .map((line) => line.split(" "));
    const parents = new Set(commits.flatMap((ids) => ids.slice(1)));
    const tips = commits.map(([id = ""]) => id).filter((id) => !parents.has(id));
    const inner = commitsInSubmodules(checkout.root).map((each) => ({ ...each, path: `${path}/${each.path}` }));
    return tips.length > 0 ? [{ path, tips }, ...inner] : inner;
  });
}

/** Copies commits to another clone, unless one of its own references reaches them. */
export function copyCommits(from: string, to: string, commits: string[]): void {
  const lacking = commits.filter((id) => !askGit(to, ["for-each-ref", "--count=1", "--contains", id]));
  if (lacking.length === 0) return;
  const settings = ["-c", "protocol.file.allow=always", "-c", "protocol.version=2"];
  const flags = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
  git(to, [...settings, "fetch", ...flags, from, ...lacking.map((id) => `${id}:${PRESERVED_REFS}/${id}`)], AS_USER);
}

/**
 * After a checkout has moved between two commits, updates each submodule that was still where `from` had it. A commit
 * that its clone lacks is copied from the checkout `other`. Returns the paths that could not be updated.
 */
export function followSubmodules(root: string, from: string, to: string, other: string | null): string[] {
  const filled = filledSubmodules(root);
  if (filled.length === 0 || from === to) return [];
  const paths = filled.map(({ path }) => path);
  const fields = splitNul(
    git(root, ["--literal-pathspecs", "diff-tree", "-r", "-z", "--ignore-submodules=none", from, to, "--", ...paths]),
  );
  return paths.flatMap((path) => {
    // Git prints `:OLD_MODE MODE OLD_ID ID STATUS` before each path.
    const [, mode, before = "", after = ""] = fields[fields.indexOf(path) - 1]?.split(" ") ?? [];
    const clone = `${root}/${path}`;
    const source = other && trustedCheckoutAt(`${other}/${path}`)?.root;
    if (mode !== SUBMODULE_MODE) return [];
    const head = askGit(clone, ["rev-parse", "HEAD"]);
    if (head !== before && head !== after) return path;
    try {
      if (source && askGit(clone, ["cat-file", "-e", after]) === null) copyCommits(source, clone, [after]);
      if (head !== after) git(clone, ["checkout", "--quiet", "--no-recurse-submodules", "--detach", after], AS_USER);
      return followSubmodules(clone, before, after, source ?? null).map((inner) => `${path}/${inner}`);
    } catch (error) {
      swallow(error);
      return path;
    }
  });
}
