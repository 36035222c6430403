import { uniqueName } from "../../system/atomic.ts";
import { ifWritable } from "../store/errors.ts";
import { folderOfSession } from "../store/state-folder.ts";

// Messages that wait for a session's next call, such as word of what another session did. Each is delivered once.

/** The queue's folder, inside the session's folder. */
const FOLDER = "news";
const MAX_DELIVERED = 3;

/** Queues a message. `subject` is a word by which it can be withdrawn. */
export function queueMessage(sessionId: string, message: string, subject = ""): void {
  ifWritable(() => folderOfSession(sessionId, FOLDER).write(`${uniqueName()}.${subject}`, `${message}\n`));
}

export function withdrawMessages(sessionId: string, subject: string): void {
  const folder = folderOfSession(sessionId, FOLDER);
  for (const name of folder.names()) if (name.endsWith(`.${subject}`)) folder.remove(name);
}

/** Empties a session's queue. Returns its newest few messages, oldest first, after a count of those that are left out. */
export function takeMessages(sessionId: string): string[] {
  const folder = folderOfSession(sessionId, FOLDER);
  const names = folder.names().sort();
  const messages = [...new Set(names.map((name) => folder.readLine(name)).filter(Boolean))];
  for (const name of names) folder.remove(name);
  const omitted = messages.length - MAX_DELIVERED;
  if (omitted <= 1) return messages;
  return [`${omitted} earlier messages about changed files are left out`, ...messages.slice(omitted)];
}
