import { accessSync, constants, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { type Config, configOrDefaults } from "../session/config.ts";
import { hashedName, stateDirectory } from "../session/locations.ts";
import { ensureLink, linksDirectory } from "../session/shell-links.ts";
import { ifWritable, inState } from "../session/unusable.ts";
import { makeDirectory, makePrivateDirectory, missingDirectories, writeAtomically } from "../system/atomic.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { findProgram, isDirectory, linkTarget, readText } from "../system/files.ts";
import { isPathList, parseObject } from "../system/json.ts";
import { landingPath } from "../system/landing.ts";
import { printable } from "../system/text.ts";
import { keepingMark, readForEditing } from "../system/user-files.ts";
import type { Direction, FileEdit, Host, Links } from "./contract.ts";
import { NEW_FILE } from "./json-settings.ts";
import { replaceIfUnchanged } from "./replace-file.ts";

const WRITE_ATTEMPTS = 5;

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
export function planWiring(host: Host, direction: Direction, config: Config = configOrDefaults()): FileChange[] {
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

/** A rename would replace it all the same, and root may write anything, so the mode is asked. */
export function refuseReadOnly({ path }: FileChange): void {
  const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0o200;
  if (mode & 0o200) return;
  throw new CdshError(
    `${printable(path)} is read-only, and was left as it is.\n` +
      "Make it writable and try again, or make the changes that --dry-run shows yourself.",
  );
}

function writeChange(change: FileChange, direction: Direction, attempts = WRITE_ATTEMPTS): void {
  const { edit, path, before, after, receipt } = change;
  if (before === after) return;
  // Through a link, so that a file kept in a dotfiles repository stays there.
  const file = landingPath(path);
  if (receipt && direction === "apply") saveReceipt(path, receipt);
  makeDirectory(dirname(file));
  if (replaceIfUnchanged(file, before, after, writableReceiptsFolder())) edit.onWritten?.(direction);
  else if (attempts > 1) writeChange(planEdit(edit, direction), direction, attempts - 1);
  else throw new CdshError(`another program keeps saving ${printable(path)}.\nClose it, and try again.`);
}

/** The wiring can be taken out even where cdsh's state cannot be written. */
function writableReceiptsFolder(): string | null {
  try {
    makePrivateDirectory(receiptsFolder());
    accessSync(receiptsFolder(), constants.W_OK);
    return receiptsFolder();
  } catch {
    return null;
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

function planEdit(edit: FileEdit, direction: Direction): FileChange {
  const { path } = edit;
  try {
    const before = readForEditing(path);
    const after = keepingMark(before, edit[direction]);
    if (after === before) return { edit, path, before, after };
    if (direction === "remove") return { edit, path, before, after: originalOf(path, after) };
    // Wiring that is only brought up to date keeps the receipt of the first `init`.
    const isFirst = keepingMark(before, edit.remove) === before;
    return {
      edit,
      path,
      before,
      after,
      receipt: isFirst ? receiptFor(path, before, keepingMark(after, edit.remove)) : undefined,
    };
  } catch (error) {
    throw new CdshError(
      `cannot edit ${printable(path)}: ${errorMessage(error)}.\nIt was left as it is. Correct or move the file, and try again.`,
    );
  }
}

/** `partial` also covers a file that cannot be parsed, and wiring from another version. */
export function wiringState(host: Host): "absent" | "unwired" | "partial" | "wired" {
  try {
    if (planWiring(host, "remove").length > 0) return planWiring(host, "apply").length === 0 ? "wired" : "partial";
  } catch {
    return "partial";
  }
  return isDirectory(host.home()) || findProgram(host.program, process.env.PATH) ? "unwired" : "absent";
}

/** What a wired file cannot tell about itself: whether it was there, which empty parts it had, how it ended. */
export interface Receipt {
  /** The hash of what taking the wiring out leaves, as long as the user changes nothing. */
  unwired: string;
  /** Left out when it is that same text, so that settings are seldom copied. */
  original?: string | null;
  /** The folders made for it, outermost first. */
  folders: string[];
}

export function receiptFor(path: string, original: string | null, unwired: string | null): Receipt {
  const folders = missingDirectories(dirname(landingPath(path)));
  return { unwired: hashOf(unwired), original: original === unwired ? undefined : original, folders };
}

export function saveReceipt(path: string, receipt: Receipt): void {
  saveRecord(receiptFile(path), receipt);
}

export function saveRecord(file: string, record: object): void {
  inState(() => {
    makePrivateDirectory(receiptsFolder());
    writeAtomically(file, JSON.stringify(record));
  });
}

export function receiptsFolder(): string {
  return `${stateDirectory()}/wiring`;
}

/** The file as `init` found it, given its text with the wiring taken out. */
export function originalOf(path: string, unwired: string | null): string | null {
  const receipt = readReceipt(path);
  if (receipt === null) return unwired === NEW_FILE && linkTarget(path) === null ? null : unwired;
  return receipt.unwired === hashOf(unwired) && receipt.original !== undefined ? receipt.original : unwired;
}

/** Also removes the folders that `init` made, if they are empty. */
export function dropReceipt(path: string): void {
  try {
    for (const folder of readReceipt(path)?.folders.toReversed() ?? []) rmdirSync(folder);
  } catch {
    // It holds something else by now.
  }
  ifWritable(() => rmSync(receiptFile(path), { force: true }));
}

function readReceipt(path: string): Receipt | null {
  const receipt = parseObject(readText(receiptFile(path), 1 << 30) ?? "");
  const isSound = receipt && isPathList(receipt.folders) && typeof (receipt.original ?? "") === "string";
  return isSound ? (receipt as unknown as Receipt) : null;
}

function receiptFile(path: string): string {
  return `${receiptsFolder()}/${hashOf(path)}.json`;
}

function hashOf(text: string | null): string {
  return text === null ? "" : hashedName(text);
}
