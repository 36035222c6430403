import { uniqueName } from "../system/atomic.ts";
import { folderOfSession } from "./state-folder.ts";
import { ifWritable } from "./unusable.ts";

// What somebody else has done that a session should hear of, once.

const FOLDER = "news";
const LINES_TOLD = 3;

export function leaveNews(id: string, line: string): void {
  ifWritable(() => folderOfSession(id, FOLDER).write(uniqueName(), `${line}\n`));
}

/** Oldest first. */
export function takeNews(id: string): string[] {
  const folder = folderOfSession(id, FOLDER);
  const names = folder.names().sort();
  const lines = names.slice(-LINES_TOLD).map((name) => folder.readLine(name));
  for (const name of names) folder.remove(name);
  const earlier =
    names.length > LINES_TOLD ? [`${names.length - LINES_TOLD} earlier landings changed files here too`] : [];
  return [...earlier, ...lines.filter(Boolean)];
}
