import { resolve } from "node:path";
import type { CallChanges, CallContext, CommandCall } from "../../adapter/contract.ts";
import type { Answer } from "../../adapter/event.ts";
import { stateDirectory, statePath } from "../../session/store/locations.ts";
import { isDirectory, linkTarget } from "../../system/files.ts";
import { isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { realPath } from "../../system/native-files.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { CALL_VARIABLE, type DshShellCall } from "./protocol.ts";

// What dsh's commands and searches need before they run, and their results afterwards.

/** The argument of each search tool that holds a glob. */
const GLOB_FIELDS: Record<string, string> = { glob: "pattern", grep: "include" };

export function placeCommand({ call, workdir, directory, hostDirectory }: CommandCall): CallChanges {
  const secret = call.input.run_in_background === true ? undefined : crypto.randomUUID();
  const shellCall: DshShellCall = { workdir: workdir ?? ".", secret };
  // dsh cannot start a shell in a directory that is gone. From the workspace, the shell refuses the command or
  // recovers.
  const fallback = isDirectory(hostDirectory) ? hostDirectory : "/";
  return {
    changes: { workdir: workdir ?? directory ?? fallback },
    variables: { [CALL_VARIABLE]: JSON.stringify(shellCall) },
  };
}

/** dsh's sandbox hides /tmp. If cdsh's link or binary is there, the real bash silently runs in its place. */
export function shellFault(): string | null {
  const link = `${statePath("links")}/bash`;
  const paths = [link, realPath(stateDirectory()), linkTarget(link), process.execPath];
  if (!paths.some((path) => path && isWithin(path, "/tmp"))) return null;
  return (
    "cdsh lies under /tmp, which dsh's sandbox hides.\n" +
    "Install cdsh and keep its state elsewhere, and run `cdsh init dsh` again."
  );
}

export function placeSearch({ call, directory, hostDirectory }: CallContext, path: string): JsonObject {
  const field = GLOB_FIELDS[call.tool] ?? "";
  const glob = call.input[field];
  if (typeof glob !== "string" || directory === null || !isWithin(path, directory)) return {};
  return { [field]: anchorGlob(glob, directory, hostDirectory) };
}

/** Anchors a glob such as `src/*.ts` at `directory`. ripgrep would anchor it at the workspace, where it runs. */
function anchorGlob(glob: string, directory: string, workspace: string): string {
  const hasInnerSlash = glob.replace(/\/$/, "").includes("/");
  if (!hasInnerSlash || glob.startsWith("**/") || glob.startsWith("!")) return glob;
  const escaped = (path: string): string =>
    path.replace(/[^\w/.-]/gu, (character) => (character < "~" ? `\\${character}` : character));
  const root = isWithin(directory, workspace)
    ? `/${escaped(pathBelow(directory, workspace))}`
    : `**${escaped(directory)}`;
  return `${root}/${glob.replace(/^\.?\//, "")}`;
}

/** A command prints a line to report a move. Both streams are read for it, since `2>&1` can redirect it. */
const STREAMS = ["stdout", "stderr"];

export function secretIn(variables: unknown): string | undefined {
  if (!isObject(variables)) return undefined;
  const secret = parseObject(String(variables[CALL_VARIABLE] || ""))?.secret;
  return typeof secret === "string" ? secret : undefined;
}

export function outputOf(value: unknown): string {
  return STREAMS.map((name) => textOf(isObject(value) && value[name]) ?? "").join("\n");
}

export function isCommandResult(tool: unknown, value: unknown): value is JsonObject {
  return (tool === "bash" || tool === "pwsh") && isObject(value);
}

/** A command's result without its reports of moves, and with what the model must know of them. */
export function afterCommand(value: JsonObject, { withoutReports, context = [] }: Answer): JsonObject {
  const result = { ...value };
  for (const name of STREAMS) {
    const text = textOf(value[name]);
    const remarks = name === "stderr" ? context.map((line) => `${line}\n`).join("") : "";
    if (text !== undefined)
      result[name] = { ...(value[name] as object), text: (withoutReports?.(text) ?? text) + remarks };
  }
  return result;
}

export function amendResult({ adapter, call, directory, hostDirectory }: CallContext, value: unknown): Answer {
  const isSearch = adapter.tools[call.tool]?.kind === "search";
  if (!isSearch || !isObject(value) || directory === hostDirectory) return {};
  return { result: withAbsolutePaths(value, hostDirectory) };
}

function textOf(stream: unknown): string | undefined {
  return isObject(stream) && typeof stream.text === "string" ? stream.text : undefined;
}

/** dsh names what it found relative to the workspace, which under an override would be read back as another file. */
function withAbsolutePaths(value: JsonObject, workspace: string): JsonObject {
  const absolute = (path: unknown): unknown => (typeof path === "string" ? resolve(workspace, path) : path);
  const { root, paths, matches } = value;
  if (Array.isArray(paths)) return { ...value, root: absolute(root), paths: paths.map(absolute) };
  if (!Array.isArray(matches)) return value;
  return {
    ...value,
    matches: matches.map((match) => (isObject(match) ? { ...match, path: absolute(match.path) } : match)),
  };
}
