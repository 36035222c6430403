import { stateDirectory } from "../session/locations.ts";
import { readText } from "../system/files.ts";
import { sweepNotes, writeNote } from "../system/notes.ts";
import { processStart } from "../system/processes.ts";
import type { Adapter } from "./contract.ts";
import type { Caller } from "./event.ts";

// Which session each running host last worked for, in each workspace. No event says what a cleared conversation replaces.

const KEPT_MS = 30 * 24 * 3_600_000;

export function lastInProcess(adapter: Adapter, caller: Caller): string | null {
  const file = processFile(adapter, caller);
  return file && readText(file);
}

export function noteInProcess(adapter: Adapter, caller: Caller, id: string): void {
  const file = processFile(adapter, caller);
  if (file === null) return;
  if (readText(file) === null) sweepNotes(folder(), KEPT_MS);
  writeNote(file, id);
}

function processFile({ name }: Adapter, caller: Caller): string | null {
  const pid = caller.hostProcess();
  const start = pid === null ? null : processStart(pid);
  return start && `${folder()}/${name}-${pid}-${Bun.SHA256.hash(`${start} ${caller.workspace}`, "hex").slice(0, 16)}`;
}

function folder(): string {
  return `${stateDirectory()}/processes`;
}
