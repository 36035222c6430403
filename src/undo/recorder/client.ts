import { isInsideCommand } from "../../session/identity.ts";
import { stateDirectory } from "../../session/locations.ts";
import { makePrivateDirectory, uniqueName } from "../../system/atomic.ts";
import { CdshError, errorCode, isSystemError } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { cString, libc } from "../../system/libc.ts";
import { dirname } from "../../system/paths.ts";
import { createFile, makePipe, openPipeToWrite, receive, send, waitFor } from "../../system/pipes.ts";
import { livePid } from "../../system/processes.ts";
import { toText } from "../../system/text.ts";
import { inStore, timelineFile } from "../store/layout.ts";
import type { CheckpointReply, CheckpointRequest } from "../timeline/request.ts";
import { ownBinary, ownView, RECORDER_FLAG, type RecorderInfo, ROOT_VARIABLE, recorderOf } from "./address.ts";

// A request is a file in the store, and the pipe only carries its name. So a command that cannot write the store can
// make a recorder do nothing but take a checkpoint.

/** A recorder that has shown no progress for this long is ended, and the caller scans by itself. */
const FROZEN_MS = 3000;
const STEP_MS = 100;
/** No variable that could hold a secret, or mark the process as an agent's. */
const VARIABLES = /^(HOME|PATH|TMPDIR|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|CDSH_DEBUG)$/;

/** Takes a checkpoint, by way of the timeline's recorder if it has one. `onWait` may throw, to give up waiting. */
export async function checkpoint(
  request: CheckpointRequest,
  onWait: (canGoOn: boolean) => void = () => {},
): Promise<CheckpointReply> {
  const reply = askRecorder(request, () => onWait(true));
  if (reply !== null) return reply;
  const { answerHere } = await import("../answer.ts");
  // A recorder that a command starts would inherit its sandbox.
  const mayStart = !isInsideCommand() && stat(request.root || "/") !== null;
  let isStarted = false;
  const start = (): void => {
    if (mayStart && !isStarted) wakeRecorder(request.root, request.limit);
    isStarted = true;
  };
  const own = answerHere(request, () => {
    try {
      onWait(mayStart);
    } catch (error) {
      start();
      throw error;
    }
  });
  if (request.start && (request.root !== "" || request.start.ends === "process")) start();
  return own;
}

/** Has the recorder take a checkpoint, and starts one if need be. Nobody waits for it. */
export function wakeRecorder(root: string, limit: number): void {
  const { recorder, pipe } = connect(root);
  if (pipe >= 0) send(pipe, "\n", 0);
  if (pipe >= 0) libc.close(pipe);
  else if (!isInsideCommand() && !(recorder && recorder.view !== ownView() && isListening(root)))
    startRecorder(root, limit);
}

function isListening(root: string): boolean {
  const pipe = openPipeToWrite(timelineFile(root, "wake"));
  return pipe >= 0 && libc.close(pipe) === 0;
}

function startRecorder(root: string, limit: number): void {
  const inherited = Object.entries(process.env).filter(([name]) => VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), CDSH_HOME: stateDirectory(), [ROOT_VARIABLE]: root };
  // By way of a shell that exits at once: a command that replaces this process must not find a child of its own.
  const command = ["/bin/sh", "-c", '"$0" "$@" &', process.execPath, RECORDER_FLAG, String(limit)];
  try {
    makePrivateDirectory(dirname(timelineFile(root, "wake")));
    Bun.spawnSync(command, { cwd: "/", env, stdio: ["ignore", "ignore", "ignore"], detached: true });
  } catch (error) {
    // Calls then scan by themselves.
    if (!isSystemError(error)) throw error;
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
    const lastSign = Math.max(began, stat(timelineFile(recorder.root, "recorder"))?.modifiedAt ?? 0);
    if (ready.length > 0 || Date.now() - lastSign < FROZEN_MS) continue;
    end(recorder);
    return "";
  }
}
