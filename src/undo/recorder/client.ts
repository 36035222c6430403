import { dirname } from "node:path";
import { isInsideCommand } from "../../session/identity.ts";
import { stateDirectory } from "../../session/locations.ts";
import { makePrivateDirectory, uniqueName } from "../../system/atomic.ts";
import { ENTRIES } from "../../system/entries.ts";
import { CdshError, errorCode, isSystemError } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { cString, libc } from "../../system/libc.ts";
import { createFile, makePipe, openPipeToWrite, receive, send, waitFor } from "../../system/pipes.ts";
import { livePid, processStart } from "../../system/processes.ts";
import { spawnDaemon } from "../../system/spawn.ts";
import { toText } from "../../system/text.ts";
import { inStore, NAMED, timelineFile } from "../store/layout.ts";
import type { CheckpointReply, CheckpointRequest } from "../timeline/request.ts";
import { ownBinary, ownView, type RecorderInfo, ROOT_VARIABLE, recorderOf } from "./address.ts";

// A request is a file in the store, and the pipe only carries its name. So a command that cannot write the store can
// make a recorder do nothing but take a checkpoint.

/** A recorder that has shown no progress for this long is ended, and the caller scans by itself. */
const FROZEN_MS = 3000;
const STEP_MS = 100;
/** No variable that could hold a secret, or mark the process as an agent's. */
const VARIABLES = /^(HOME|PATH|TMPDIR|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|CDSH_DEBUG)$/;

/**
 * Takes a checkpoint, by way of the timeline's recorder where it can have one. `onWait` is called while that works, and
 * may throw to give up: the recorder then goes on by itself.
 */
export async function checkpoint(request: CheckpointRequest, onWait: () => void = () => {}): Promise<CheckpointReply> {
  const { root, limit, start } = request;
  // The named paths need no watching, so their recorder is only for a shell's end.
  const wantsRecorder = start !== undefined && (root !== NAMED || start.ends === "process");
  const reply =
    askRecorder(request, onWait) ?? (wantsRecorder && startAndWait(root, limit) ? askRecorder(request, onWait) : null);
  if (reply !== null) return reply;
  const own = (await import("../answer.ts")).answerHere(request);
  if (wantsRecorder) ring(root);
  return own;
}

/** Has the recorder take a checkpoint, and starts one if need be. Nobody waits for it. */
export function wakeRecorder(root: string, limit: number): void {
  if (!ring(root)) startRecorder(root, limit);
}

/** False when no recorder serves this process. */
function ring(root: string): boolean {
  const { pipe } = connect(root);
  if (pipe >= 0) send(pipe, "\n", 0);
  return pipe >= 0 && libc.close(pipe) === 0;
}

function isListening(root: string): boolean {
  const pipe = openPipeToWrite(timelineFile(root, "wake"));
  return pipe >= 0 && libc.close(pipe) === 0;
}

/** A short command would otherwise end before its recorder could see it. */
function startAndWait(root: string, limit: number): boolean {
  const pid = startRecorder(root, limit);
  for (const deadline = performance.now() + FROZEN_MS; pid !== null && performance.now() < deadline; Bun.sleepSync(1)) {
    if (isListening(root)) return true;
    if (processStart(pid) === null) break;
  }
  return false;
}

/** Returns its process id, or null where there is to be none. */
function startRecorder(root: string, limit: number): number | null {
  // One that a command starts would inherit its sandbox. One that listens is another user's, or has just failed.
  if (isInsideCommand() || stat(root || "/") === null || isListening(root)) return null;
  const inherited = Object.entries(process.env).filter(([name]) => VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), CDSH_HOME: stateDirectory(), [ROOT_VARIABLE]: root };
  try {
    makePrivateDirectory(dirname(timelineFile(root, "wake")));
    return spawnDaemon([process.execPath, ENTRIES.recorder, String(limit)], { env });
  } catch (error) {
    // Calls then scan by themselves.
    if (isSystemError(error)) return null;
    throw error;
  }
}

/** The pipe is negative when no recorder serves this process. One from before an upgrade is ended. */
function connect(root: string): { recorder: RecorderInfo | null; pipe: number } {
  const recorder = recorderOf(root);
  if (recorder?.view !== ownView()) return { recorder, pipe: -1 };
  if (recorder.binary === ownBinary()) return { recorder, pipe: openPipeToWrite(timelineFile(root, "wake")) };
  end(recorder);
  return { recorder: null, pipe: -1 };
}

/** A recorder may be killed at any moment, since a checkpoint counts only once it is in the log. */
function end(recorder: RecorderInfo): void {
  const pid = livePid(recorder.process);
  try {
    if (pid !== null) process.kill(pid, "SIGKILL");
    // Its pipe closes with it, and only then can another start.
    for (let tries = STEP_MS; pid !== null && tries > 0 && isListening(recorder.root); tries--) Bun.sleepSync(1);
  } catch (error) {
    if (!["ESRCH", "EPERM"].includes(errorCode(error) ?? "")) throw error;
  }
}

function askRecorder(request: CheckpointRequest, onWait: () => void): CheckpointReply | null {
  const { recorder, pipe } = connect(request.root);
  if (recorder === null || pipe < 0) return null;
  const name = uniqueName();
  const [file, replyPipe] = [inStore("pipes", name), inStore("pipes", `${name}.reply`)];
  let replies = -1;
  try {
    createFile(file, JSON.stringify(request));
    replies = makePipe(replyPipe);
    const text = send(pipe, `${name}\n`, STEP_MS) ? awaitReply(recorder, pipe, replies, onWait) : "";
    // A recorder that has failed says nothing, and the caller meets the cause itself.
    return text.length > 1 ? JSON.parse(toText(text)) : null;
  } catch (error) {
    if (error instanceof CdshError || !isSystemError(error)) throw error;
    return null;
  } finally {
    for (const descriptor of [pipe, replies]) libc.close(descriptor);
    for (const path of [file, replyPipe]) libc.unlink(cString(path));
  }
}

/** Empty when the recorder has ended or is frozen. */
function awaitReply(recorder: RecorderInfo, pipe: number, replies: number, onWait: () => void): string {
  let text = "";
  for (const began = Date.now(); ; onWait()) {
    const ready = waitFor([replies, pipe], STEP_MS);
    text += receive(replies);
    if (text.endsWith("\n")) return text;
    if (ready.includes(pipe)) return "";
    const lastSign = Math.max(began, stat(timelineFile(recorder.root, "recorder"))?.mtimeMs ?? 0);
    if (ready.length > 0 || Date.now() - lastSign < FROZEN_MS) continue;
    end(recorder);
    return "";
  }
}
