import { hashedName, statePath } from "../../session/store/locations.ts";
import { namesIn } from "../../system/files.ts";

// Where things are in the store. This is the only part of undo that a command which just reads has to load.

// A timeline is the history of one checkout or git directory, which is its root. A content is one version of a file.

/** Another format gets another folder, so that two versions of cdsh never misread each other's files. */
const FORMAT = "v2";

/** The entries of the store's folder. docs/architecture.md describes those that hold lasting data. */
type Part =
  "contents" | "objects" | "timelines" | "open" | "ids" | "pipes" | "tmp" | "locks" | "last" | "growth" | "pruned";

/** The root of one more timeline, for the paths that calls name and that no checkout's timeline covers. */
export const OUTSIDE_CHECKOUTS = "";

/** A file in a session's folder, with the start of the prompt that its agent is answering. */
export const PROMPT_FILE = "prompt";

export function storeFolder(): string {
  return `${statePath("undo")}/${FORMAT}`;
}

export function inStore(part: Part, name?: string | number): string {
  return name === undefined ? `${storeFolder()}/${part}` : `${storeFolder()}/${part}/${name}`;
}

export function keyOf(text: string): string {
  return hashedName(text).slice(0, 16);
}

export type TimelineFile = "log" | "snapshot" | "about" | "lock" | "recorder" | "recorder-lock" | "wake";

export function timelineFile(root: string, name: TimelineFile): string {
  return inStore("timelines", `${keyOf(root)}/${name}`);
}

/** Lists the files of calls that have not ended: one per call and timeline, named SESSION-TOKEN-UNIQUE.TIMELINE. */
export function openCallFileNames(prefix = ""): string[] {
  return namesIn(inStore("open")).filter((name) => name.startsWith(prefix));
}

/** The start of those names for a session, or for its call with this `token`. A null session is the user. */
export function callPrefix(session: string | null, token?: string): string {
  return `${session === null ? "user" : keyOf(session)}-${token === undefined ? "" : `${token}-`}`;
}

export function hasOpenCall(session: string): boolean {
  const names = openCallFileNames();
  return names.length > 0 && names.some((name) => name.startsWith(callPrefix(session)));
}
