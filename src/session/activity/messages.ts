import { uniqueName } from "../../system/atomic.ts";
import { ifWritable } from "../store/errors.ts";
import { folderOfSession } from "../store/state-folder.ts";

// Messages that wait for a session's next call, such as word of what another session did. Each is delivered once.

const FOLDER = "news";
const MAX_DELIVERED = 3;

/** Queues a message. `subject` is a word by which it can be withdrawn. */
export function queueMessage(id: string, line: string, subject = ""): void {
  ifWritable(() => folderOfSession(id, FOLDER).write(`${uniqueName()}.${subject}`, `${line}\n`));
}

export function withdrawMessages(id: string, subject: string): void {
  const folder = folderOfSession(id, FOLDER);
  for (const name of folder.names()) if (name.endsWith(`.${subject}`)) folder.remove(name);
}

/** Removes and returns a session's messages, oldest first. */
export function takeMessages(id: string): string[] {
  const folder = folderOfSession(id, FOLDER);
  const names = folder.names().sort();
  const lines = names.slice(-MAX_DELIVERED).map((name) => folder.readLine(name));
  for (const name of names) folder.remove(name);
  const earlier =
    names.length > MAX_DELIVERED
      ? [`${names.length - MAX_DELIVERED} earlier messages about changed files are left out`]
      : [];
  return [...earlier, ...new Set(lines.filter(Boolean))];
}
