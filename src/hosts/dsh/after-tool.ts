import { resolve } from "node:path";
import { saveAnnouncedMoves } from "../../adapter/relayed-moves.ts";
import { extractMoves } from "../../session/relay.ts";
import type { Opening } from "../../session/session.ts";
import { isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { CALL_VARIABLE } from "./protocol.ts";

/** Saves the moves that a sandboxed command reported, and returns its result without their lines. */
export function afterCommand(opening: Opening, value: JsonObject, variables: Record<string, string> = {}): JsonObject {
  const { secret } = parseObject(variables[CALL_VARIABLE] ?? "") ?? {};
  if (typeof secret !== "string") return value;
  // `2>&1` sends a report to the other stream.
  const streams = ["stdout", "stderr"].flatMap((name) => {
    const stream = value[name];
    return isObject(stream) && typeof stream.text === "string"
      ? [{ name, stream, ...extractMoves(secret, stream.text) }]
      : [];
  });
  const correction = saveAnnouncedMoves(
    opening,
    streams.flatMap(({ moves }) => moves),
  );
  const result: JsonObject = { ...value };
  for (const { name, stream, output } of streams)
    result[name] = { ...stream, text: name === "stderr" && correction ? `${output}${correction}\n` : output };
  return result;
}

/** dsh names what it found relative to the workspace, which under an override would be read back as another file. */
export function afterSearch(value: JsonObject, workspace: string): JsonObject {
  const absolute = (path: unknown): unknown => (typeof path === "string" ? resolve(workspace, path) : path);
  const { root, paths, matches } = value;
  if (Array.isArray(paths)) return { ...value, root: absolute(root), paths: paths.map(absolute) };
  if (!Array.isArray(matches)) return value;
  return {
    ...value,
    matches: matches.map((match) => (isObject(match) ? { ...match, path: absolute(match.path) } : match)),
  };
}
