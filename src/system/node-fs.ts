import type * as NodeFs from "node:fs";

/** `node:fs` on demand, for modules that shell mode and hooks load. Other modules import it as usual. */
export function nodeFs(): typeof NodeFs {
  return process.getBuiltinModule("node:fs");
}
