import { parse, patch } from "@decimalturn/toml-patch";
import { CdshError } from "../system/errors.ts";
import type { JsonObject } from "../system/json.ts";
import { parseToml } from "../system/user-files.ts";

/** Applies `change` to a TOML text's settings, and keeps its comments and layout. */
export function editToml(text: string, change: (settings: JsonObject) => void): string {
  // The change is also made to what another parser reads, to check the patched text against.
  const wanted = parseToml(text);
  const settings = parse(text);
  change(wanted);
  change(settings);
  const result = patch(text, settings);
  if (Bun.deepEquals(parseToml(result), wanted)) return result;
  throw new CdshError("it cannot be changed safely in this layout, and needs editing by hand");
}
