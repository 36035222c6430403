import { parsePatch } from "diff";
import { listCheckouts } from "../../checkout/listing.ts";
import { CdshError } from "../../system/errors.ts";
import { counted, toText } from "../../system/text.ts";
import { AgentAccess } from "../../undo/show/agent-access.ts";
import { diffLines } from "../../undo/show/diff.ts";
import { fileLines, gitCommandsOf, remarksOn } from "../../undo/show/wording.ts";
import type { Change } from "../../undo/timeline/changes.ts";
import { type Review, reviewOf } from "../../worktree/review/list.ts";
import { commitPatch, uncommittedFiles, uncommittedPatch } from "../../worktree/review/patches.ts";
import type { Diff, DiffLine, ReviewPart } from "./protocol.ts";

// Reads a worktree's or a change's diff for display. This file runs in the helper process.

type Commit = Review["commits"][number];

const MAX_FILE_NAMES = 20;
const MAX_LINES = 20_000;
/** Enough to fill more than `MAX_LINES`, even though a file's header of up to eight lines is shown as two. */
const MAX_PATCH_LINES = 5 * MAX_LINES;
const MAX_LINE_LENGTH = 10_000;
const DIFF_FLAGS = ["--stat=76", "--patch"];
const BLANK: DiffLine = { kind: "plain", text: "" };
const KIND_BY_PREFIX: Record<string, DiffLine["kind"]> = { "@": "hunk", "+": "added", "-": "removed", " ": "plain" };

export async function worktreeDiff(repository: string, root: string, part: ReviewPart): Promise<Diff> {
  const checkout = listCheckouts(repository).find((each) => each.root === root);
  if (!checkout) throw new CdshError("the repository no longer lists this worktree.");
  const { commits, patch } = await reviewOf(checkout, part === "all" ? DIFF_FLAGS : ["--no-patch"]);
  const uncommitted = await uncommittedFiles(checkout);
  const uncommittedTitle = `Uncommitted: ${counted(uncommitted.length, "file")}`;
  const parts: Diff["parts"] = [
    { part: "all", title: "All changes" },
    ...(uncommitted.length > 0 ? [{ part: "uncommitted" as const, title: uncommittedTitle }] : []),
    ...commits.map((commit) => ({ part: { commit: commit.id }, title: titleOf(commit) })),
  ];
  const diffOf = (intro: DiffLine[], text: string, uncommittedPaths: string[] = []): Diff => {
    const lines =
      text === "" ? [] : patchLines(text.replace(/\n$/, "").split("\n", MAX_PATCH_LINES), new Set(uncommittedPaths));
    return { parts, lines: truncated(intro.length > 0 ? [...intro, BLANK, ...lines] : lines, "cdsh worktree diff") };
  };

  if (part === "uncommitted") return diffOf([], await uncommittedPatch(checkout, DIFF_FLAGS));
  if (part !== "all") {
    const intro = commits.filter(({ id }) => id === part.commit).flatMap(commitLines);
    return diffOf(intro, await commitPatch(checkout, part.commit, DIFF_FLAGS));
  }
  const intro = commits.flatMap(commitLines);
  if (uncommitted.length > 0) intro.unshift({ kind: "heading", text: uncommittedTitle });
  return diffOf(intro, patch.toString(), uncommitted);
}

export function changeDiff(change: Change): Diff {
  const base = change.checkout ?? change.directory;
  const access = new AgentAccess();
  const differences = access.includes(change) ? access.differencesOf(change) : [];
  const remarks = [
    ...remarksOn(change),
    ...gitCommandsOf(change, "").map((command) => `To take back git's side: ${command}`),
  ];
  // For an agent every file counts as denied, because its host's rules on reading files are not known here.
  const withheld = access.withheld(change, () => true);
  const patch = diffLines(differences, { base, repositories: change.repositories, withheld });
  const lines = [
    ...remarks.map((text): DiffLine => ({ kind: "remark", text })),
    ...fileLines(differences, base, MAX_FILE_NAMES).map((text): DiffLine => ({ kind: "plain", text })),
    BLANK,
    ...patchLines([...patch.take(MAX_PATCH_LINES).map(toText)], new Set()),
  ];
  return { parts: [], lines: truncated(lines, `cdsh changes ${change.id}`) };
}

function titleOf({ id, message }: Commit): string {
  return `${id.slice(0, 7)} ${message.trim().split("\n")[0]}`;
}

function commitLines(commit: Commit): DiffLine[] {
  const body = commit.message.trim().split("\n").slice(1).filter(Boolean);
  return [
    { kind: "heading", text: `${titleOf(commit)} (${commit.author})` },
    ...body.map((line): DiffLine => ({ kind: "message", text: `        ${line}` })),
  ];
}

/** Gives each line of a git patch its kind. A file's header, from `diff --git` to its first hunk, becomes one line. */
function patchLines(patch: string[], uncommitted: Set<string>): DiffLine[] {
  const lines: DiffLine[] = [];
  let header: string[] = [];
  const endHeader = (): void => {
    if (header.length === 0) return;
    if (lines.length > 0 && lines.at(-1)?.text !== "") lines.push(BLANK);
    lines.push(fileLine(header, uncommitted));
    header = [];
  };
  for (const text of patch) {
    const startsFile = text.startsWith("diff --git ");
    if (startsFile || /^[@# ]/.test(text)) endHeader();
    if (startsFile || header.length > 0) header.push(text);
    else lines.push({ kind: KIND_BY_PREFIX[text.charAt(0)] ?? "remark", text });
  }
  endHeader();
  return lines;
}

function fileLine(header: string[], uncommitted: Set<string>): DiffLine {
  const [file] = parsePatch(header.join("\n"));
  const [oldPath, newPath] = [file?.oldFileName, file?.newFileName].map((name) => name?.replace(/^[ab]\//, ""));
  const path = (file?.isDelete ? oldPath : newPath) ?? "";
  const labels = [
    file?.isCreate && "new",
    file?.isDelete && "deleted",
    file?.isRename && `was ${oldPath}`,
    file?.isBinary && "binary",
    file?.oldMode && file.newMode && `mode ${file.oldMode} to ${file.newMode}`,
    uncommitted.has(path) && "uncommitted",
  ];
  return { kind: "file", text: path, labels: labels.filter((label) => typeof label === "string") };
}

/** Limits the number and length of lines. If lines are left out, a last one names `command`, which shows them all. */
function truncated(all: DiffLine[], command: string): DiffLine[] {
  const lines = all.slice(0, MAX_LINES).map((line) => {
    const text = line.text.length > MAX_LINE_LENGTH ? `${line.text.slice(0, MAX_LINE_LENGTH)}…` : line.text;
    return { ...line, text: text.toWellFormed() };
  });
  return all.length > MAX_LINES ? [...lines, { kind: "remark", text: `\`${command}\` shows the rest.` }] : lines;
}
