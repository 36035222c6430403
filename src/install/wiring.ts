import { constants, statSync } from "node:fs";
import { dirname } from "node:path";
import { type Config, configOrDefaults } from "../session/config.ts";
import { ensureLink, linksDirectory } from "../session/shell-links.ts";
import { makeDirectory } from "../system/atomic.ts";
import { CdshError, errorMessage, swallow } from "../system/errors.ts";
import { findProgram, isDirectory } from "../system/files.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { printable } from "../system/text.ts";
import { preservingBom, readForEditing } from "../system/user-files.ts";
import type { Direction, FileEdit, Installer, Links } from "./contract.ts";
import { dropReceipt, originalOf, type Receipt, receiptFor, saveReceipt, writableReceiptsFolder } from "./receipts.ts";
import { replaceIfUnchanged } from "./replace-file.ts";

// Plans and writes the edits that wire cdsh into a host's settings, or take it out again.

const MAX_WRITE_ATTEMPTS = 5;

export interface FileChange {
  edit: FileEdit;
  path: string;
  before: string | null;
  after: string | null;
  receipt?: Receipt;
}

export function hostLinks(): Links {
  return { cdsh: `${linksDirectory()}/cdsh`, bash: `${linksDirectory()}/bash`, zsh: `${linksDirectory()}/zsh` };
}

/** Reads every file before any is written, so that one that cannot be parsed changes nothing. */
export function planWiring(host: Installer, direction: Direction, config: Config = configOrDefaults()): FileChange[] {
  return planEdits(host.wiring(hostLinks(), config), direction);
}

export function planEdits(edits: FileEdit[], direction: Direction): FileChange[] {
  const ordered = direction === "apply" ? edits : edits.toReversed();
  return ordered.map((edit) => planEdit(edit, direction)).filter(({ before, after }) => before !== after);
}

export function writeWiring(changes: FileChange[], direction: Direction): void {
  changes.forEach(refuseReadOnly);
  if (direction === "apply") for (const name of ["cdsh", "bash"] as const) ensureLink(name);
  // `cdsh run` puts the links on PATH, where one must not pose as a shell that is not installed.
  if (direction === "apply" && findProgram("zsh", process.env.PATH)) ensureLink("zsh");
  for (const change of changes) writeChange(change, direction);
  if (direction === "remove") for (const { path } of changes) dropReceipt(path);
}

/** Checks the file's mode bits, because a rename replaces even a read-only file, and root may write anything. */
export function refuseReadOnly({ path }: FileChange): void {
  const mode = statSync(path, { throwIfNoEntry: false })?.mode;
  if (mode === undefined || mode & constants.S_IWUSR) return;
  throw new CdshError(
    `${printable(path)} is read-only, and was left as it is.\n` +
      "Make it writable and try again, or make the changes that --dry-run shows yourself.",
  );
}

function writeChange(change: FileChange, direction: Direction, attempts = MAX_WRITE_ATTEMPTS): void {
  const { edit, path, before, after, receipt } = change;
  if (before === after) return;
  // Symbolic links are followed, so that a file kept in a dotfiles repository stays there.
  const file = resolveLinks(path);
  if (receipt && direction === "apply") saveReceipt(path, receipt);
  makeDirectory(dirname(file));
  if (replaceIfUnchanged(file, before, after, writableReceiptsFolder())) edit.onWritten?.(direction);
  else if (attempts > 1) writeChange(planEdit(edit, direction), direction, attempts - 1);
  else throw new CdshError(`another program keeps saving ${printable(path)}.\nClose it, and try again.`);
}

/** The edit for a file that cdsh writes whole, such as a plugin. An existing file must contain `signature`. */
export function ownFile(path: string, content: string, signature: string): FileEdit {
  const ifOurs = (text: string | null, result: string | null): string | null => {
    if (text !== null && !text.includes(signature)) throw new CdshError("it was not written by cdsh");
    return result;
  };
  return { path, apply: (text) => ifOurs(text, content), remove: (text) => ifOurs(text, null) };
}

function planEdit(edit: FileEdit, direction: Direction): FileChange {
  const { path } = edit;
  try {
    const before = readForEditing(path);
    const after = preservingBom(before, edit[direction]);
    if (after === before) return { edit, path, before, after };
    if (direction === "remove") return { edit, path, before, after: originalOf(path, after) };
    // Wiring that is only brought up to date keeps the receipt of the first `init`.
    const wasUnwired = preservingBom(before, edit.remove) === before;
    const receipt = wasUnwired ? receiptFor(path, before, preservingBom(after, edit.remove)) : undefined;
    return { edit, path, before, after, receipt };
  } catch (error) {
    throw new CdshError(
      `cannot edit ${printable(path)}: ${errorMessage(error)}.\nIt was left as it is. Correct or move the file, and try again.`,
    );
  }
}

/** `absent`: the host is not installed. `partial` also covers an unparsable file, and another version's wiring. */
export function wiringState(host: Installer): "absent" | "unwired" | "partial" | "wired" {
  try {
    const hasWiring = planWiring(host, "remove").length > 0;
    if (hasWiring) return planWiring(host, "apply").length === 0 ? "wired" : "partial";
  } catch (error) {
    swallow(error);
    return "partial";
  }
  return isDirectory(host.home()) || findProgram(host.program, process.env.PATH) ? "unwired" : "absent";
}
