import type { Config } from "../session/config.ts";
import { sessionDirectory } from "../session/directory.ts";
import { readGuard } from "../session/guard-record.ts";
import type { Session } from "../session/session.ts";
import { CdshError } from "../system/errors.ts";
import { isObject, type JsonObject } from "../system/json.ts";
import { absolutePath } from "../system/paths.ts";
import { type Access, checkAccess } from "./check.ts";

/** Where a tool keeps its path. Each host has a table of these under its own names. */
export interface PathField {
  field: string;
  /** The argument that holds a list of objects with that field. */
  inEach?: string;
  /** Null for a workdir, whose command the kernel guards. */
  access: Access | null;
  fillsIn?: boolean;
}

export type ToolTable = Record<string, PathField>;

export const COMMON_TOOLS: ToolTable = {
  bash: { field: "workdir", access: null, fillsIn: true },
  pwsh: { field: "workdir", access: null, fillsIn: true },
  execute_shell_command: { field: "working_directory", access: null, fillsIn: true },
  read: { field: "file_path", access: "read" },
  read_image: { field: "file_path", access: "read" },
  write: { field: "file_path", access: "write" },
  edit: { field: "file_path", access: "write" },
  glob: { field: "path", access: "read", fillsIn: true },
  grep: { field: "path", access: "read", fillsIn: true },
  present: { field: "path", inEach: "files", access: "read" },
};

/** A tool call's arguments with its paths absolute. Throws when the directory is broken or the guard forbids one. */
export function rebaseToolCall(
  session: Session,
  config: Config,
  tools: ToolTable,
  name: string,
  input: JsonObject,
): JsonObject {
  const spec = Object.hasOwn(tools, name) ? tools[name] : undefined;
  if (spec === undefined) return input;
  const rebase = (holder: JsonObject): JsonObject => {
    const given = holder[spec.field] ?? "";
    if (typeof given !== "string") throw new CdshError(`${spec.field} must be a path, as a string.`);
    if (given === "" && !spec.fillsIn) return holder;
    return { ...holder, [spec.field]: rebasePath(session, config, given, spec.access) };
  };
  if (spec.inEach === undefined) return rebase(input);
  const list = input[spec.inEach];
  return Array.isArray(list)
    ? { ...input, [spec.inEach]: list.map((item) => (isObject(item) ? rebase(item) : item)) }
    : input;
}

/** One path, for adapters that find paths in other places, such as patches. An absolute one is kept as it is. */
export function rebasePath(session: Session, config: Config, given: string, access: Access | null): string {
  if (given.includes("\0")) throw new CdshError("a path cannot hold a NUL character.");
  const path = given.startsWith("/") ? given : absolutePath(given, () => sessionDirectory(session.record, config));
  // A damaged guard refuses everything, so it is read even when there is no access to judge.
  if (access === null) readGuard(session.id);
  else checkAccess(session, access, path);
  return path;
}
