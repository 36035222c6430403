import { resolve } from "node:path";
import { checkAccess } from "../../guard/check.ts";
import { rebaseToolCall, type ToolTable } from "../../guard/tool-call.ts";
import type { Config } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import type { Session } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import { factsOf } from "../../system/files.ts";
import type { JsonObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";

const TOOLS: ToolTable = {
  read_file: { field: "file_path", access: "read" },
  write_file: { field: "file_path", access: "write" },
  replace: { field: "file_path", access: "write" },
  list_directory: { field: "dir_path", access: "read", fillsIn: true },
  glob: { field: "dir_path", access: "read", fillsIn: true },
  grep_search: { field: "dir_path", access: "read", fillsIn: true },
};

/** The call with an absolute path, which also stops Gemini CLI from searching the workspace for a similar name. */
export function rebaseFileTool(session: Session, config: Config, tool: string, input: JsonObject): JsonObject {
  const { field, access } = TOOLS[tool] ?? {};
  if (!field || !access) return input;
  const { directory } = sessionPosition(session.record, config);
  const given = field === "file_path" ? withoutMention(input[field], directory) : input[field];
  const rebased = rebaseToolCall(session, config, TOOLS, tool, { ...input, [field]: given });
  const path = String(rebased[field] ?? "");

  // Gemini CLI reads a path as if it were part of a URL.
  const opened = decoded(path);
  if (opened !== path) checkAccess(session, access, resolve(opened));
  if (opened !== path && path !== given && decoded(directory) !== directory) {
    throw new CdshError(
      `Gemini CLI would read ${printable(path)} as ${printable(opened)}. Use a shell command instead.`,
    );
  }
  if (tool === "glob" && typeof input.pattern === "string") checkAccess(session, access, resolve(path, input.pattern));
  return rebased[field] === input[field] ? input : rebased;
}

/** Gemini CLI drops the `@` of a file mention, unless a name really starts with one. */
function withoutMention(path: unknown, directory: string): unknown {
  if (typeof path !== "string" || !/^@./.test(path) || factsOf(`${directory}/${path.split("/")[0]}`)) return path;
  return path.replace(/^@\/*/, "");
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
