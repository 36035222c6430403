import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isInsideCommand } from "../../session/identity.ts";
import { stateDirectory } from "../../session/store/locations.ts";
import { makePrivateDirectory, uniqueName } from "../../system/atomic.ts";
import { debug } from "../../system/debug.ts";
import { ENTRIES } from "../../system/entries.ts";
import { attempt, CdshError, isSystemError, succeeds, swallow } from "../../system/errors.ts";
import { removeFile, stat } from "../../system/files.ts";
import { libc } from "../../system/libc.ts";
import { makePipe, openPipeToWrite, receive, send, waitFor } from "../../system/pipes.ts";
import { livePid, processStart } from "../../system/processes.ts";
import { spawnDaemon } from "../../system/spawn.ts";
import { toText } from "../../system/text.ts";
import { inStore, OUTSIDE_CHECKOUTS, timelineFile } from "../store/layout.ts";
import type { CheckpointReply, CheckpointRequest } from "../timeline/request.ts";
import { ownBinary, ownView, type RecorderInfo, ROOT_VARIABLE, recorderOf } from "./address.ts";

// Asks a recorder for checkpoints. A request is a file in the store, and the recorder's pipe carries only its name. So
// all that a command without write access to the store can get from a recorder is a plain checkpoint.

/** A recorder that has shown no progress for this long is ended, and the caller scans by itself. */
const FROZEN_MS = 3000;
const POLL_MS = 100;
/** None of these variables could hold a secret, or mark the process as an agent's. */
const INHERITED_VARIABLES = /^(HOME|PATH|TMPDIR|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;

/**
 * Takes a checkpoint, through the timeline's recorder if possible, else in this process. `onWait` is called while the
 * recorder works, and may throw to give up: the recorder then goes on by itself.
 */
export async function checkpoint(request: CheckpointRequest, onWait: () => void = () => {}): Promise<CheckpointReply> {
  const { root, limit, start } = request;
  // Paths outside checkouts are not watched, so their recorder is needed only to notice when a call's shell exits.
  const wantsRecorder = start !== undefined && (root !== OUTSIDE_CHECKOUTS || start.ends === "process");
  let reply = askRecorder(request, onWait);
  if (reply === null && wantsRecorder && startAndWait(root, limit)) reply = askRecorder(request, onWait);
  debug?.("checkpoint", `${root || "named paths"}, taken by ${reply ? "the recorder" : "this process"}`);
  if (reply !== null) return reply;
  const localReply = (await import("../serve.ts")).serveInProcess(request);
  if (wantsRecorder) notify(root);
  return localReply;
}

/** Has the recorder take a checkpoint, and starts one if need be. Nobody waits for it. */
export function wakeRecorder(root: string, limit: number): void {
  if (!notify(root)) startRecorder(root, limit);
}

/** Tells the recorder to take a checkpoint. False when no recorder serves this process. */
function notify(root: string): boolean {
  const { pipe } = connect(root);
  if (pipe >= 0) send(pipe, "\n", 0);
  return pipe >= 0 && libc.close(pipe) === 0;
}

function isListening(root: string): boolean {
  const pipe = openPipeToWrite(timelineFile(root, "wake"));
  return pipe >= 0 && libc.close(pipe) === 0;
}

/**
 * Starts a recorder and waits until it listens, since a short command would otherwise end before the recorder could see
 * it.
 */
function startAndWait(root: string, limit: number): boolean {
  const pid = startRecorder(root, limit);
  if (pid === null) return false;
  for (const deadline = performance.now() + FROZEN_MS; performance.now() < deadline; Bun.sleepSync(1)) {
    if (isListening(root)) return true;
    if (processStart(pid) === null) break;
  }
  return false;
}

/** Returns the recorder's process id, or null where none can be started. */
function startRecorder(root: string, limit: number): number | null {
  // A recorder that a command starts would inherit the command's sandbox. If one is listening already, it is another
  // user's, or has just failed a request.
  if (isInsideCommand() || (root !== OUTSIDE_CHECKOUTS && stat(root) === null) || isListening(root)) return null;
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), CDSH_HOME: stateDirectory(), [ROOT_VARIABLE]: root };
  return attempt(() => {
    makePrivateDirectory(dirname(timelineFile(root, "wake")));
    return spawnDaemon([process.execPath, ENTRIES.recorder, String(limit)], { env });
  });
}

/**
 * Opens the recorder's pipe. The descriptor is negative when no recorder serves this process. A recorder from before
 * an upgrade is killed.
 */
function connect(root: string): { recorder: RecorderInfo | null; pipe: number } {
  const recorder = recorderOf(root);
  if (recorder?.view !== ownView()) return { recorder, pipe: -1 };
  if (recorder.binary === ownBinary()) return { recorder, pipe: openPipeToWrite(timelineFile(root, "wake")) };
  killRecorder(recorder);
  return { recorder: null, pipe: -1 };
}

/** Killing a recorder is safe at any moment, since a checkpoint counts only once it is in the log. */
function killRecorder(recorder: RecorderInfo): void {
  const pid = livePid(recorder.process);
  if (pid === null || !succeeds(() => process.kill(pid, "SIGKILL"))) return;
  debug?.("recorder", `killed ${pid}, which was frozen or from another version`);
  // The recorder's pipe closes when it dies, and only then can another recorder start.
  for (let tries = POLL_MS; tries > 0 && isListening(recorder.root); tries--) Bun.sleepSync(1);
}

/** Null when no recorder serves this process, or when the request fails. */
function askRecorder(request: CheckpointRequest, onWait: () => void): CheckpointReply | null {
  const { recorder, pipe } = connect(request.root);
  if (recorder === null || pipe < 0) return null;
  const name = uniqueName();
  const file = inStore("pipes", name);
  const replyPipe = inStore("pipes", `${name}.reply`);
  let replies = -1;
  try {
    writeFileSync(file, JSON.stringify(request), { mode: 0o600 });
    replies = makePipe(replyPipe);
    const text = send(pipe, `${name}\n`, POLL_MS) ? awaitReply(recorder, pipe, replies, onWait) : "";
    // A recorder that fails replies with an empty line. The caller then takes the checkpoint itself and sees the error.
    return text.length > 1 ? JSON.parse(toText(text)) : null;
  } catch (error) {
    if (error instanceof CdshError || !isSystemError(error)) throw error;
    swallow(error);
    return null;
  } finally {
    for (const descriptor of [pipe, replies]) libc.close(descriptor);
    for (const path of [file, replyPipe]) removeFile(path);
  }
}

/** Empty when the recorder has ended or is frozen. */
function awaitReply(recorder: RecorderInfo, pipe: number, replies: number, onWait: () => void): string {
  let text = "";
  for (const startedAt = Date.now(); ; onWait()) {
    const ready = waitFor([replies, pipe], POLL_MS);
    text += receive(replies);
    if (text.endsWith("\n")) return text;
    if (ready.includes(pipe)) return "";
    const lastHeartbeat = Math.max(startedAt, stat(timelineFile(recorder.root, "recorder"))?.mtimeMs ?? 0);
    if (ready.length > 0 || Date.now() - lastHeartbeat < FROZEN_MS) continue;
    killRecorder(recorder);
    return "";
  }
}
