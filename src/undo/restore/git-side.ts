import { dirname } from "node:path";
import { findCheckout } from "../../checkout/checkout.ts";
import { writeBlob } from "../../checkout/files.ts";
import { askGit, git } from "../../checkout/git.ts";
import { isDirectory } from "../../system/files.ts";
import { toText } from "../../system/text.ts";
import { hasContent } from "../store/contents.ts";
import { isPartialMirror, objectsIn, restoreObjects } from "../store/objects.ts";
import type { Change } from "../timeline/changes.ts";
import { stashesOf } from "../timeline/references.ts";
import type { UndoPlan } from "./plan.ts";

// What an undo brings back in git: objects and stashes. It moves no branch.

/** Runs the git commands that cdsh's own commands recorded for their undoing, such as remaking a worktree's branch. */
export function runSteps({ changes }: UndoPlan): void {
  for (const { directory, args, unless } of changes.flatMap(({ steps }) => steps))
    if (!unless || askGit(directory, unless) === null) git(directory, args);
}

/** The stashes that the changes dropped and that are still missing, oldest first. */
export function missingStashes(changes: Change[]): Change["droppedStashes"] {
  const dropped = changes.flatMap(({ droppedStashes }) => droppedStashes.toReversed());
  const present = new Set(
    [...new Set(dropped.map(({ repository }) => repository))].flatMap(stashesOf).map(({ commit }) => commit),
  );
  return dropped.filter(({ commit }) => !present.has(commit));
}

/** Restores objects and stashes. This comes after the files, since the repository's own files may be among those. */
export function restoreGitSide({ changes, paths, isPartial, reader }: UndoPlan): void {
  const restoredObjectFolders = paths
    .filter(({ path, after }) => path.endsWith("/objects") && after?.kind === "folder")
    .map(({ path }) => toText(path));
  const objectFolders = new Set(
    changes.flatMap(({ pruned }) => pruned).filter((source) => !isPartial || restoredObjectFolders.includes(source)),
  );
  const stashes = isPartial ? [] : missingStashes(changes);
  const losses = changes
    .flatMap((change) => change.losses)
    .flatMap(({ root, object }) => {
      const repository = findCheckout(root)?.commonDirectory ?? root;
      return object === undefined ? [] : { repository, root, object };
    });
  const isMissing = ({ repository, object }: { repository: string; object: string }): boolean =>
    objectsIn(repository, [object]).size === 0;
  const neededObjects = [...losses, ...stashes.map((each) => ({ ...each, object: each.commit }))];
  for (const { repository } of neededObjects.filter(isMissing)) objectFolders.add(`${repository}/objects`);
  for (const source of objectFolders) if (isDirectory(dirname(source))) restoreObjects(source);
  // The store's format 1 kept a staged version as a file's copy, not among git's objects.
  for (const { root, object } of losses.filter((each) => hasContent(each.object) && isMissing(each)))
    writeBlob(root, reader.whole(object));
  // An expired stash leaves `refs/stash` behind. It is deleted first, since git logs no update that changes nothing.
  for (const repository of new Set(stashes.map((each) => each.repository)))
    if (stashesOf(repository).length === 0) askGit(repository, ["update-ref", "-d", "refs/stash"]);
  for (const { repository, commit, subject } of stashes)
    askGit(repository, ["update-ref", "--create-reflog", "-m", subject || "restored", "refs/stash", commit]);
}

/** The repositories that need a fetch after the undo, since the store kept only the objects that no remote has. */
export function needingFetch({ changes }: UndoPlan): string[] {
  return changes
    .flatMap(({ pruned }) => pruned)
    .filter(isPartialMirror)
    .map(dirname);
}
