import { mkdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { landingPath } from "../guard/check.ts";
import { ensureLink, linksDirectory } from "../session/shell-links.ts";
import { writeAtomically } from "../system/atomic.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { isDirectory } from "../system/files.ts";
import { findProgram } from "../system/search-path.ts";
import { printable } from "../system/text.ts";
import { readForEditing } from "../system/user-files.ts";
import type { FileEdit, Host, Links } from "./contract.ts";

export interface FileChange {
  path: string;
  before: string | null;
  after: string | null;
}

const BYTE_ORDER_MARK = "\ufeff";

export function hostLinks(): Links {
  return { cdsh: `${linksDirectory()}/cdsh`, bash: `${linksDirectory()}/bash`, zsh: `${linksDirectory()}/zsh` };
}

/** Reads every file before any is written, so that one that cannot be parsed changes nothing. */
export function planWiring(host: Host, direction: "apply" | "remove"): FileChange[] {
  const edits = host.wiring(hostLinks());
  const ordered = direction === "apply" ? edits : edits.toReversed();
  return ordered.map((edit) => planEdit(edit, direction)).filter(({ before, after }) => before !== after);
}

export function writeWiring(changes: FileChange[], direction: "apply" | "remove"): void {
  if (direction === "apply") for (const name of ["cdsh", "bash"] as const) ensureLink(name);
  // `cdsh run` puts the links on PATH, where one must not pose as a shell that is not installed.
  if (direction === "apply" && findProgram("zsh", process.env.PATH)) ensureLink("zsh");
  for (const { path, after } of changes) {
    if (after === null) {
      rmSync(path, { force: true });
      continue;
    }
    // Through a link, so that a file kept in a dotfiles repository stays there.
    const file = landingPath(path);
    mkdirSync(dirname(file), { recursive: true });
    const mode = statSync(file, { throwIfNoEntry: false })?.mode ?? 0o600;
    writeAtomically(file, after, { mode: mode & 0o7777 });
  }
}

/** A file that is wholly ours, such as a plugin. */
export function ownFile(path: string, content: string, signature: string): FileEdit {
  const checked = (text: string | null, result: string | null): string | null => {
    if (text !== null && !text.includes(signature)) throw new CdshError("it was not written by cdsh");
    return result;
  };
  return { path, apply: (text) => checked(text, content), remove: (text) => checked(text, null) };
}

function planEdit(edit: FileEdit, direction: "apply" | "remove"): FileChange {
  try {
    const before = readForEditing(edit.path);
    const mark = before?.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    const after = edit[direction](before?.slice(mark.length) ?? null);
    return { path: edit.path, before, after: after === null ? null : mark + after };
  } catch (error) {
    throw new CdshError(
      `cannot edit ${printable(edit.path)}: ${errorMessage(error)}.\nNothing was changed. Correct or move the file, and try again.`,
    );
  }
}

/** `partial` also covers a file that cannot be parsed, and wiring from another version. */
export function wiringState(host: Host): "absent" | "unwired" | "partial" | "wired" {
  try {
    if (planWiring(host, "apply").length === 0) return "wired";
    if (planWiring(host, "remove").length > 0) return "partial";
  } catch {
    return "partial";
  }
  return isDirectory(host.home()) || findProgram(host.program, process.env.PATH) ? "unwired" : "absent";
}
