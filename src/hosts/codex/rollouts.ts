import { resolve } from "node:path";
import { isAbsolutePath, isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { homeDirectory } from "../../system/paths.ts";

const HEADER_LIMIT = 1 << 18;

export function codexHome(env: Record<string, string | undefined> = process.env): string {
  return resolve(env.CODEX_HOME || `${env.HOME || homeDirectory()}/.codex`);
}

export function isCodex([program = ""]: string[]): boolean {
  return /(^|\/)codex[^/]*$/.test(program);
}

/** What the first line of a stored thread says about it; empty when that cannot be read. */
export async function threadFacts(path: unknown): Promise<JsonObject> {
  if (!isAbsolutePath(path)) return {};
  const start = await Bun.file(path)
    .slice(0, HEADER_LIMIT)
    .text()
    .catch(() => "");
  const { payload } = parseObject(start.split("\n", 1)[0] ?? "") ?? {};
  return isObject(payload) ? payload : {};
}

/** The index gets a line whenever a thread is named. */
export async function threadName(id: string): Promise<string | undefined> {
  const end = await Bun.file(`${codexHome()}/session_index.jsonl`).slice(-HEADER_LIMIT).text();
  const name = parseObject(end.split("\n").findLast((line) => line.includes(id)) ?? "")?.thread_name;
  return typeof name === "string" ? name : undefined;
}
