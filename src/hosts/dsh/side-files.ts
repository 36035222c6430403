import type { Journey, TextEdit } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";

// dsh ignores a session's title and ratings unless the directory filed with them is the header's.

export function sideFileEdits(home: string, journeys: Journey[]): TextEdit[] {
  const moves = journeys.flatMap(({ id, followers, to }) => [id, ...followers].map((each) => ({ id: each, to })));
  return [
    jsonEdit(`${home}/storages/session_projcache.json`, (document) => {
      for (const { id, to } of moves) moveCached(at(document, "tables", "sessions", id), to);
    }),
    jsonEdit(`${home}/storages/message_feedback.json`, (document) => {
      for (const { id, to } of moves) setDirectory(at(document, "tables", "sessions", id, "session"), to);
    }),
    ...moves
      .filter(({ id }) => !id.includes("/"))
      .map(({ id, to }) =>
        jsonEdit(`${home}/storages/session_projcache/sessions/${id}.json`, (document) =>
          moveCached(document.record, to),
        ),
      ),
  ];
}

function moveCached(record: unknown, to: string): void {
  const rows = at(record, "rows");
  // Seeded from the old header, this row would bring the old directory back.
  if (setDirectory(at(record, "identity"), to) && isObject(rows)) delete rows.workingDirectory;
}

function setDirectory(holder: unknown, to: string): boolean {
  if (!isObject(holder) || holder.cwd === to) return false;
  holder.cwd = to;
  return true;
}

function jsonEdit(path: string, change: (document: JsonObject) => void): TextEdit {
  const apply = (text: string | null): string | null => {
    if (text === null) return null;
    const document = parseObject(text);
    if (document === null)
      throw new CdshError(`${printable(path)} is damaged: it is not a JSON object.\nRestore the file.`);
    const before = JSON.stringify(document);
    change(document);
    return JSON.stringify(document) === before ? text : `${JSON.stringify(document, null, 2)}\n`;
  };
  return { path, apply };
}

function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce(
    (holder, key) => (isObject(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined),
    value,
  );
}
