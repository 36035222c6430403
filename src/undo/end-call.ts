import { findCheckout } from "../checkout/checkout.ts";
import type { Config } from "../session/config.ts";
import { sessionPosition } from "../session/directory.ts";
import type { Session } from "../session/types.ts";
import { swallow } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import type { HostCall } from "./agent-call.ts";
import { recorderOf } from "./recorder/address.ts";
import { checkpoint, wakeRecorder } from "./recorder/client.ts";
import { rootOf } from "./roots.ts";
import { callPrefix, timelineFile } from "./store/layout.ts";
import { type CallFile, hasExpired, readOpenCalls } from "./timeline/open-calls.ts";
import type { CheckpointReply, CheckpointRequest, Note } from "./timeline/request.ts";

// The checkpoints after a call and around a turn. Failure is no error here: a call that cannot be closed stays open
// until the next checkpoint.

/** The size of git's index for about 600 files. A smaller checkout is scanned quickly enough without a head start. */
const LARGE_INDEX_BYTES = 64 << 10;

/**
 * Closes a call whose end the host has reported. Returns the notes for the model; with `isUnheard` they are queued
 * for the session's next call instead.
 */
export async function endCall(
  session: string,
  { token, id }: HostCall,
  limit: number,
  isUnheard = false,
): Promise<Note[]> {
  const calls = readOpenCalls(callPrefix(session, token));
  // With no id from the host, any of these calls may be the one that ended, and another may not have begun.
  const isAmbiguous = id === undefined && new Set(calls.map(({ origin }) => origin.name)).size > 1;
  const ending = isAmbiguous ? "ambiguous" : "reported";
  const notes = (await endAll(calls, { limit, ending, isUnheard })).flatMap((reply) => reply.notes);
  // A checkout inside another is in both timelines, so the same note can come twice.
  return [...new Map(notes.map((note) => [note.text, note])).values()];
}

/**
 * Closes the session's calls that are over although no end was reported. A read-only call takes no checkpoint of its
 * own, so it does this to get the notes about the call before it.
 */
export async function closeExpiredCalls(session: string, limit: number): Promise<void> {
  const expired = readOpenCalls(callPrefix(session)).filter(hasExpired);
  for (const root of new Set(expired.map((call) => call.root))) await tryCheckpoint({ root, limit });
}

/** Closes the calls whose end no adapter has reported by the end of the turn. They were declined or interrupted. */
export async function abandonCalls(session: string, limit: number): Promise<void> {
  const unreported = readOpenCalls(callPrefix(session)).filter(({ ends }) => ends === "report");
  await endAll(unreported, { limit, ending: "abandoned" });
  await closeExpiredCalls(session, limit);
}

/**
 * Asks for background checkpoints of the session's directory and workspace. At a turn's start this also starts the
 * recorders, so that they work while the model thinks. At its end, only those already running are asked.
 */
export function checkpointAtTurnEdge({ record }: Session, config: Config, edge: "start" | "end"): void {
  const folders = [sessionPosition(record, config).directory, record.workspace];
  for (const root of new Set(folders.flatMap((each) => rootOf(each, record.workspace) ?? [])))
    if (edge === "start" || recorderOf(root)) wakeRecorder(root, config.undoLimit);
}

/** Starts the first checkpoint of a large checkout that a session has just arrived in. */
export function prepareCheckout(directory: string, limit: number): void {
  const checkout = findCheckout(directory);
  const isLarge = checkout && (stat(`${checkout.gitDirectory}/index`)?.size ?? 0) > LARGE_INDEX_BYTES;
  const root = isLarge ? rootOf(directory, null) : null;
  if (root !== null) wakeRecorder(root, limit);
}

/** Brings a checkout's timeline up to date before it is asked about, if it has one. */
export async function updateTimeline(root: string, limit: number): Promise<void> {
  if (stat(timelineFile(root, "snapshot"))) await tryCheckpoint({ root, limit });
}

async function endAll(calls: CallFile[], request: Omit<CheckpointRequest, "root" | "end">): Promise<CheckpointReply[]> {
  const replies: CheckpointReply[] = [];
  for (const [root, rootCalls] of Map.groupBy(calls, (call) => call.root)) {
    const reply = await tryCheckpoint({ ...request, root, end: rootCalls.map(({ origin }) => origin.name) });
    if (reply) replies.push(reply);
  }
  return replies;
}

/** Takes a checkpoint if possible. Null in a sandbox or on a full disk, where what is recorded can still be read. */
export async function tryCheckpoint(request: CheckpointRequest): Promise<CheckpointReply | null> {
  try {
    return await checkpoint(request);
  } catch (error) {
    swallow(error);
    return null;
  }
}
