import { linkTarget, namesIn, stat } from "../../system/files.ts";
import { fileId } from "../../system/native-files.ts";
import { livePid, namespaceOf, type ProcessMark } from "../../system/processes.ts";
import { readStoredObject } from "../store/files.ts";
import { inStore, timelineFile } from "../store/layout.ts";

// How a checkout's recorder, the background process that takes its checkpoints, is found.

/** Passes a recorder its checkout's root. As an argument, the path would make `pkill -f PROJECT` kill the recorder. */
export const ROOT_VARIABLE = "CDSH_RECORDER_ROOT";

/** What a recorder says of itself. The file's modification time is its heartbeat. */
export interface RecorderInfo {
  root: string;
  process: ProcessMark;
  /** The recorder's user and namespaces. It serves only processes that have the same, and so see the same files. */
  view: string;
  /** Identifies the recorder's executable, so that an upgrade shows. */
  binary: string;
  /** How many inotify watches it holds. */
  watches: number;
}

export function ownView(): string {
  return `${process.geteuid?.()} ${linkTarget("/proc/self/ns/mnt")} ${namespaceOf("self")}`;
}

export function ownBinary(): string {
  return `${fileId(process.execPath)} ${stat(process.execPath)?.mtimeMs}`;
}

export function recorderOf(root: string): RecorderInfo | null {
  return infoIn(timelineFile(root, "recorder"));
}

export function runningRecorders(): RecorderInfo[] {
  const all = namesIn(inStore("timelines")).flatMap((key) => infoIn(inStore("timelines", `${key}/recorder`)) ?? []);
  return all.filter((recorder) => livePid(recorder.process) !== null);
}

function infoIn(file: string): RecorderInfo | null {
  return readStoredObject(file) as RecorderInfo | null;
}
