import { basename, dirname } from "node:path";
import { isWithin, withTilde } from "../../system/paths.ts";
import { toBytes, toText } from "../../system/text.ts";
import { AgentAccess } from "../../undo/show/agent-access.ts";
import { diffLines } from "../../undo/show/diff.ts";
import { fileLines, gitCommandsOf, remarksOn } from "../../undo/show/wording.ts";
import { type Change, type ChangedPath, changedFiles, kindOfChange } from "../../undo/timeline/changes.ts";
import { displayedHome, withTildes } from "../text.ts";
import { BLANK, MAX_PATCH_LINES, patchLines, truncated } from "./patch-lines.ts";
import type { Diff, DiffLine } from "./protocol.ts";

// Reads a change's files and diff for display. This file runs in the helper process.

export const MAX_FILE_NAMES = 20;

export function changeDiff(change: Change): Diff {
  const base = change.checkout ?? change.directory;
  const home = displayedHome();
  const access = new AgentAccess();
  const files = access.includes(change) ? shownFiles(change, access) : [];
  const remarks = [
    ...remarksOn(change),
    ...gitCommandsOf(change, "").map((command) => `To take back git's side: ${command}`),
  ];
  // For an agent every file counts as denied, because its host's rules on reading files are not known here.
  const withheld = access.withheld(change, () => true);
  const patch = diffLines(files, { base, repositories: change.repositories, withheld });
  const paths = new Set(files.map(({ path }) => toText(path)));
  const withShownPaths = (line: DiffLine): DiffLine => {
    if (line.kind === "remark") return { ...line, text: withTildes(line.text, home) };
    // A patch names a file outside `base` by its absolute path, without the first slash.
    const isOutside = line.kind === "file" && paths.has(`/${line.text}`);
    return isOutside ? { ...line, text: withTilde(`/${line.text}`, home) } : line;
  };
  const lines = [
    ...remarks.map((text): DiffLine => ({ kind: "remark", text })),
    ...fileLines(files, base, MAX_FILE_NAMES).map(
      (text): DiffLine => ({ kind: "plain", text: withTildes(text, home) }),
    ),
    BLANK,
    ...patchLines([...patch.take(MAX_PATCH_LINES).map(toText)]),
  ];
  return { parts: [], lines: truncated(lines.map(withShownPaths), `cdsh changes ${change.id}`) };
}

/** A change's files, without git's own records of a worktree that the change made or removed. */
export function shownFiles(change: Change, access: AgentAccess): ChangedPath[] {
  const files = changedFiles(access.differencesOf(change));
  const recordParents = change.repositories.map((repository): string => toBytes(`${repository}/worktrees`));
  // Each worktree has a folder there, with a file `gitdir` in it.
  const records = files
    .filter((file) => basename(file.path) === "gitdir" && kindOfChange(file) !== "changed")
    .map(({ path }) => dirname(path))
    .filter((folder) => recordParents.includes(dirname(folder)));
  if (records.length === 0) return files;
  return files.filter(({ path }) => basename(path) !== ".git" && !records.some((folder) => isWithin(path, folder)));
}
