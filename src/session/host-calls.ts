import { makePrivateDirectory, writeAtomically } from "../system/atomic.ts";
import { factsOf, touch } from "../system/files.ts";
import { dirname } from "../system/path-text.ts";
import { stateDirectory } from "./locations.ts";

export type CallKind = "shell" | "hook";

/** Hosts skip a shell or a hook that they dislike without a word, so `doctor` reports when each last called. */
export function markHostCall(host: string, kind: CallKind): void {
  const marker = markerFile(host, kind);
  if (touch(marker) || factsOf(marker)) return;
  try {
    makePrivateDirectory(dirname(marker));
    writeAtomically(marker, "");
  } catch {
    // Read-only state must not stop the call.
  }
}

export function lastHostCall(host: string, kind: CallKind): number | null {
  return factsOf(markerFile(host, kind))?.modifiedAt ?? null;
}

function markerFile(host: string, kind: CallKind): string {
  return `${stateDirectory()}/calls/${encodeURIComponent(host)}-${kind}`;
}
