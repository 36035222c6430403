import { saveAnnouncedMoves } from "../../adapter/relayed-moves.ts";
import { extractMoves } from "../../session/relay.ts";
import { openSession, type Session } from "../../session/session.ts";
import { factsOf } from "../../system/files.ts";
import { isAbsolutePath, type JsonObject } from "../../system/json.ts";
import { readRange } from "./transcript.ts";

const TAIL_BYTES = 64 << 10;

/** Stores the moves that a sandboxed command sent out, and returns its result without them. */
export function applyRelayed(
  session: Session,
  secret: string,
  response: JsonObject,
  failure: unknown,
): { session: Session; output: JsonObject | undefined; note?: string } {
  const shown = extractMoves(secret, String(response.stdout ?? failure ?? ""));
  const others = extractMoves(secret, `${response.stderr ?? ""}\n${endOfLongOutput(response)}`);
  const moves = [...shown.moves, ...others.moves];
  if (moves.length === 0) return { session, output: undefined };
  const note = saveAnnouncedMoves(session, moves);
  const isChanged = shown.moves.length > 0 && typeof response.stdout === "string";
  return { session: openSession(session), note, output: isChanged ? { ...response, stdout: shown.output } : undefined };
}

/** The event holds only the start of a long output, and a move is reported last. */
function endOfLongOutput({ persistedOutputPath: path }: JsonObject): string {
  const facts = isAbsolutePath(path) ? factsOf(path) : null;
  return facts?.kind === "file" ? readRange(path as string, Math.max(0, facts.size - TAIL_BYTES), facts.size) : "";
}
