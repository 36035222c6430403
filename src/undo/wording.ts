import { isWithin, pathBelow } from "../system/paths.ts";
import { type ByteString, printable, suggestedWord, toBytes, toText } from "../system/text.ts";
import { type Change, changedFiles, type GitLoss } from "./changes.ts";
import { describeGap } from "./entry.ts";
import type { Plan } from "./plan.ts";

// Changes and plans as plain lines. Each is printable.

const LONGEST_COMMAND = 100;

/** Relative to `base` where it lies below. A byte that is not UTF-8 is shown by its number. */
export function shownPath(path: ByteString, base: string): string {
  const below = (isWithin(path, toBytes(base)) && pathBelow(path, toBytes(base))) || path;
  if (toBytes(toText(below)) === below) return printable(toText(below));
  return printable(below.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`));
}

export function shownCommand({ command }: Change): string {
  const line = command.trim().replace(/\s*\n\s*/g, " ⏎ ");
  return printable(line.length > LONGEST_COMMAND ? `${line.slice(0, LONGEST_COMMAND - 1).toWellFormed()}…` : line);
}

/** At most `limit` files, and how many more there are. */
export function fileLines({ differences }: Change, base: string, limit: number): string[] {
  // A removed worktree's own files matter more than git's records of it.
  const isGits = ({ path }: { path: string }): number => Number(path.includes("/.git/"));
  const files = changedFiles(differences).toSorted((a, b) => isGits(a) - isGits(b));
  const lines = files.map(({ path, change, before }) => {
    const gap = before?.gap ? `  (not kept: ${describeGap(before.gap)})` : "";
    return `${change.padEnd(7)}  ${shownPath(path, base)}${gap}`;
  });
  return atMost(lines, limit);
}

/** What the record may lack, or have too much of. */
export function caveats({ notes, doubt, isPartial }: Change): string[] {
  return [
    ...notes,
    ...(doubt === "unended" ? ["The host never said that this call ran, so somebody else may have done this."] : []),
    ...(doubt === "meanwhile" ? ["No call was running, so this may be the user's own work."] : []),
    ...(isPartial ? ["This undo took back only a part."] : []),
  ];
}

export function gitCommand({ root, args }: GitLoss, base: string): string {
  return ["git", ...(root === base ? [] : ["-C", root]), ...args].map(suggestedWord).join(" ");
}

/** What an undo is about to do. */
export function planLines({ changes, paths, left }: Plan, base: string, limit: number): string[] {
  const verbs = { added: "restore", changed: "revert", deleted: "remove" };
  const files = changedFiles(paths).map(({ path, change }) => `  ${verbs[change].padEnd(7)}  ${shownPath(path, base)}`);
  return [
    ...atMost(
      changes.map((change) => `Undo ${change.id}: ${shownCommand(change)}`),
      limit,
    ),
    ...atMost(files, limit, "  "),
    ...atMost(
      left.map(({ path, why }) => `  leave    ${shownPath(path, base)} (${why})`),
      limit,
      "  ",
    ),
    ...new Set(changes.flatMap(caveats)),
  ];
}

/** Undo moves no branch. These commands would. */
export function gitLines({ changes }: Plan, base: string): string[] {
  const commands = changes.flatMap(({ losses }) => losses).map((loss) => `  ${gitCommand(loss, base)}`);
  return commands.length > 0 ? ["Undo restores only files. To bring back git's side too:", ...commands] : [];
}

export function atMost(lines: string[], limit: number, indent = ""): string[] {
  return lines.length > limit + 1 ? [...lines.slice(0, limit), `${indent}and ${lines.length - limit} more`] : lines;
}
