import { parsePatch } from "diff";
import type { DiffLine } from "./protocol.ts";

// Turns a git patch into the lines that the TUI shows.

const MAX_LINES = 20_000;
/** Enough to fill more than `MAX_LINES`, even though a file's header of up to eight lines is shown as two. */
export const MAX_PATCH_LINES: number = 5 * MAX_LINES;
const MAX_LINE_LENGTH = 10_000;
export const BLANK: DiffLine = { kind: "plain", text: "" };
const KIND_BY_PREFIX: Record<string, DiffLine["kind"]> = { "@": "hunk", "+": "added", "-": "removed", " ": "plain" };

/** Gives each line of a git patch its kind. A file's header, from `diff --git` to its first hunk, becomes one line. */
export function patchLines(patch: string[], uncommitted: Set<string> = new Set()): DiffLine[] {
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
export function truncated(all: DiffLine[], command: string): DiffLine[] {
  const lines = all.slice(0, MAX_LINES).map((line) => {
    const text = line.text.length > MAX_LINE_LENGTH ? `${line.text.slice(0, MAX_LINE_LENGTH)}…` : line.text;
    return { ...line, text: text.toWellFormed() };
  });
  return all.length > MAX_LINES ? [...lines, { kind: "remark", text: `\`${command}\` shows the rest.` }] : lines;
}
