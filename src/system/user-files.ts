import { readFileSync } from "node:fs";
import { CdshError, errorCode, errorMessage } from "./errors.ts";
import { readText } from "./files.ts";
import type { JsonObject } from "./json.ts";

// Reads files that the user or a host wrote. A missing file gives null.

/** Reads a file for parsing, without the byte order mark that some editors add. */
export function readSettingsText(path: string, limit?: number): string | null {
  return readText(path, limit)?.replace(/^\ufeff/, "") ?? null;
}

/** Reads a file for editing, exactly as it is stored. Throws on bytes that could not be written back. */
export function readForEditing(path: string): string | null {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return null;
    throw error;
  }
}

/** Applies `edit` to the text behind a byte order mark, and puts the mark back. */
export function preservingBom(text: string | null, edit: (plain: string | null) => string | null): string | null {
  const mark = text?.startsWith("\ufeff") ? "\ufeff" : "";
  const result = edit(text?.slice(mark.length) ?? null);
  return result === null ? null : mark + result;
}

/** Throws a message that starts "not valid TOML", and names the line. */
export function parseToml(text: string): JsonObject {
  try {
    return Bun.TOML.parse(text) as JsonObject;
  } catch (error) {
    const fault = errorMessage(error);
    throw new CdshError(`not valid TOML (line ${faultLine(fault, text)}: ${fault.replace("TOML Parse error: ", "")})`);
  }
}

/** The parser gives no position, so this looks for the fewest lines that show the same fault. */
function faultLine(fault: string, text: string): number {
  const lines = text.split(/(?<=\n)/);
  let sound = 0;
  let faulty = lines.length;
  while (faulty - sound > 1) {
    const count = (sound + faulty) >> 1;
    if (faultIn(lines.slice(0, count).join("")) === fault) faulty = count;
    else sound = count;
  }
  return faulty;
}

function faultIn(text: string): string | null {
  try {
    Bun.TOML.parse(text);
    return null;
  } catch (error) {
    return errorMessage(error);
  }
}
