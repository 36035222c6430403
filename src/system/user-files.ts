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
