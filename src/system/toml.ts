import { CdshError, errorMessage } from "./errors.ts";
import type { JsonObject } from "./json.ts";

/** Throws a message that starts "not valid TOML", and names the line. */
export function parseToml(text: string): JsonObject {
  try {
    return Bun.TOML.parse(text) as JsonObject;
  } catch (error) {
    const fault = errorMessage(error);
    throw new CdshError(`not valid TOML (line ${lineOf(fault, text)}: ${fault.replace("TOML Parse error: ", "")})`);
  }
}

/** The parser gives no position, so this looks for the fewest lines that show the same fault. */
function lineOf(fault: string, text: string): number {
  const lines = text.split(/(?<=\n)/);
  let [sound, faulty] = [0, lines.length];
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
