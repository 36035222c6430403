import type { CallContext } from "../../adapter/contract.ts";
import { type Access, checkAccess } from "../../guard/check.ts";
import { CdshError } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { resolve } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";

/** Gemini CLI drops the `@` of a file mention, unless a name really starts with one. */
export function readPath(given: string, { call, directory }: CallContext): string {
  const isMention = given === call.input.file_path && /^@./.test(given);
  return isMention && !stat(`${directory}/${given.split("/")[0]}`) ? given.replace(/^@\/*/, "") : given;
}

/** Gemini CLI reads a path as if it were part of a URL. */
export function writePath(path: string, { call, session, directory }: CallContext, access: Access): string {
  const opened = decoded(path);
  if (opened === path) return path;
  checkAccess(session, access, resolve(opened));
  if (Object.values(call.input).includes(path) || decoded(directory ?? "") === (directory ?? "")) return path;
  throw new CdshError(`Gemini CLI would read ${printable(path)} as ${printable(opened)}. Use a shell command instead.`);
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
