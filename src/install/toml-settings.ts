import { parse, patch } from "@decimalturn/toml-patch";
import { CdshError } from "../system/errors.ts";
import type { JsonObject } from "../system/json.ts";
import { parseToml } from "../system/user-files.ts";

/** Applies `change` to a TOML text's settings, and keeps its comments and layout. */
export function editToml(text: string, change: (settings: JsonObject) => void): string {
  // The same change is applied to a second parser's result, and the patched text must parse to that.
  const expected = parseToml(text);
  const settings = parse(text);
  change(expected);
  change(settings);
  const result = patch(text, settings);
  if (Bun.deepEquals(parseToml(result), expected)) return result;
  throw new CdshError("it cannot be changed safely in this layout, and needs editing by hand");
}
