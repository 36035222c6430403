import { type Access, checkAccess } from "../guard/check.ts";
import { rebasePatch } from "../script/patch.ts";
import type { Config } from "../session/config.ts";
import { sessionDirectory } from "../session/directory.ts";
import { readGuard } from "../session/store/guard-record.ts";
import type { Session } from "../session/types.ts";
import { CdshError } from "../system/errors.ts";
import { isObject, type JsonObject } from "../system/json.ts";
import { absolutePath, PATH_LIMIT } from "../system/paths.ts";
import { refuseUnfinishedFile } from "../worktree/prepare/unfinished.ts";

// Describes a host's tools, and re-bases the paths in their arguments: resolves them against the session's directory.

/** A tool that runs its `command` argument through a shell. */
export interface ShellTool {
  kind: "shell";
  workdir?: string;
}

/** What a tool does, and the names of the arguments that hold its paths. */
export type Tool =
  | ShellTool
  /** With `inEach`, that argument is a list of objects, and `path` names a field of each: `files: [{ path }]`. */
  | { kind: "read" | "write"; path: string; inEach?: string }
  /** A missing `path` means the working directory, and it may be a list. `pattern` holds a glob. */
  | { kind: "search"; path: string; pattern?: string }
  /** Takes an `apply_patch` text. */
  | { kind: "patch"; text: string }
  /** Runs commands without cdsh. With no `workdir` it cannot follow the session. */
  | { kind: "runner"; workdir?: string }
  /** Starts a subagent. */
  | { kind: "subagent" }
  /** `code` runs code that no guard can hold, `mover` changes the host's own directory, and `own` is cdsh's. */
  | { kind: "code" | "mover" | "own" | "harmless" };

export type ToolTable = Record<string, Tool>;

/** The tools of `cdsh resolve --tool`. */
export const COMMON_TOOLS: ToolTable = {
  bash: { kind: "shell", workdir: "workdir" },
  pwsh: { kind: "runner", workdir: "workdir" },
  execute_shell_command: { kind: "shell", workdir: "working_directory" },
  read: { kind: "read", path: "file_path" },
  read_image: { kind: "read", path: "file_path" },
  write: { kind: "write", path: "file_path" },
  edit: { kind: "write", path: "file_path" },
  glob: { kind: "search", path: "path", pattern: "pattern" },
  grep: { kind: "search", path: "path" },
  present: { kind: "read", path: "path", inEach: "files" },
};

/** Table rows for tools of one kind that have no paths. */
export function toolsOfKind(kind: "code" | "mover" | "own" | "harmless", names: string): ToolTable {
  const tools: ToolTable = {};
  for (const name of names.split(" ")) tools[name] = { kind };
  return tools;
}

export function toolNamed(tools: ToolTable, name: string): Tool | undefined {
  return Object.hasOwn(tools, name) ? tools[name] : undefined;
}

/** A tool call's arguments with its paths absolute. Throws when the directory is broken or the guard forbids one. */
export function rebaseToolCall(
  session: Session,
  config: Config,
  tools: ToolTable,
  name: string,
  input: JsonObject,
): JsonObject {
  const tool = toolNamed(tools, name);
  const base = (): string => sessionDirectory(session.record, config);
  return tool ? withPaths(tool, input, (given, access) => rebasedPath(session, given, access, base)) : input;
}

/** The arguments with each path replaced. The access is null for a workdir, whose command the kernel guards. */
export function withPaths(
  tool: Tool,
  input: JsonObject,
  replace: (given: string, access: Access | null) => string,
): JsonObject {
  switch (tool.kind) {
    case "shell":
    case "runner":
      return tool.workdir ? { ...input, [tool.workdir]: replace(textIn(input, tool.workdir), null) } : input;
    case "search": {
      const given = input[tool.path];
      const rebase = (path: unknown): string => replace(textIn({ path }, "path"), "read");
      if (!Array.isArray(given)) return { ...input, [tool.path]: rebase(given) };
      return { ...input, [tool.path]: given.length > 0 ? given.map(rebase) : rebase("") };
    }
    case "patch": {
      // If the patch were in another argument, its paths would go unchecked.
      if (textIn(input, tool.text) === "") throw new CdshError(`the call has no patch in \`${tool.text}\`.`);
      return { ...input, [tool.text]: rebasePatch(textIn(input, tool.text), (path) => replace(path, "write")) };
    }
    case "read":
    case "write": {
      const rebase = (holder: JsonObject): JsonObject => {
        const given = textIn(holder, tool.path);
        return given === "" ? holder : { ...holder, [tool.path]: replace(given, tool.kind) };
      };
      if (tool.inEach === undefined) return rebase(input);
      const list = input[tool.inEach];
      if (!Array.isArray(list)) return input;
      return { ...input, [tool.inEach]: list.map((item) => (isObject(item) ? rebase(item) : item)) };
    }
    default:
      return input;
  }
}

/** The paths that a call writes, as its arguments have them. */
export function writtenPaths(tool: Tool | undefined, input: JsonObject): string[] {
  const paths: string[] = [];
  if (tool?.kind !== "write" && tool?.kind !== "patch") return paths;
  withPaths(tool, input, (path) => {
    paths.push(path);
    return path;
  });
  return paths;
}

/** Makes a path absolute, and checks it against the guard. An absolute path stays as it is. */
export function rebasedPath(session: Session, given: string, access: Access | null, base: () => string): string {
  if (given.includes("\0")) throw new CdshError("a path cannot hold a NUL character.");
  if (given.length > PATH_LIMIT) throw new CdshError(`a path cannot be longer than ${PATH_LIMIT} characters.`);
  const path = given.startsWith("/") ? given : absolutePath(given, base);
  // A damaged guard refuses everything, so it is read even when there is no access to judge.
  if (access === null) readGuard(session.id);
  else {
    checkAccess(session, access, path);
    refuseUnfinishedFile(path);
  }
  return path;
}

/** An argument that is text; empty when it is missing. */
export function textIn(input: JsonObject, field: string): string {
  const value = input[field] ?? "";
  if (typeof value === "string") return value;
  throw new CdshError(`\`${field}\` must be a string.`);
}
