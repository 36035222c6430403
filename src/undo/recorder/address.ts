import { linkTarget, namesIn, readText, stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { fileId } from "../../system/native-files.ts";
import { livePid, namespaceOf, type ProcessMark } from "../../system/processes.ts";
import { inStore, timelineFile } from "../store/layout.ts";

/** Not on the command line, where `pkill -f PROJECT` would match it. */
export const ROOT_VARIABLE = "CDSH_RECORDER_ROOT";

/** What a recorder says of itself. The file's modification time is its heartbeat. */
export interface RecorderInfo {
  root: string;
  process: ProcessMark;
  /** It serves only processes that are the same user, and see the same files and processes. */
  view: string;
  binary: string;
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
  return parseObject(readText(file) ?? "") as RecorderInfo | null;
}
