import type { Config } from "../../session/config.ts";
import { saveMove } from "../../session/move.ts";
import { extractMoves } from "../../session/relay.ts";
import type { Session } from "../../session/session.ts";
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
  config: Config,
): { session: Session; output: JsonObject | undefined } {
  const shown = extractMoves(secret, String(response.stdout ?? failure ?? ""));
  const others = extractMoves(secret, `${response.stderr ?? ""}\n${endOfLongOutput(response)}`);
  let { record } = session;
  for (const move of new Map([...shown.moves, ...others.moves].map((each) => [each.id, each])).values()) {
    record = saveMove({ ...session, record }, move, config).record;
  }
  const isChanged = shown.moves.length > 0 && typeof response.stdout === "string";
  return { session: { ...session, record }, output: isChanged ? { ...response, stdout: shown.output } : undefined };
}

/** The event holds only the start of a long output, and a move is reported last. */
function endOfLongOutput({ persistedOutputPath: path }: JsonObject): string {
  const facts = isAbsolutePath(path) ? factsOf(path) : null;
  return facts?.kind === "file" ? readRange(path as string, Math.max(0, facts.size - TAIL_BYTES), facts.size) : "";
}
