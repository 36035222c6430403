import { findCheckout } from "../../checkout/checkout.ts";
import { items } from "../../checkout/git.ts";
import { headCommit } from "../../checkout/refs.ts";
import { branchOf, checkoutOfGitDirectory, checkoutsOf } from "../../checkout/repository.ts";
import { uniqueName } from "../../system/atomic.ts";
import { childOf, parentOf, upwardsFrom } from "../../system/byte-paths.ts";
import { stat } from "../../system/files.ts";
import { dirname, isWithin, pathBelow } from "../../system/paths.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";
import type { Difference } from "../scan/entry.ts";
import { hashFile } from "../store/contents.ts";
import { removeFile, writeWhole } from "../store/files.ts";
import { inStore } from "../store/layout.ts";
import { askGitIn, idsInFile, mirrorOf, objectsIn } from "../store/objects.ts";
import { ContentReader } from "../store/reader.ts";
import type { GitEvents, GitLoss, OpenCall, RefMove, Stash } from "./record.ts";
import { placeOfObject } from "./scan-repository.ts";
import type { References, SnapshotHead } from "./snapshot.ts";

// What the differences in a git directory mean. Git rewrites its files all the time, and most of that is no loss.

export interface RepositoryChanges extends GitEvents {
  /** Only those that undo should take back. */
  differences: Difference[];
}

/** What the user sets, and what git never deletes by itself. */
const SETTINGS = /(^|\/)(config(\.worktree)?|info\/(exclude|attributes|sparse-checkout)|hooks(\/.*)?)$/s;
const ESSENTIAL = /(^|\/)(index|alternates)$/;
const BOOKKEEPING = /(^|\/)(refs|logs)\//;
const OF_REFERENCES = /(^|\/)(HEAD|packed-refs|config)$|^refs(\/|$)|^logs\/refs\/stash$|(^|\/)reftable\//;
const OF_STASHES = /^(logs\/)?refs\/stash$|^reftable\//;
const FAN_OUT = /\/objects(\/[0-9a-f]{2}){1,2}$/;
const BRANCH_SECTION = /^\[branch "[^\n]*\n(?:(?!\[)[^\n]*\n?)*/gm;
/** Of the references that one checkpoint asks git about. Any more count as lost. */
const MOST_ASKED = 20;

/** Also brings the references in `head` up to date. `calls` are those that were open in the repository. */
export function interpret(
  root: string,
  head: SnapshotHead,
  raw: Difference[],
  calls: () => OpenCall[],
): RepositoryChanges {
  const top = toBytes(root);
  const [old, oldIdentity] = [head.references, head.identity];
  const has = (pattern: RegExp): boolean => raw.some(({ path }) => pattern.test(pathBelow(path, top)));
  head.identity = [root, `${root}/objects`].map((each) => stat(each)?.identity).join(" ");
  const isReplaced = oldIdentity !== undefined && oldIdentity !== head.identity;
  if (oldIdentity === undefined || isReplaced || has(OF_REFERENCES))
    head.references = readReferences(root, isReplaced || has(OF_STASHES) ? undefined : old?.stashes);
  if (raw.length === 0) return { differences: [] };

  const isDestroyed = isReplaced || (old === undefined) !== (head.references === undefined);
  const files = raw.filter(({ path }) => !placeOfObject(path) && !FAN_OUT.test(path));
  const pruned = prunedSources(raw, isDestroyed);
  if (isDestroyed) return { differences: files, pruned };
  const whole = new Set([...calls().flatMap(({ targets }) => targets), ...deletedGitDirectories(files, top)]);
  const matters = (difference: Difference): boolean => {
    const below = pathBelow(difference.path, top);
    if (upwardsFrom(difference.path).some((each) => whole.has(each))) return true;
    if (BOOKKEEPING.test(below)) return pruned !== undefined && below.includes("logs/") && difference.before !== null;
    if (difference.before === null && /^(worktrees|modules)\//.test(below)) return false;
    return (
      (SETTINGS.test(below) && !isOfBranchesOnly(difference)) || (ESSENTIAL.test(below) && difference.after === null)
    );
  };
  const now = head.references;
  return {
    differences: files.filter(matters),
    pruned,
    ...(old && now && old !== now && eventsBetween(root, old, now)),
    losses:
      old && calls().some(mayDropStaged)
        ? some(files.flatMap((each) => lostStagedVersions(root, each, old)))
        : undefined,
  };
}

function some<Each>(list: Each[]): Each[] | undefined {
  return list.length > 0 ? list : undefined;
}

/** Those of worktrees and submodules. */
function deletedGitDirectories(files: Difference[], top: ByteString): ByteString[] {
  const heads = files.filter(
    ({ path, after }) => after === null && path.endsWith("/HEAD") && !BOOKKEEPING.test(pathBelow(path, top)),
  );
  return heads.map(({ path }) => parentOf(path));
}

/** As `git push -u` and `git branch -d` write. */
function isOfBranchesOnly({ path, before, after }: Difference): boolean {
  if (!path.endsWith("/config") || !before?.content || !after?.content) return false;
  const texts = [before.content, after.content].map((id) => new ContentReader([]).wholeOrNull(id)?.toString("latin1"));
  return texts[0] !== undefined && texts[0].replace(BRANCH_SECTION, "") === texts[1]?.replace(BRANCH_SECTION, "");
}

/** Git also deletes an object's file when it has packed the object. */
function prunedSources(raw: Difference[], isDestroyed: boolean): string[] | undefined {
  const gone = raw.flatMap(({ path, after }) => (after === null && placeOfObject(path)) || []);
  const hasLost = (source: string, files: typeof gone): boolean => {
    if (isDestroyed || stat(`${dirname(source)}/HEAD`) === null) return true;
    const ids = [
      ...new Set(files.flatMap(({ below }) => idsInFile(mirrorOf(source), below.replace(/\.pack$/, ".idx")))),
    ];
    return objectsIn(dirname(source), ids).size < ids.length;
  };
  return some(
    [...Map.groupBy(gone, ({ source }) => source)].filter((each) => hasLost(...each)).map(([source]) => source),
  );
}

/** Undefined when git does not take the folder for a repository. */
function readReferences(root: string, stashes: Stash[] | undefined): References | undefined {
  const lines = askGitIn(root, [
    "for-each-ref",
    "--format=%(refname) %(objectname)",
    "refs/heads",
    "refs/tags",
    "refs/stash",
  ]);
  if (lines === null) return undefined;
  const { "refs/stash": hasStash, ...tips } = Object.fromEntries(
    lines
      .split("\n")
      .filter(Boolean)
      .map((line) => line.split(" ")),
  );
  const heads = checkoutsOf(root).flatMap((each) => {
    const checkout = findCheckout(each);
    if (checkout?.commonDirectory !== root) return [];
    const branch = branchOf(checkout);
    return [[each, branch === null ? (headCommit(checkout) ?? "") : `refs/heads/${branch}`]];
  });
  return { tips, heads: Object.fromEntries(heads), stashes: hasStash ? (stashes ?? stashesOf(root)) : [] };
}

/** Newest first. */
export function stashesOf(repository: string): Stash[] {
  const lines = items(
    askGitIn(repository, ["log", "-g", "-z", "--no-show-signature", "--format=%H %gs", "refs/stash", "--"]),
  );
  return lines.map((line) => ({
    commit: line.slice(0, line.indexOf(" ")),
    subject: line.slice(line.indexOf(" ") + 1),
  }));
}

function eventsBetween(root: string, old: References, now: References): GitEvents {
  let asked = 0;
  const isLost = (commit: string | undefined): boolean => {
    if (!commit || commit.startsWith("refs/")) return false;
    return ++asked > MOST_ASKED || askGitIn(root, ["rev-list", "-1", commit, "--not", "--all"]) !== "";
  };
  const checkoutOf = new Map(Object.entries(now.heads).map(([checkout, ref]) => [ref, checkout]));
  const moves: RefMove[] = [];
  for (const ref of new Set([...Object.keys(old.tips), ...Object.keys(now.tips)])) {
    const [from, to, checkout = null] = [old.tips[ref], now.tips[ref], checkoutOf.get(ref)];
    if (from !== to && (from || checkout))
      moves.push({ ref, from: from ?? null, to: to ?? null, checkout, isLossy: isLost(from) });
  }
  for (const [checkout, to] of Object.entries(now.heads)) {
    const from = old.heads[checkout];
    if (from !== undefined && from !== to) moves.push({ ref: "HEAD", from, to, checkout, isLossy: isLost(from) });
  }
  const left = new Set(now.stashes.map(({ commit }) => commit));
  return { moves: some(moves), droppedStashes: some(old.stashes.filter(({ commit }) => !left.has(commit))) };
}

/** Staging a newer version over an older one is no loss. */
function mayDropStaged({ reach, traits }: OpenCall): boolean {
  return traits.includes("drops-staged") || (reach === "anything" && !traits.includes("git"));
}

/** The versions that only the earlier index had. */
function lostStagedVersions(repository: string, { path, before }: Difference, old: References): GitLoss[] {
  const gitDirectory = toText(parentOf(path));
  const root = path.endsWith("/index") && before?.content ? checkoutOfGitDirectory(gitDirectory) : null;
  const commit = root === null ? undefined : (old.tips[old.heads[root] ?? ""] ?? old.heads[root]);
  const index =
    commit && isWithin(gitDirectory, repository) ? new ContentReader([]).wholeOrNull(before?.content ?? "") : null;
  if (root === null || commit === undefined || index === null) return [];
  const file = inStore("tmp", uniqueName());
  const staged = (variables: Record<string, string>): string[][] => {
    const args = ["diff-index", "-z", "--cached", "--no-renames", "--diff-filter=AMT", commit, "--"];
    const output = askGitIn(gitDirectory, args, { variables, encoding: "latin1" }) ?? "";
    return [...output.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g)].map((match) => match.slice(1));
  };
  try {
    writeWhole(file, index);
    const earlier = staged({ GIT_INDEX_FILE: file });
    const still = new Set(earlier.length > 0 ? staged({}).map(String) : []);
    return earlier
      .filter((each) => !still.has(String(each)))
      .filter(
        ([mode, blob, name = ""]) =>
          mode !== "160000" && hashFile(childOf(toBytes(root), name), mode === "120000") !== blob,
      )
      .map(([mode, object, name = ""]) => ({
        root,
        object,
        args: ["update-index", "--add", "--cacheinfo", `${mode},${object},${toText(name)}`],
      }));
  } finally {
    removeFile(file);
  }
}
