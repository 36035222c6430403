import { closeSync, writeFileSync } from "node:fs";
import { openToAppend, writeAtomically } from "../../system/atomic.ts";
import { readText } from "../../system/files.ts";
import { isAbsolutePath, parseObject } from "../../system/json.ts";
import { withStateErrors } from "./errors.ts";
import { sessionFile } from "./locations.ts";

// The directories that a session has moved to, one JSON line for each move.

export interface Visit {
  directory: string;
  /** ISO 8601. */
  at: string;
}

const RETAINED_VISITS = 500;
const SIZE_LIMIT = 64 << 20;

/** Returns the visits, newest first. A half-written or damaged line is skipped. */
export function readHistory(id: string): Visit[] {
  const visits: Visit[] = [];
  for (const line of historyLines(id)) {
    const { directory, at } = parseObject(line) ?? {};
    if (isAbsolutePath(directory) && typeof at === "string") visits.push({ directory, at });
  }
  return visits.reverse();
}

/** Call with the session's lock held. */
export function appendHistory(id: string, visits: Visit[]): void {
  const path = sessionFile(id, "history");
  const descriptor = openToAppend(path);
  try {
    writeFileSync(descriptor, encode(visits));
  } finally {
    closeSync(descriptor);
  }
  if (historyLines(id).length > 2 * RETAINED_VISITS)
    writeAtomically(path, encode(readHistory(id).slice(0, RETAINED_VISITS).reverse()));
}

/** Call with the session's lock held. */
export function renameInHistory(id: string, renamed: (directory: string) => string): void {
  const visits = readHistory(id).reverse();
  if (visits.every(({ directory }) => renamed(directory) === directory)) return;
  writeAtomically(
    sessionFile(id, "history"),
    encode(visits.map(({ directory, at }) => ({ directory: renamed(directory), at }))),
  );
}

/** The newline comes first, so that an entry never joins a half-written one. */
function encode(visits: Visit[]): string {
  return visits.map((visit) => `\n${JSON.stringify(visit)}`).join("");
}

function historyLines(id: string): string[] {
  return withStateErrors(() => readText(sessionFile(id, "history"), SIZE_LIMIT))?.split("\n") ?? [];
}
