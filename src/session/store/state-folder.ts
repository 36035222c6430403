import { closeSync, constants, openSync, writeSync } from "node:fs";
import { writeAtomically } from "../../system/atomic.ts";
import { attempt, succeeds } from "../../system/errors.ts";
import { readText, removeFile, stat } from "../../system/files.ts";
import { firstNamesIn, touch } from "../../system/native-files.ts";
import { DAY_MS } from "../../system/time.ts";
import { hashedName, STATE_FOLDERS, type StateFolderName, stateDirectory } from "./locations.ts";

const SWEEP_LIMIT = 200;
const SIZE_LIMIT = 64 << 20;

/** A folder of `STATE_FOLDERS`, or a folder `below` it. */
export function stateFolder(name: StateFolderName, below?: string): StateFolder {
  const { path, lifetime } = STATE_FOLDERS[name];
  return new StateFolder(below ? `${path}/${below}` : path, typeof lifetime === "number" ? lifetime : undefined);
}

/** A session's own folder, or a folder inside it. The files there end with the session. */
export function folderOfSession(id: string, name = "."): StateFolder {
  return stateFolder("sessions", `${hashedName(id)}/${name}`);
}

export type { StateFolder };

/** A folder of small files in the state directory. The files need not outlive a crash, so they are not synced. */
class StateFolder {
  private readonly name: string;
  private readonly lifetimeDays: number | undefined;

  /** With a lifetime, making a file removes some of those that have not been written for that long. */
  constructor(name: string, lifetimeDays?: number) {
    this.name = name;
    this.lifetimeDays = lifetimeDays;
  }

  get path(): string {
    return `${stateDirectory()}/${this.name}`;
  }

  names(limit: number = Number.POSITIVE_INFINITY): string[] {
    return firstNamesIn(this.path, limit).filter((name) => !name.startsWith("."));
  }

  read(name: string): string | null {
    return readText(`${this.path}/${name}`, SIZE_LIMIT);
  }

  modifiedAt(name: string): number | null {
    return stat(`${this.path}/${name}`)?.mtimeMs ?? null;
  }

  /** A reader sees the old text or the new, never a part. */
  write(name: string, text: string): void {
    if (this.lifetimeDays !== undefined && this.modifiedAt(name) === null) this.sweep();
    writeAtomically(`${this.path}/${name}`, text, { durability: "none", parents: "make" });
  }

  /** A file that cannot be removed stays, since read-only state must not stop a call. */
  remove(name: string): void {
    removeFile(`${this.path}/${name}`);
  }

  /** Removes some of the files that have outlived the folder's lifetime. */
  sweep(): void {
    const oldest = Date.now() - (this.lifetimeDays ?? Number.POSITIVE_INFINITY) * DAY_MS;
    for (const name of firstNamesIn(this.path, SWEEP_LIMIT))
      if ((this.modifiedAt(name) ?? 0) < oldest) this.remove(name);
  }

  /** Sets an empty file's time, making the file if need be. True when it is new. Never throws. */
  touch(name: string): boolean {
    if (touch(`${this.path}/${name}`) || this.modifiedAt(name) !== null) return false;
    return succeeds(() => this.write(name, ""));
  }

  /**
   * For a file of one line that changes often. Writing in place is quicker, and can leave old bytes after the newline.
   * Never throws.
   */
  writeLine(name: string, line: string): void {
    const descriptor = attempt(() => openSync(`${this.path}/${name}`, constants.O_WRONLY));
    succeeds(() => (descriptor === null ? this.write(name, `${line}\n`) : writeSync(descriptor, `${line}\n`)));
    if (descriptor !== null) closeSync(descriptor);
  }

  /** What `writeLine` wrote. Empty when there is no such file, or it cannot be read. */
  readLine(name: string): string {
    const text = attempt(() => this.read(name)) ?? "";
    return text.slice(0, Math.max(text.indexOf("\n"), 0));
  }
}

/** Hosts skip a shell or a hook that they dislike without a word, so `doctor` reports when each host last called. */
const hostCalls = stateFolder("hostCalls");

export function markHostCall(host: string, kind: "shell" | "hook"): void {
  hostCalls.touch(`${encodeURIComponent(host)}-${kind}`);
}

export function lastHostCall(host: string, kind: "shell" | "hook"): number | null {
  return hostCalls.modifiedAt(`${encodeURIComponent(host)}-${kind}`);
}
