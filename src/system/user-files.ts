import { errorCode } from "./errors.ts";
import { readText } from "./files.ts";
import { nodeFs } from "./node-fs.ts";

// Files that the user or a host wrote. Both functions give null when there is no such file.

/** For parsing: without the byte order mark that some editors add. */
export function readSettingsText(path: string, limit?: number): string | null {
  return readText(path, limit)?.replace(/^\ufeff/, "") ?? null;
}

/** For editing: exactly as it is stored. Throws on bytes that could not be written back. */
export function readForEditing(path: string): string | null {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(nodeFs().readFileSync(path));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return null;
    throw error;
  }
}

/** Applies `edit` to the text behind a byte order mark, and puts the mark back. */
export function keepingMark(text: string | null, edit: (plain: string | null) => string | null): string | null {
  const mark = text?.startsWith("\ufeff") ? "\ufeff" : "";
  const result = edit(text?.slice(mark.length) ?? null);
  return result === null ? null : mark + result;
}
