import type { CallContext } from "../../adapter/contract.ts";
import type { Answer } from "../../adapter/event.ts";
import { isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { resolve } from "../../system/paths.ts";
import { CALL_VARIABLE } from "./protocol.ts";

/** `2>&1` sends a report to the other stream. */
const STREAMS = ["stdout", "stderr"];

export function secretIn(variables: unknown): string | undefined {
  const { secret } = parseObject(String((isObject(variables) && variables[CALL_VARIABLE]) || "")) ?? {};
  return typeof secret === "string" ? secret : undefined;
}

export function outputOf(value: unknown): string {
  return STREAMS.map((name) => textOf(isObject(value) && value[name]) ?? "").join("\n");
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
  return isSearch && isObject(value) && directory !== hostDirectory
    ? { result: afterSearch(value, hostDirectory) }
    : {};
}

function textOf(stream: unknown): string | undefined {
  return isObject(stream) && typeof stream.text === "string" ? stream.text : undefined;
}

/** dsh names what it found relative to the workspace, which under an override would be read back as another file. */
function afterSearch(value: JsonObject, workspace: string): JsonObject {
  const absolute = (path: unknown): unknown => (typeof path === "string" ? resolve(workspace, path) : path);
  const { root, paths, matches } = value;
  if (Array.isArray(paths)) return { ...value, root: absolute(root), paths: paths.map(absolute) };
  if (!Array.isArray(matches)) return value;
  return {
    ...value,
    matches: matches.map((match) => (isObject(match) ? { ...match, path: absolute(match.path) } : match)),
  };
}
