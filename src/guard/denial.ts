import { basename } from "node:path";
import type { Effect } from "../script/effects.ts";
import type { Guard } from "../session/guard-record.ts";
import { stat } from "../system/files.ts";
import { landingPath } from "../system/landing.ts";
import { cString, isLinux, libc } from "../system/libc.ts";
import { absolutePath } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { allowance, showsRefusal } from "./check.ts";
import { fenceSupport } from "./enforce.ts";
import { closedCheckout, type FenceLines, foldersAbove, holderOf } from "./fence.ts";
import { matchingPath } from "./fence-check.ts";
import { fenceLines } from "./policy.ts";

// The kernel gives its refusal the same error as a file's mode, so whoever reads that error is told where it comes from.

const LINES_READ = 50;
const LINE_LIMIT = 2000;
const W_OK = 2;

export function denialHint(guard: Guard, output: string, start: string, effects: Effect[] = []): string | null {
  if (!showsRefusal(output)) return null;
  if (!guard.isFence) {
    const reads = guard.read ? ` ${allowance(guard, "read")}` : "";
    return `The refusal in this output may come from the session's guard, which only the user can change. ${allowance(guard, "write")}${reads}`;
  }
  const { level } = fenceSupport();
  if (level === "none") return null;
  if (output.includes('"no new privileges" flag'))
    return "sudo does not work behind the fence. A `cd` out of the worktree lifts it.";
  if (level === "no-renames" && /cross-device link|\bEXDEV\b/i.test(output))
    return "on this kernel, the fence keeps a program from moving or linking a file to another folder. A `cd` out of the worktree lifts it.";
  const lines = fenceLines(guard);
  const directories = [...new Set([start, ...effects.flatMap(({ directory }) => directory ?? [])])].slice(0, 10);
  // A shell says the same of a program that is not executable.
  const programs = effects.map(({ program }) => basename(program));
  for (const line of output.split("\n").filter(showsRefusal).slice(0, LINES_READ))
    for (const path of pathsIn(line.slice(0, LINE_LIMIT), directories)) {
      const cause = !programs.includes(basename(path)) && causeAt(guard, lines, path, line);
      if (cause) return cause;
    }
  return null;
}

/** Null unless the fence closes this path, and its mode would have let it be written. */
function causeAt(fence: Guard, lines: FenceLines, path: string, line: string): string | null {
  const [exists, holder] = [stat(path) !== null, holderOf(path)];
  if (libc.access(cString(exists ? path : holder), W_OK) !== 0) return null;
  const checkout = closedCheckout(lines, path);
  if (checkout) return `the fence denied writing ${printable(path)}. ${matchingPath(fence, checkout, path)}`;
  const isOfEntry = !exists || (/lock|renam|remov|link|mov/i.test(line) && libc.access(cString(holder), W_OK) === 0);
  if (!isLinux || !isOfEntry || !foldersAbove(lines).includes(holder)) return null;
  return `the fence keeps a program from making or removing an entry directly in ${printable(holder)}, which holds another checkout. A plain \`mkdir\` there works, and a \`cd\` out of the worktree lifts the fence.`;
}

/** What is quoted, what stands between colons, and the words with a slash. */
function pathsIn(line: string, directories: string[]): string[] {
  const quoted = [...line.matchAll(/['"‘`]([^'"’`]+)['"’`]/g)].map(([, text = ""]) => text);
  const parts = line.split(": ").slice(1, -1).slice(-1);
  const words = line.match(/(?<![^\s'"(=])(~|\.\.?)?\/[^\s'":,)]+/g) ?? [];
  const names = quoted.length > 0 ? quoted : [...parts.filter((part) => /^\/|^\S+$/.test(part)), ...words];
  const paths = names.flatMap((name) => directories.map((directory) => absolutePath(name, () => directory)));
  return [...new Set(paths)].flatMap(landed);
}

function landed(path: string): string[] {
  try {
    return [landingPath(path)];
  } catch {
    return [];
  }
}
