import { stat } from "../system/files.ts";
import { touchNote } from "../system/notes.ts";
import { stateDirectory } from "./locations.ts";

export type CallKind = "shell" | "hook";

/** Hosts skip a shell or a hook that they dislike without a word, so `doctor` reports when each last called. */
export function markHostCall(host: string, kind: CallKind): void {
  touchNote(markerFile(host, kind));
}

export function lastHostCall(host: string, kind: CallKind): number | null {
  return stat(markerFile(host, kind))?.modifiedAt ?? null;
}

function markerFile(host: string, kind: CallKind): string {
  return `${stateDirectory()}/calls/${encodeURIComponent(host)}-${kind}`;
}
