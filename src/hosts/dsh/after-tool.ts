import { resolve } from "node:path";
import type { Config } from "../../session/config.ts";
import { saveMove } from "../../session/move.ts";
import { extractMoves } from "../../session/relay.ts";
import { isAlias, type Session } from "../../session/session.ts";
import { errorMessage } from "../../system/errors.ts";
import { isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { CALL_VARIABLE } from "./protocol.ts";

/** Saves the moves that a sandboxed command reported, and returns its result without their lines. */
export function afterCommand(
  session: Session,
  config: Config,
  value: JsonObject,
  variables: Record<string, string> = {},
): JsonObject {
  const { secret } = parseObject(variables[CALL_VARIABLE] ?? "") ?? {};
  if (typeof secret !== "string" || isAlias(session)) return value;
  // `2>&1` sends a report to the other stream.
  const streams = ["stdout", "stderr"].flatMap((name) => {
    const stream = value[name];
    return isObject(stream) && typeof stream.text === "string"
      ? [{ name, stream, ...extractMoves(secret, stream.text) }]
      : [];
  });
  let failure = "";
  try {
    const moves = streams.flatMap((stream) => stream.moves).sort((a, b) => (a.id < b.id ? -1 : 1));
    for (const move of moves) saveMove(session, move, config);
  } catch (error) {
    failure = `cdsh: ${errorMessage(error)}\n`;
  }
  const result: JsonObject = { ...value, ...(failure && !value.exitCode ? { exitCode: 1 } : {}) };
  for (const { name, stream, output } of streams)
    result[name] = { ...stream, text: name === "stderr" ? output + failure : output };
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
