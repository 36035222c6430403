import { queueMessage } from "../session/activity/messages.ts";
import { swallow } from "../system/errors.ts";
import { enableJit } from "../system/jit.ts";
import { notesOn } from "./show/notes.ts";
import { takeCheckpoint } from "./timeline/checkpoint.ts";
import { CheckpointContext } from "./timeline/context.ts";
import { changeIdOf } from "./timeline/log.ts";
import type { CheckpointReply, CheckpointRequest, Note } from "./timeline/request.ts";
import { migrate } from "./upkeep/migrate.ts";

// Takes the checkpoint that a request asks for, and writes the notes about the calls that it ends.

const STEPS_BEFORE_JIT = 200;

/** Carries out a request, in a recorder or in the caller. */
export function serveRequest(request: CheckpointRequest, context: CheckpointContext): CheckpointReply {
  migrate(context.onProgress);
  const notes: Note[] = [];
  const reply = takeCheckpoint(request, context, (call, records) => {
    const { name, session, undoes, steps, carriedFrom } = call.origin;
    const isCdshCommand = undoes || steps || carriedFrom;
    if (session === null || isCdshCommand || !call.isConfirmed || call.ends === "job") return;
    // Notes go into the reply if the caller will pass them on. Otherwise they are queued for the session's next call.
    const isAwaited = call.ends === "report" && request.end?.includes(name) && !request.isUnheard;
    try {
      for (const note of notesOn(call, records, isAwaited ? "that" : "the previous call")) {
        if (isAwaited) notes.push(note);
        else queueMessage(session, note.text, String(changeIdOf(name)));
      }
    } catch (error) {
      // The change is recorded, and only the note about it is lost.
      swallow(error);
    }
  });
  return { ...reply, notes };
}

export function serveInProcess(request: CheckpointRequest): CheckpointReply {
  let steps = 0;
  const onProgress = (): void => {
    if (++steps === STEPS_BEFORE_JIT) enableJit();
  };
  return serveRequest(request, new CheckpointContext(null, onProgress));
}
