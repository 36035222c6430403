import { resolve } from "node:path";
import { changeDirectory } from "../../session/move.ts";
import type { Move } from "../../session/move-rules.ts";
import { extractMoves } from "../../session/relay.ts";
import type { Opening } from "../../session/session.ts";
import { errorMessage } from "../../system/errors.ts";
import { isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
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
  const moves = streams.flatMap((stream) => stream.moves).sort((a, b) => (a.id < b.id ? -1 : 1));
  // The command has said that it moved, so only the contrary needs saying, and only of its last move.
  const correction = moves.map((move) => save(opening, move)).at(-1) ?? "";
  const result: JsonObject = { ...value };
  for (const { name, stream, output } of streams)
    result[name] = { ...stream, text: name === "stderr" ? output + correction : output };
  return result;
}

/** The directory is checked again, since the sandbox has some that exist nowhere else. */
function save(opening: Opening, { to, call, relocate }: Move): string {
  try {
    const { outcome, directory } = changeDirectory(opening, { target: to.directory, byAgent: true, call, relocate });
    return outcome === "stale"
      ? `cdsh: the session moved while this command ran, and stays in ${printable(directory)}\n`
      : "";
  } catch (error) {
    return `cdsh: that move was not saved, and the session stays where it was: ${errorMessage(error)}\n`;
  }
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
