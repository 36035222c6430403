import { attempt } from "../../system/errors.ts";
import { readText, removeFile, stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { touch } from "../../system/native-files.ts";
import { livePid } from "../../system/processes.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../system/time.ts";
import { inStore, keyOf, openCallFileNames } from "../store/layout.ts";
import { changeIdOf } from "./log.ts";
import type { OpenCall } from "./record.ts";

// The calls that have begun and not yet ended. Each has a file in the store, so that every cdsh process knows of it.

/** An open call's file in one of its timelines. Its modification time is when the call was last seen running. */
export interface CallFile extends OpenCall {
  root: string;
  /** The length of the timeline's log when the call began. */
  logOffset: number;
  /** The log's file id at that time. Pruning replaces the log, and `logOffset` means nothing in the new one. */
  logIdentity?: string;
  /** The git directories that the timeline's checkpoints scan. */
  repositories: string[];
}

const MAX_AGE_MS = { process: DAY_MS, report: DAY_MS, write: 5 * MINUTE_MS, job: HOUR_MS };

/** A background job's file gets the prefix `job-`, so that it does not count among its session's open calls. */
export function fileOfCall({ origin, ends, root }: Pick<CallFile, "origin" | "ends" | "root">): string {
  return inStore("open", `${ends === "job" ? "job-" : ""}${origin.name}.${keyOf(root)}`);
}

/** The open calls whose names start with `prefix`, in all timelines or in one. */
export function readOpenCalls(prefix = "", root?: string): CallFile[] {
  const suffix = root === undefined ? "" : `.${keyOf(root)}`;
  return openCallFileNames(prefix).flatMap((name) => {
    const text = name.endsWith(suffix) ? attempt(() => readText(inStore("open", name), 1 << 30)) : null;
    if (text === null) return [];
    const call = parseObject(text) as CallFile | null;
    if (call?.origin) return call;
    removeFile(inStore("open", name));
    return [];
  });
}

export function openCallsIn(root: string): CallFile[] {
  return readOpenCalls("", root);
}

/** Whether a call is over, although its end was never reported. */
export function hasExpired({ origin, ends, process }: OpenCall): boolean {
  if (Date.now() - origin.at > MAX_AGE_MS[ends]) return true;
  if (ends === "write") return changeIdOf(origin.name) !== null;
  return process !== null && process.pid !== null && livePid(process) === null;
}

export function markSeen(call: CallFile): void {
  touch(fileOfCall(call));
}

export function lastSeen(call: CallFile): number {
  return Math.floor(stat(fileOfCall(call))?.mtimeMs ?? call.origin.at);
}

export function removeCall(call: Pick<CallFile, "origin" | "ends" | "root">): void {
  const { name } = call.origin;
  removeFile(fileOfCall(call));
  if (!openCallFileNames().some((each) => each.includes(name))) removeFile(inStore("ids", name));
}
