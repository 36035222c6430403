import { dirname } from "node:path";
import { checkoutOfGitDirectory } from "../../checkout/repository.ts";
import { uniqueName } from "../../system/atomic.ts";
import { childOf, parentOf, upwardsFrom } from "../../system/byte-paths.ts";
import { removeFile, stat } from "../../system/files.ts";
import { fileId } from "../../system/native-files.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";
import type { Difference } from "../scan/entry.ts";
import { hashFile } from "../store/contents.ts";
import { writeToStore } from "../store/files.ts";
import { inStore } from "../store/layout.ts";
import { askGitIn, idsInFile, mirrorOf, objectsIn } from "../store/objects.ts";
import { ContentReader } from "../store/reader.ts";
import type { GitEvents, GitLoss, OpenCall } from "./record.ts";
import { readReferences, referenceEvents } from "./references.ts";
import { parseObjectPath } from "./scan-repository.ts";
import type { References, SnapshotHead } from "./snapshot.ts";

// What the differences in a git directory mean. Git rewrites its files all the time, and most of that is no loss.

export interface RepositoryChanges extends GitEvents {
  /** The differences that undo should take back. */
  differences: Difference[];
}

/** The files that the user sets. */
const SETTINGS = /(^|\/)(config(\.worktree)?|info\/(exclude|attributes|sparse-checkout)|hooks(\/.*)?)$/s;
/** Git never deletes these by itself. */
const RESTORED_IF_DELETED = /(^|\/)(index|alternates)$/;
const REFS_AND_LOGS = /(^|\/)(refs|logs)\//;
const REFERENCE_FILES = /(^|\/)(HEAD|packed-refs|config)$|^refs(\/|$)|^logs\/refs\/stash$|(^|\/)reftable\//;
const STASH_FILES = /^(logs\/)?refs\/stash$|^reftable\//;
const LOOSE_OBJECT_FOLDER = /\/objects(\/[0-9a-f]{2}){1,2}$/;
const BRANCH_SECTION = /^\[branch "[^\n]*\n(?:(?!\[)[^\n]*\n?)*/gm;

/**
 * Picks the differences that undo should take back, and finds the git events behind the rest. Also brings the
 * references in `head` up to date. `calls` are those that were open in the repository.
 */
export function interpretGitDifferences(
  root: string,
  head: SnapshotHead,
  rawDifferences: Difference[],
  calls: OpenCall[],
): RepositoryChanges {
  const top = toBytes(root);
  const oldRefs = head.references;
  const oldIdentity = head.identity;
  const hasChanged = (pattern: RegExp): boolean =>
    rawDifferences.some(({ path }) => pattern.test(pathBelow(path, top)));
  head.identity = [root, `${root}/objects`].map((each) => fileId(each)).join(" ");
  const isReplaced = oldIdentity !== undefined && oldIdentity !== head.identity;
  if (oldIdentity === undefined || isReplaced || hasChanged(REFERENCE_FILES))
    head.references = readReferences(root, isReplaced || hasChanged(STASH_FILES) ? undefined : oldRefs?.stashes);
  if (rawDifferences.length === 0) return { differences: [] };

  const hasAppearedOrVanished = (oldRefs === undefined) !== (head.references === undefined);
  const isDestroyed = isReplaced || hasAppearedOrVanished;
  const files = rawDifferences.filter(({ path }) => !parseObjectPath(path) && !LOOSE_OBJECT_FOLDER.test(path));
  const pruned = prunedSources(rawDifferences, isDestroyed);
  if (isDestroyed) return { differences: files, pruned };
  const namedOrDeleted = new Set([...calls.flatMap(({ targets }) => targets), ...deletedGitDirectories(files, top)]);
  const isRestorable = (difference: Difference): boolean => {
    const relativePath = pathBelow(difference.path, top);
    if (upwardsFrom(difference.path).some((each) => namedOrDeleted.has(each))) return true;
    if (REFS_AND_LOGS.test(relativePath)) {
      // Of these, only reflogs are restored, and only together with pruned objects.
      const isReflog = relativePath.includes("logs/") && !STASH_FILES.test(relativePath);
      return isReflog && pruned !== undefined && difference.before !== null;
    }
    if (difference.before === null && /^(worktrees|modules)\//.test(relativePath)) return false;
    return (
      (SETTINGS.test(relativePath) && !changesOnlyBranchSections(difference)) ||
      (RESTORED_IF_DELETED.test(relativePath) && difference.after === null)
    );
  };
  const newRefs = head.references;
  return {
    differences: files.filter(isRestorable),
    pruned,
    ...(oldRefs && newRefs && oldRefs !== newRefs && referenceEvents(root, oldRefs, newRefs, calls)),
    losses:
      oldRefs && calls.some(mayDropStaged)
        ? nonEmpty(files.flatMap((each) => lostStagedVersions(root, each, oldRefs)))
        : undefined,
  };
}

/** A record leaves out a list that is empty. */
function nonEmpty<Each>(list: Each[]): Each[] | undefined {
  return list.length > 0 ? list : undefined;
}

/** The git directories of worktrees and submodules that were deleted. */
function deletedGitDirectories(files: Difference[], top: ByteString): ByteString[] {
  const heads = files.filter(
    ({ path, after }) => after === null && path.endsWith("/HEAD") && !REFS_AND_LOGS.test(pathBelow(path, top)),
  );
  return heads.map(({ path }) => parentOf(path));
}

/** Whether only `[branch]` sections of the configuration changed, as `git push -u` and `git branch -d` cause. */
function changesOnlyBranchSections({ path, before, after }: Difference): boolean {
  if (!path.endsWith("/config") || !before?.content || !after?.content || before.mode !== after.mode) return false;
  const texts = [before.content, after.content].map((id) => new ContentReader([]).wholeOrNull(id)?.toString("latin1"));
  return texts[0] !== undefined && texts[0].replace(BRANCH_SECTION, "") === texts[1]?.replace(BRANCH_SECTION, "");
}

/**
 * The object folders that have lost objects. A deleted file alone proves nothing, since git also deletes what it has
 * packed.
 */
function prunedSources(rawDifferences: Difference[], isDestroyed: boolean): string[] | undefined {
  const gone = rawDifferences.flatMap(({ path, after }) => (after === null && parseObjectPath(path)) || []);
  const hasLost = (source: string, files: typeof gone): boolean => {
    if (isDestroyed || stat(`${dirname(source)}/HEAD`) === null) return true;
    const indexedPaths = files.map(({ relativePath }) => relativePath.replace(/\.pack$/, ".idx"));
    const ids = [...new Set(indexedPaths.flatMap((path) => idsInFile(mirrorOf(source), path)))];
    return objectsIn(dirname(source), ids).size < ids.length;
  };
  return nonEmpty(
    [...Map.groupBy(gone, ({ source }) => source)].filter((each) => hasLost(...each)).map(([source]) => source),
  );
}

/** Whether a call could lose a staged version. Staging a newer version over an older one is no loss. */
function mayDropStaged({ reach, traits }: OpenCall): boolean {
  return traits.includes("drops-staged") || (reach === "anything" && !traits.includes("git"));
}

/** The commands that stage again each version that only the earlier index had. */
function lostStagedVersions(repository: string, { path, before }: Difference, oldRefs: References): GitLoss[] {
  if (!path.endsWith("/index") || !before?.content) return [];
  const gitDirectory = toText(parentOf(path));
  const root = checkoutOfGitDirectory(gitDirectory);
  if (root === null || !isWithin(gitDirectory, repository)) return [];
  const oldHead = oldRefs.heads[root];
  const commit = oldRefs.tips[oldHead ?? ""] ?? oldHead;
  if (!commit) return [];
  const index = new ContentReader([]).wholeOrNull(before.content);
  if (index === null) return [];
  const file = inStore("tmp", uniqueName());
  // Each entry is [mode, blob, path]. Mode 160000 is a submodule, and 120000 a link.
  const stagedEntries = (variables: Record<string, string>): string[][] => {
    const args = ["diff-index", "-z", "--cached", "--no-renames", "--diff-filter=AMT", commit, "--"];
    const output = askGitIn(gitDirectory, args, { variables, encoding: "latin1" }) ?? "";
    return [...output.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g)].map((match) => match.slice(1));
  };
  try {
    writeToStore(file, index);
    const earlier = stagedEntries({ GIT_INDEX_FILE: file });
    const stillStaged = new Set(earlier.length > 0 ? stagedEntries({}).map(String) : []);
    return earlier
      .filter((each) => !stillStaged.has(String(each)))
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
