import { resolve } from "node:path";
import type { Checkout } from "../checkout/checkout.ts";
import { filteredPaths, indexedFiles, untrackedPaths } from "../checkout/files.ts";
import { askGit } from "../checkout/git.ts";
import { isMidOperation } from "../checkout/refs.ts";
import { type DirtyFile, dirtyFiles, pathspecMatcher, type StatusOptions } from "../checkout/status.ts";
import type { Discard, Effect, Selection } from "../script/effects.ts";
import { stateDirectory } from "../session/locations.ts";
import { childOf, kindIn, modifiedTimeIn, namesBelow, sizeIn, stampOf } from "../system/byte-paths.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { type ByteString, toBytes, toText } from "../system/text.ts";
import { RemadeFolders } from "../undo/scan/remade.ts";

// Plays a command's git effects on the checkout's status, so that `git add -A && git commit` takes what it really would.

/** The uncommitted files that one effect discards or commits. */
export interface Taking {
  effect: Effect;
  files: DirtyFile[];
  /** What is staged stays. */
  sinceIndex: boolean;
}

/** Of an ignored folder, enough to tell whose it is. */
const FILES_IN_FOLDER = 200;

export function workTaken(checkout: Checkout, effects: Effect[], start: string): Taking[] {
  const withIgnored = effects.some((effect) => "of" in effect && effect.of.includes("ignored"));
  let dirty = statusOf(checkout, {
    withIgnored,
    withAssumed: effects.some((effect) => effect.kind === "discard" && !effect.isStashed),
  });
  const takings: Taking[] = [];
  for (const effect of effects) {
    const selection = effect.kind === "write-history" ? effect.takes : "of" in effect ? effect : undefined;
    if (selection === undefined || dirty.length === 0) continue;
    const given = realPath(effect.directory ?? start) ?? checkout.root;
    const directory = isWithin(given, checkout.root) ? given : checkout.root;
    const files =
      effect.kind === "discard"
        ? discarded(checkout, dirty, effect, directory)
        : selected(checkout, dirty, selection, directory).filter(({ path }) => !path.endsWith("/"));
    const chosen = new Set(files);
    dirty = dirty.map((file) => (chosen.has(file) ? after(effect.kind, selection, file) : file));
    if (effect.kind === "discard" || effect.kind === "write-history")
      takings.push({ effect, files, sinceIndex: !selection.of.includes("staged") });
  }
  return takings;
}

function statusOf(checkout: Checkout, options: StatusOptions): DirtyFile[] {
  try {
    const files = dirtyFiles(checkout, `${stateDirectory()}/scratch`, options);
    return options.withIgnored ? withFoldersOpened(checkout, files) : files;
  } catch {
    // Git will fail on this checkout too, or state cannot be written, and then nobody is known to have changed anything.
    return [];
  }
}

/** What a build remakes is nobody's work. */
function withFoldersOpened({ root }: Checkout, files: DirtyFile[]): DirtyFile[] {
  const [top, remade] = [toBytes(root), new RemadeFolders()];
  return files.flatMap((file) => {
    if (!file.is.includes("ignored") || !file.path.endsWith("/")) return file;
    const found: DirtyFile[] = [];
    const paths = [file.path.slice(0, -1) as ByteString];
    for (const path of paths) {
      const [whole, stamp] = [childOf(top, path), stampOf(childOf(top, path))];
      if (stamp === null || found.length >= FILES_IN_FOLDER) continue;
      if (kindIn(stamp) !== "folder") found.push({ ...file, path });
      else if (stampOf(childOf(whole, ".git"))) found.push({ ...file, path: `${path}/` as ByteString });
      else if (!remade.has(whole)) for (const name of namesBelow(whole)) paths.push(childOf(path, name));
    }
    return found;
  });
}

function selected(
  { root }: Checkout,
  dirty: DirtyFile[],
  { of, pathspecs }: Selection,
  directory: string,
): DirtyFile[] {
  const matches = pathspecMatcher(pathspecs ?? [], directory, root);
  return dirty.filter(({ is, path }) => is.some((kind) => of.includes(kind)) && matches(path));
}

function discarded(checkout: Checkout, dirty: DirtyFile[], discard: Discard, directory: string): DirtyFile[] {
  const { root } = checkout;
  const { from, spares, sparesNew, isExact, pathspecs } = discard;
  if (discard.needsOperation && !isMidOperation(checkout)) return [];
  let files = selected(checkout, dirty, discard, directory);
  if (spares?.repositories !== false) files = files.filter(({ path }) => !path.endsWith("/"));
  if (isExact)
    files = files.filter(({ path }) => `${root}/${toText(path)}` === resolve(directory, pathspecs?.[0] ?? ""));
  if (spares)
    files = files.filter(({ path }) => !spares.patterns.some((pattern) => isIgnoredBy(pattern, toText(path))));
  if (spares?.folders && files.some(({ path }) => path.includes("/"))) {
    const loose = new Set((["untracked", "ignored"] as const).flatMap((which) => untrackedPaths(directory, which, [])));
    files = files.filter(({ path }) => loose.has(path));
  }
  if (!from) return files;
  const untracked = selected(checkout, dirty, { of: ["untracked"], pathspecs }, directory);
  const doubtful = [...(from === "HEAD" ? [] : untracked), ...files.filter(({ inHead }) => sparesNew && !inHead)];
  return [...files.filter((file) => !sparesNew || file.inHead), ...thoseIn(root, from, doubtful)];
}

/** Those of the files that a commit has. */
function thoseIn(root: string, commit: string, files: DirtyFile[]): DirtyFile[] {
  const asked = files.filter(({ path }) => !path.includes("\n"));
  const input = asked.map(({ path }) => `${toBytes(commit)}:${path}\n`).join("");
  const answers = input && askGit(root, ["cat-file", "--batch-check=%(objecttype)"], { input, encoding: "latin1" });
  const lines = answers?.split("\n") ?? [];
  return asked.filter((_, at) => lines[at] === "blob");
}

/** As a line of `.gitignore`. */
function isIgnoredBy(line: string, path: string): boolean {
  const pattern = line.replace(/\/$/, "");
  const glob = pattern.includes("/") ? pattern.replace(/^\//, "") : `**/${pattern}`;
  return [glob, `${glob}/**`].some((each) => new Bun.Glob(each).match(path));
}

function after(kind: Effect["kind"], { of }: Selection, file: DirtyFile): DirtyFile {
  if (kind === "stage") return { ...file, is: ["staged"] };
  if (kind === "unstage") return { ...file, is: [file.inHead ? "unstaged" : "untracked"], inIndex: file.inHead };
  return { ...file, is: file.is.filter((each) => !of.includes(each)) };
}

/**
 * Those that only look changed. Git compares a file that it has just written by content, and the status ran without the
 * filter that would make the two equal.
 */
export function unchangedBehindFilter(root: string, files: DirtyFile[]): DirtyFile[] {
  const unstaged = files.filter(({ inHead, inIndex }) => inIndex !== undefined && inIndex === inHead);
  const filtered =
    unstaged.length > 0
      ? filteredPaths(
          root,
          unstaged.map(({ path }) => path),
        )
      : null;
  const index = filtered?.size ? indexedFiles(root) : null;
  return unstaged.filter(({ path }) => {
    const [entry, stamp] = [filtered?.has(path) && index?.get(path), stampOf(childOf(toBytes(root), path))];
    return entry && stamp && entry.size === sizeIn(stamp) && entry.modified.join() === modifiedTimeIn(stamp).join();
  });
}
