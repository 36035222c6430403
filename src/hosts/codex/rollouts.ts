import { objectAt } from "../../adapter/settings.ts";
import { tailOf } from "../../adapter/transcripts.ts";
import { attempt } from "../../system/errors.ts";
import { isAbsolutePath, type JsonObject, parseObject } from "../../system/json.ts";
import { firstLine } from "../../system/lines.ts";
import { codexHome } from "./home.ts";

// Reads the files in which Codex stores its threads, which it calls rollouts.

const HEADER_LIMIT = 1 << 18;

/** What the first line of a stored thread says about it; empty when that cannot be read. */
export function threadHeader(path: unknown): JsonObject {
  if (!isAbsolutePath(path)) return {};
  const line = attempt(() => firstLine(path, HEADER_LIMIT));
  return objectAt(parseObject(line?.toString() ?? ""), "payload");
}

/** The index gets a line whenever a thread is named. */
export function threadName(id: string): string | undefined {
  const end = tailOf(`${codexHome()}/session_index.jsonl`, HEADER_LIMIT);
  const name = parseObject(end.split("\n").findLast((line) => line.includes(id)) ?? "")?.thread_name;
  return typeof name === "string" ? name : undefined;
}
