import { renameSync, writeFileSync } from "node:fs";
import { makePrivateDirectory, uniqueName } from "../system/atomic.ts";
import { isDirectory, readText, stat } from "../system/files.ts";
import { cString, libc, O_CLOEXEC } from "../system/libc.ts";
import { firstNamesIn, touch } from "../system/native-files.ts";
import { writeTo } from "../system/stdio.ts";
import { hashedName, stateDirectory } from "./locations.ts";

const DAY_MS = 24 * 3_600_000;
const O_WRONLY = 1;
const SWEEP_LIMIT = 200;
const SIZE_LIMIT = 64 << 20;

/** A folder of small files in the state directory. They need not outlive a crash, so they are not synced. */
export class StateFolder {
  private readonly name: string;
  private readonly keptDays: number | undefined;

  /** With `keptDays`, making a file removes some of those that have not been written for that long. */
  constructor(name: string, keptDays?: number) {
    this.name = name;
    this.keptDays = keptDays;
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
    if (!isDirectory(this.path)) makePrivateDirectory(this.path);
    else if (this.keptDays !== undefined && this.modifiedAt(name) === null) this.sweep();
    const temporary = `${this.path}/.${uniqueName()}`;
    writeFileSync(temporary, text, { mode: 0o600 });
    renameSync(temporary, `${this.path}/${name}`);
  }

  remove(name: string): void {
    libc.unlink(cString(`${this.path}/${name}`));
  }

  sweep(): void {
    const oldest = Date.now() - (this.keptDays ?? Number.POSITIVE_INFINITY) * DAY_MS;
    for (const name of firstNamesIn(this.path, SWEEP_LIMIT))
      if ((this.modifiedAt(name) ?? 0) < oldest) this.remove(name);
  }

  /** Sets an empty file's time, making it if need be. True when it is new. Read-only state must not stop a call. */
  touch(name: string): boolean {
    if (touch(`${this.path}/${name}`) || this.modifiedAt(name) !== null) return false;
    try {
      this.write(name, "");
      return true;
    } catch {
      return false;
    }
  }

  /** For one line that changes often. It is written in place, which is quicker, so old bytes may follow its newline. */
  writeLine(name: string, line: string): void {
    const descriptor = libc.open(cString(`${this.path}/${name}`), O_WRONLY | O_CLOEXEC);
    try {
      if (descriptor < 0) this.write(name, `${line}\n`);
      else writeTo(descriptor, `${line}\n`);
    } catch {
      // Read-only state must not stop a call.
    } finally {
      if (descriptor >= 0) libc.close(descriptor);
    }
  }

  /** Empty when there is none, or it cannot be read. */
  readLine(name: string): string {
    try {
      const text = this.read(name) ?? "";
      return text.slice(0, Math.max(text.indexOf("\n"), 0));
    } catch {
      return "";
    }
  }
}

/** A session's own folder, or one inside it. Its files end with the session. */
export function folderOfSession(id: string, name = "."): StateFolder {
  return new StateFolder(`sessions/${hashedName(id)}/${name}`);
}

/** Hosts skip a shell or a hook that they dislike without a word, so `doctor` reports when each last called. */
const hostCalls = new StateFolder("calls");

export function markHostCall(host: string, kind: "shell" | "hook"): void {
  hostCalls.touch(`${encodeURIComponent(host)}-${kind}`);
}

export function lastHostCall(host: string, kind: "shell" | "hook"): number | null {
  return hostCalls.modifiedAt(`${encodeURIComponent(host)}-${kind}`);
}
