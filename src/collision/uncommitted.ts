import { resolve } from "node:path";
import type { Checkout } from "../checkout/checkout.ts";
import { blobsAt, untrackedPaths } from "../checkout/files.ts";
import { FilterlessGit } from "../checkout/filterless.ts";
import { PathMatcher } from "../checkout/path-matcher.ts";
import { isMidOperation } from "../checkout/refs.ts";
import { type DirtyFile, dirtyFiles, withoutFilters } from "../checkout/status.ts";
import { type Discard, type Effect, effectsOfKind, type Selection } from "../script/effects.ts";
import { statePath } from "../session/store/locations.ts";
import { childOf, namesBelow } from "../system/byte-paths.ts";
import { swallow } from "../system/errors.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { kindIn, stampOf } from "../system/stamps.ts";
import { type ByteString, toBytes, toText } from "../system/text.ts";
import { GeneratedFolders } from "../undo/scan/generated.ts";

// Simulates a command's git effects on the checkout's status, to tell which files `git add -A && git commit` would commit.

/** The uncommitted files that one effect discards or commits. */
export interface AffectedFiles {
  effect: Effect;
  files: DirtyFile[];
  /** Whether the effect leaves what is staged, and takes only the changes since. */
  keepsStaged: boolean;
}

/** A checkout's status after the effects so far, and the directory where the next one runs. */
interface Simulation {
  checkout: Checkout;
  dirty: DirtyFile[];
  matcher: PathMatcher;
  directory: string;
}

/** This many files of an ignored folder are enough to tell who owns it. */
const MAX_FILES_IN_FOLDER = 200;

export async function simulateEffects(checkout: Checkout, effects: Effect[], start: string): Promise<AffectedFiles[]> {
  try {
    using filterless = new FilterlessGit(checkout.commonDirectory, statePath("scratch"));
    return await simulate(filterless, checkout, effects, start);
  } catch (error) {
    // Either the command's own git will fail too, or cdsh's state cannot be written and so knows no file's owner.
    swallow(error);
    return [];
  }
}

async function simulate(
  filterless: FilterlessGit,
  checkout: Checkout,
  effects: Effect[],
  start: string,
): Promise<AffectedFiles[]> {
  const status = await dirtyFiles(withoutFilters(filterless, checkout), {
    ignoreSubmodules: "all",
    withIgnored: effects.some((effect) => "of" in effect && effect.of.includes("ignored")),
    // A discard overwrites the files that git assumes to be unchanged. A stash or a commit leaves them.
    trustsAssumed: effectsOfKind(effects, "discard").every(({ isStashed }) => isStashed),
  });
  let dirty = expandIgnoredFolders(checkout, status);
  const matcher = new PathMatcher(filterless, checkout, dirty);
  const affectedLists: AffectedFiles[] = [];
  for (const effect of effects) {
    const selection = selectionOf(effect);
    if (selection === undefined || dirty.length === 0) continue;
    const given = realPath(effect.directory ?? start) ?? checkout.root;
    const simulation = { checkout, dirty, matcher, directory: isWithin(given, checkout.root) ? given : checkout.root };
    const files =
      effect.kind === "discard"
        ? await discardedFiles(simulation, effect)
        : (await selectedFiles(simulation, selection)).filter(({ path }) => !path.endsWith("/"));
    const affected = new Set(files);
    dirty = dirty.map((file) => (affected.has(file) ? fileAfter(effect.kind, selection, file) : file));
    if (effect.kind === "discard" || effect.kind === "write-history")
      affectedLists.push({ effect, files, keepsStaged: !selection.of.includes("staged") });
  }
  return affectedLists;
}

function selectionOf(effect: Effect): Selection | undefined {
  if (effect.kind === "write-history") return effect.takes;
  return "of" in effect ? effect : undefined;
}

/** Replaces each ignored folder by the files in it. What a build makes again is nobody's work, and is left out. */
function expandIgnoredFolders({ root }: Checkout, files: DirtyFile[]): DirtyFile[] {
  const top = toBytes(root);
  const buildFolders = new GeneratedFolders();
  return files.flatMap((file) => {
    if (!file.states.includes("ignored") || !file.path.endsWith("/")) return file;
    const found: DirtyFile[] = [];
    const paths = [file.path.slice(0, -1) as ByteString];
    for (const path of paths) {
      const absolute = childOf(top, path);
      const stamp = stampOf(absolute);
      if (stamp === null || found.length >= MAX_FILES_IN_FOLDER) continue;
      if (kindIn(stamp) !== "folder") found.push({ ...file, path });
      else if (stampOf(childOf(absolute, ".git"))) found.push({ ...file, path: `${path}/` as ByteString });
      else if (!buildFolders.has(absolute)) for (const name of namesBelow(absolute)) paths.push(childOf(path, name));
    }
    return found;
  });
}

async function selectedFiles({ dirty, matcher, directory }: Simulation, selection: Selection): Promise<DirtyFile[]> {
  const candidates = dirty.filter(({ states }) => states.some((state) => selection.of.includes(state)));
  if (candidates.length === 0) return [];
  const paths = await matcher.selectedBy(selection.pathspecs ?? [], directory);
  return candidates.filter(({ path }) => paths.has(path));
}

async function discardedFiles(simulation: Simulation, discard: Discard): Promise<DirtyFile[]> {
  const { checkout, matcher, directory } = simulation;
  const { root } = checkout;
  const { from, spares, sparesNew, isExact, pathspecs } = discard;
  if (discard.needsOperation && !isMidOperation(checkout)) return [];
  let files = await selectedFiles(simulation, discard);
  // A path that ends in a slash is a nested repository.
  if (spares?.repositories !== false) files = files.filter(({ path }) => !path.endsWith("/"));
  if (isExact)
    files = files.filter(({ path }) => `${root}/${toText(path)}` === resolve(directory, pathspecs?.[0] ?? ""));
  const excluded = await matcher.ignoredBy(spares?.patterns ?? []);
  files = files.filter(({ path }) => !excluded.has(path));
  if (spares?.folders && files.some(({ path }) => path.includes("/"))) {
    const outsideUntrackedFolders = new Set(
      (["untracked", "ignored"] as const).flatMap((which) => untrackedPaths(directory, which, [])),
    );
    files = files.filter(({ path }) => outsideUntrackedFolders.has(path));
  }
  if (!from) return files;
  // A file that HEAD lacks is overwritten only if the commit that is restored has it.
  const untracked = from === "HEAD" ? [] : await selectedFiles(simulation, { of: ["untracked"], pathspecs });
  const newFiles = [...untracked, ...files.filter(({ inHead }) => sparesNew && !inHead)];
  const paths = newFiles.map(({ path }) => path);
  const inCommit = paths.length > 0 ? blobsAt(root, [toBytes(from)], paths) : new Map();
  return [...files.filter((file) => !sparesNew || file.inHead), ...newFiles.filter(({ path }) => inCommit.has(path))];
}

function fileAfter(kind: Effect["kind"], { of }: Selection, file: DirtyFile): DirtyFile {
  if (kind === "stage") return { ...file, states: ["staged"] };
  if (kind === "unstage") return { ...file, states: [file.inHead ? "unstaged" : "untracked"], inIndex: file.inHead };
  return { ...file, states: file.states.filter((state) => !of.includes(state)) };
}
