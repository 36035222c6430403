import { findCheckout } from "../checkout/checkout.ts";
import {
  indexedFiles,
  isAncestor,
  objectSizes,
  readBlobs,
  references,
  stagedPaths,
  stashes,
  untrackedPaths,
} from "../checkout/files.ts";
import { branchOf } from "../checkout/repository.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { childOf, kindIn, stampOf } from "../system/byte-paths.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { type ByteString, toBytes, toText } from "../system/text.ts";
import type { GitLoss } from "./changes.ts";
import { hashFile, storeBytes } from "./contents.ts";
import { indexTime, isAsIndexed } from "./left-out.ts";
import type { Aim } from "./targets.ts";
import { gapsIn, type Tree } from "./tree.ts";

// What a git command could drop beyond the files of a snapshot: large and ignored files, commits, stashes, staged versions.

export interface GitState {
  root: string;
  /** The branch that was checked out, in full. */
  branch: string | null;
  references: Record<string, string>;
  stashes: Record<string, string>;
  /** Versions that were only in the index. */
  staged: { path: ByteString; mode: string; blob: string; content: string }[];
}

type Discard = Effect & { kind: "discard" };

const LARGEST_BLOBS = 32 << 20;

/** What a discard would take that the checkout's snapshot, if there is one, lacks. */
export function aimsOfDiscard(discard: Discard, root: string, tree: Tree | null): Aim[] {
  const isPlaced = discard.directory !== null && isWithin(discard.directory, root) && discard.pathspecs !== null;
  const [directory, pathspecs] = isPlaced ? [discard.directory as string, discard.pathspecs ?? []] : [root, []];
  const top = toBytes(root);
  const paths = (["untracked", "ignored"] as const)
    .filter((which) => discard.of.includes(which))
    .flatMap((which) => untrackedPaths(directory, which, pathspecs))
    .filter((path) => path !== "" && path !== ".");
  const gaps =
    tree && gapsIn(tree).filter(({ item }) => kindIn(item.stamp) === "file" && !item.blob && item.gap !== "ignored");
  if (gaps?.length !== 0 && (discard.of.includes("unstaged") || discard.of.includes("staged"))) {
    const [writtenAt, index, staged] = [
      indexTime(root),
      indexedFiles(directory, pathspecs),
      new Set(stagedPaths(root)),
    ];
    for (const path of gaps?.map((gap) => pathBelow(gap.path, top) as ByteString) ?? index.keys()) {
      const stamp = index.has(path) ? stampOf(childOf(top, path)) : null;
      if (kindIn(stamp) === "folder") continue;
      if (stamp && (staged.has(path) || !isAsIndexed(stamp, index.get(path), writtenAt))) paths.push(path);
    }
  }
  return paths.map((path) => ({
    path: childOf(top, path),
    isDeep: true,
    isNeeded: !discard.isStashed,
    isCleaned: true,
  }));
}

/** Null when the effects can drop nothing of git's there. */
export function keepGitState(effects: Effect[], root: string): GitState | null {
  const checkout = findCheckout(root);
  const moves = effectsOfKind(effects, "write-history", "drop-ref", "switch");
  const dropsStash = effectsOfKind(effects, "take-stash").some(({ drops }) => drops);
  const dropsIndex = effectsOfKind(effects, "discard").some(({ of, isStashed }) => of.includes("staged") && !isStashed);
  if (checkout === null || (moves.length === 0 && !dropsStash && !dropsIndex)) return null;
  const name = branchOf(checkout);
  const branch = name && `refs/heads/${name}`;
  const named = new Set([branch ?? "HEAD", ...effectsOfKind(moves, "drop-ref").map(({ ref }) => ref)]);
  const all = Object.entries(moves.length > 0 ? references(root) : {});
  return {
    root,
    branch,
    references: Object.fromEntries(all.filter(([ref]) => named.has(ref) || (named.has(null) && ref !== "HEAD"))),
    stashes: dropsStash ? stashes(root) : {},
    staged: dropsIndex ? keepStaged(root) : [],
  };
}

function keepStaged(root: string): GitState["staged"] {
  const paths = stagedPaths(root);
  if (paths.length === 0) return [];
  const [writtenAt, index] = [indexTime(root), indexedFiles(root)];
  const inTree = (path: ByteString): ByteString => childOf(toBytes(root), path);
  const differing = paths.flatMap((path) => {
    const [indexed, stamp] = [index.get(path), stampOf(inTree(path))];
    return indexed && !(stamp && isAsIndexed(stamp, indexed, writtenAt)) ? [{ path, ...indexed }] : [];
  });
  const contents = storeBlobs(
    root,
    differing.map(({ blob }) => blob),
  );
  return differing.flatMap(({ path, mode, blob }) => {
    const content = contents.get(blob)?.content;
    return content && content !== hashFile(inTree(path), mode === "120000") ? [{ path, mode, blob, content }] : [];
  });
}

/** Copies blobs from git into the store, a bounded amount at a time. */
export function storeBlobs(root: string, ids: string[]): Map<string, { content: string; size: number }> {
  const stored = new Map<string, { content: string; size: number }>();
  const batches: string[][] = [];
  let room = 0;
  for (const [id, size] of ids.length > 0 ? objectSizes(root, ids) : []) {
    if (size > LARGEST_BLOBS) continue;
    if (size > room || batches.length === 0) room = batches.push([]) && LARGEST_BLOBS;
    batches.at(-1)?.push(id);
    room -= size;
  }
  for (const batch of batches)
    for (const [id, bytes] of readBlobs(root, batch))
      stored.set(id, { content: storeBytes(bytes), size: bytes.length });
  return stored;
}

/** A branch that only gained commits counts if files changed with it, since undo will take those back. */
export function lossesSince(old: GitState, hasChangedFiles: boolean): GitLoss[] {
  const { root } = old;
  const checkout = findCheckout(root);
  if (checkout === null) return [];
  const losses: Omit<GitLoss, "root">[] = [];
  const now = Object.keys(old.references).length > 0 ? references(root) : {};
  const current = branchOf(checkout);
  for (const [ref, id] of Object.entries(old.references)) {
    const moved = now[ref];
    if (moved === id || (moved && !hasChangedFiles && isAncestor(root, id, moved))) continue;
    const name = ref.replace(/^refs\/\w+\//, "");
    if (ref === "HEAD") losses.push({ args: ["switch", "--detach", id] });
    else if (ref === `refs/heads/${current}`) losses.push({ args: ["reset", id] });
    else losses.push({ args: [ref.startsWith("refs/tags/") ? "tag" : "branch", ...(moved ? ["-f"] : []), name, id] });
  }
  // With the files back as they were, only HEAD and the index have to follow.
  if (hasChangedFiles && old.branch && old.branch !== `refs/heads/${current}` && old.branch in old.references)
    losses.push({ args: ["symbolic-ref", "HEAD", old.branch] }, { args: ["reset"] });
  const left = Object.keys(old.stashes).length > 0 ? stashes(root) : {};
  for (const [id, subject] of Object.entries(old.stashes).reverse())
    if (!(id in left)) losses.push({ args: ["stash", "store", "-m", subject, id] });
  const index = old.staged.length > 0 ? indexedFiles(root) : null;
  for (const { path, mode, blob, content } of old.staged) {
    const args = ["update-index", "--add", "--cacheinfo", `${mode},${blob},${toText(path)}`];
    if (index?.get(path)?.blob !== blob) losses.push({ args, content });
  }
  return losses.map((loss) => ({ root, ...loss }));
}
