import { CdshError, EXIT } from "./errors.ts";
import { readToEnd } from "./files.ts";
import { type JsonObject, parseObject } from "./json.ts";

const STDIN_LIMIT = 64 << 20;

/** The JSON object on standard input. `what` names it in the error. */
export function readJsonInput(what: string): JsonObject {
  const value = parseObject(new TextDecoder().decode(readToEnd(0, "standard input", STDIN_LIMIT)));
  if (value === null) throw new CdshError(`expected ${what} as one JSON object on standard input`, EXIT.usage);
  return value;
}
