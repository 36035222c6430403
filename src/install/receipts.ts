import { accessSync, constants, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { ifWritable, withStateErrors } from "../session/store/errors.ts";
import { hashedName, statePath } from "../session/store/locations.ts";
import { makePrivateDirectory, missingDirectories, writeAtomically } from "../system/atomic.ts";
import { attempt } from "../system/errors.ts";
import { linkTarget, readText } from "../system/files.ts";
import { isPathList, parseObject } from "../system/json.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { NEW_FILE } from "./json-settings.ts";

// A receipt records a file as `init` found it, so that `--remove` can put it back byte for byte. The wiring is what
// `init` adds to a host's files, and a file's unwired text is its text with that taken out again.

const MAX_RECEIPT_BYTES = 1 << 30;

/** What removing the wiring cannot recover: whether the file existed, its empty containers, and its last bytes. */
export interface Receipt {
  /** The hash of the text that removing the wiring will leave, if the user changes nothing meanwhile. */
  unwired: string;
  /** The text before `init`, or null for no file. Absent if it equals the unwired text, to avoid copying settings. */
  original?: string | null;
  /** The folders that `init` made for the file, outermost first. */
  folders: string[];
}

export function receiptFor(path: string, original: string | null, unwired: string | null): Receipt {
  const folders = missingDirectories(dirname(resolveLinks(path)));
  return { unwired: hashOf(unwired), original: original === unwired ? undefined : original, folders };
}

export function saveReceipt(path: string, receipt: Receipt): void {
  writeStateJson(receiptFile(path), receipt);
}

export function writeStateJson(file: string, record: object): void {
  withStateErrors(() => writeAtomically(file, JSON.stringify(record), { parents: "make" }));
}

export function receiptsFolder(): string {
  return statePath("receipts");
}

/** Returns null where cdsh's state cannot be written. The wiring can be taken out even then. */
export function writableReceiptsFolder(): string | null {
  return attempt(() => {
    makePrivateDirectory(receiptsFolder());
    accessSync(receiptsFolder(), constants.W_OK);
    return receiptsFolder();
  });
}

/** Returns the file's text as `init` found it (null for no file), or `unwired` if the user has edited it since. */
export function originalOf(path: string, unwired: string | null): string | null {
  const receipt = readReceipt(path);
  // Without a receipt, a file that holds only `{}` is deleted, unless it is a symbolic link.
  if (receipt === null) return unwired === NEW_FILE && linkTarget(path) === null ? null : unwired;
  const isEdited = receipt.unwired !== hashOf(unwired);
  return isEdited || receipt.original === undefined ? unwired : receipt.original;
}

/** Removes the receipt, and the folders that `init` made, if they are empty. */
export function dropReceipt(path: string): void {
  const folders = attempt(() => readReceipt(path))?.folders ?? [];
  for (const folder of folders.toReversed()) attempt(() => rmdirSync(folder));
  ifWritable(() => rmSync(receiptFile(path), { force: true }));
}

function readReceipt(path: string): Receipt | null {
  const receipt = parseObject(readText(receiptFile(path), MAX_RECEIPT_BYTES) ?? "");
  const isValid = receipt && isPathList(receipt.folders) && typeof (receipt.original ?? "") === "string";
  return isValid ? (receipt as unknown as Receipt) : null;
}

function receiptFile(path: string): string {
  return `${receiptsFolder()}/${hashOf(path)}.json`;
}

function hashOf(text: string | null): string {
  return text === null ? "" : hashedName(text);
}
