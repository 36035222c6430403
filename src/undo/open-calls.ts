import { hashedName, stateDirectory } from "../session/locations.ts";
import { namesIn } from "../system/files.ts";

// The only part of undo that a command which just reads has to load.

/** Another format gets another folder, so that two versions of cdsh never misread each other's files. */
const FORMAT = "v1";
const MOMENT_MS = 1500;

export function storeFolder(): string {
  return `${stateDirectory()}/undo/${FORMAT}`;
}

/** The names of the calls that have been kept for, and not yet compared with what they left. */
export function openNames(): string[] {
  return namesIn(`${storeFolder()}/open`).filter((name) => !name.includes("."));
}

export function namePrefix(session: string | null): string {
  return `${session === null ? "user" : hashedName(session).slice(0, 16)}-`;
}

export function hasOpenCall(session: string): boolean {
  const names = openNames();
  return names.length > 0 && names.some((name) => name.startsWith(namePrefix(session)));
}

/** A name goes on with the time, so that the shell can tell what a hook has kept without reading anything. */
export function commandPrefix(session: string | null, command: string): string {
  return `${namePrefix(session)}${hashedName(command).slice(0, 12)}-`;
}

/** Whether a hook kept for this command a moment ago. If the user had to approve it first, files may have changed since. */
export function isJustKept(session: string, command: string): boolean {
  const prefix = commandPrefix(session, command);
  const keptAt = (name: string): number => Number.parseInt(name.slice(prefix.length), 36) / 1000;
  return openNames().some((name) => name.startsWith(prefix) && Date.now() - keptAt(name) < MOMENT_MS);
}
