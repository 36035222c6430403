import { accessSync, constants } from "node:fs";
import { basename } from "node:path";
import type { Effect } from "../script/effects.ts";
import type { Guard } from "../session/store/guard-record.ts";
import { attempt, succeeds } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { isLinux } from "../system/libc.ts";
import { absolutePath } from "../system/paths.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { printable } from "../system/text.ts";
import { describeAllowed, showsRefusal } from "./check.ts";
import { fenceSupport } from "./enforce.ts";
import { closedCheckout, existingParent, type FenceBounds, foldersAboveClosed } from "./fence.ts";
import { suggestOwnPath } from "./fence-check.ts";
import { fenceBounds } from "./policy.ts";

// Explains a "Permission denied" in a command's output. The kernel gives the same error for a guard and a file's mode.
// The fence is the automatic guard of a session in a worktree: it closes the repository's other checkouts to writing.

const LINE_COUNT_LIMIT = 50;
const LINE_LENGTH_LIMIT = 2000;
const DIRECTORY_COUNT_LIMIT = 10;

export function denialHint(guard: Guard, output: string, directory: string, effects: Effect[] = []): string | null {
  if (!showsRefusal(output)) return null;
  if (!guard.isFence) {
    const reads = guard.read ? ` ${describeAllowed(guard, "read")}` : "";
    return `The refusal in this output may come from the session's guard, which only the user can change. ${describeAllowed(guard, "write")}${reads}`;
  }
  const { level } = fenceSupport();
  if (level === "none") return null;
  if (output.includes('"no new privileges" flag'))
    return "sudo does not work behind the fence. A `cd` out of the worktree lifts it.";
  if (level === "no-renames" && /cross-device link|\bEXDEV\b/i.test(output))
    return "on this kernel, the fence keeps a program from moving or linking a file to another folder. A `cd` out of the worktree lifts it.";
  const bounds = fenceBounds(guard);
  const visited = new Set([directory, ...effects.flatMap((effect) => effect.directory ?? [])]);
  const directories = [...visited].slice(0, DIRECTORY_COUNT_LIMIT);
  // A shell also says "Permission denied" of a program that is not executable, so the programs' own paths are skipped.
  const programs = effects.map(({ program }) => basename(program));
  for (const line of output.split("\n").filter(showsRefusal).slice(0, LINE_COUNT_LIMIT))
    for (const path of pathsIn(line.slice(0, LINE_LENGTH_LIMIT), directories)) {
      if (programs.includes(basename(path))) continue;
      const cause = fenceCauseAt(guard, bounds, path, line);
      if (cause) return cause;
    }
  return null;
}

/** Why the fence denied a path. Null if the fence leaves it open, or if the file's mode denies it anyway. */
function fenceCauseAt(fence: Guard, bounds: FenceBounds, path: string, line: string): string | null {
  const exists = stat(path) !== null;
  const parent = existingParent(path);
  if (!isWritable(exists ? path : parent)) return null;
  const checkout = closedCheckout(bounds, path);
  if (checkout) return `the fence denied writing ${printable(path)}. ${suggestOwnPath(fence, checkout, path)}`;
  // Without its paths, since one such as `package-lock.json` says nothing of what failed.
  const wording = line
    .split(" ")
    .filter((word) => !/[/'‘]/.test(word))
    .join(" ");
  const changesFolderEntry = !exists || (/lock|renam|remov|link|mov/i.test(wording) && isWritable(parent));
  if (!isLinux || !changesFolderEntry || !foldersAboveClosed(bounds).includes(parent)) return null;
  return `the fence keeps a program from making or removing an entry directly in ${printable(parent)}, which holds another checkout. A plain \`mkdir\` there works, and a \`cd\` out of the worktree lifts the fence.`;
}

function isWritable(path: string): boolean {
  return succeeds(() => accessSync(path, constants.W_OK));
}

/** The paths that an error line may name: what is quoted, or else what stands between colons or has a slash. */
function pathsIn(line: string, directories: string[]): string[] {
  // As in `rm: can't remove 'PATH': …`, where the apostrophe opens no quotation.
  const quoted = [...line.matchAll(/(?<!\w)['"‘`]([^'"’`]+)['"’`]/g)].map(([, text = ""]) => text);
  // As in `bash: line 1: PATH: Permission denied`.
  const betweenColons = line.split(": ").slice(1, -1).slice(-1);
  const words = line.match(/(?<![^\s'"(=])(~|\.\.?)?\/[^\s'":,)]+/g) ?? [];
  const names = quoted.length > 0 ? quoted : [...betweenColons.filter((part) => /^\/|^\S+$/.test(part)), ...words];
  const paths = names.flatMap((name) => directories.map((directory) => absolutePath(name, () => directory)));
  return [...new Set(paths)].flatMap((path) => attempt(() => resolveLinks(path)) ?? []);
}
