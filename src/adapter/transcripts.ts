import { basename } from "node:path";
import type { Transfer } from "../relocate/storage.ts";
import { stat } from "../system/files.ts";
import { isAbsolutePath, isObject, type JsonObject, parseObject } from "../system/json.ts";
import { firstLine, linesWith, readRange } from "../system/lines.ts";

// What several hosts' conversation files, of one JSON object a line, have in common.

/** The last `length` bytes of a file. Empty for anything but a file. */
export function tailOf(path: string, length: number): string {
  const stats = stat(path);
  return stats?.isFile() ? readRange(path, Math.max(stats.size - length, 0), stats.size) : "";
}

/**
 * The id of the conversation that a transcript was forked from, for hosts that mark each copied line with it. In a fork
 * of a fork, the last mark names the direct source.
 */
export function sourceMarkedIn(transcript: string | undefined): string | null {
  if (transcript === undefined || !stat(transcript)) return null;
  let source: unknown = null;
  for (const { forkedFrom: mark } of linesWith(transcript, '"forkedFrom"')) if (isObject(mark)) source = mark.sessionId;
  return typeof source === "string" ? source : null;
}

/** A first line that says which directory the conversation belongs to. */
export interface FirstRecord {
  file: string;
  record: JsonObject & { cwd: string };
  /** In bytes, without the newline. */
  length: number;
}

/** Null when the first line is longer than `limit` bytes, or names no directory. */
export function firstRecordOf(file: string, limit: number): FirstRecord | null {
  const line = firstLine(file, limit);
  const record = line && parseObject(line.toString());
  if (!line || !record || !isAbsolutePath(record.cwd)) return null;
  return { file, record: { ...record, cwd: record.cwd }, length: line.length };
}

/** Plans the move of a conversation's file into `folder`, with `directory` in its first line. */
export function transferWithDirectory(
  { file, record, length }: FirstRecord,
  folder: string,
  directory: string,
): Transfer {
  const head = Buffer.from(JSON.stringify({ ...record, cwd: directory }));
  return { from: file, to: `${folder}/${basename(file)}`, rewrites: { [file]: { skip: length, head } } };
}
