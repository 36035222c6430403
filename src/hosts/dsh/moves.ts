import type { Caller } from "../../adapter/plugin/protocol.ts";
import { relocateLive, revertMove } from "../../adapter/plugin/relocate-live.ts";
import { confirmLiveRelocation, hasInterruptedRelocation, recoverLiveRelocation } from "../../relocate/relocation.ts";
import { amendRequest, relocateAfterExit } from "../../relocate/requests.ts";
import { listSessions } from "../../session/lifecycle.ts";
import { readRecord } from "../../session/store.ts";
import { CdshError } from "../../system/errors.ts";
import { realPath } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import type { DshEvent, DshReply } from "./protocol.ts";
import { storage } from "./storage.ts";
import { sessionsRoot, subagentsOf } from "./stored-sessions.ts";

const SIDEBAR = "Refresh the page if the sidebar still shows this conversation in its old place.";

export { hasInterruptedRelocation };

export async function answerStep(message: Caller & DshEvent): Promise<DshReply> {
  switch (message.event) {
    case "move-live":
      return relocateIfQueued(message, "file" in message ? message.file : "");
    case "revert-move":
      return revertMove(message.session, message);
    case "recover-live":
      return finishInterrupted(message);
    case "confirm-move":
      confirmLiveRelocation(message.session);
      return {};
    default:
      return relocateAllAfterExit();
  }
}

/** The plugin holds the conversation still. `file` is where dsh keeps its log. */
async function relocateIfQueued(caller: Caller, file: string): Promise<DshReply> {
  const earlier = hasInterruptedRelocation(caller.session) ? await finishInterrupted(caller) : {};
  if (earlier.moved) return earlier;
  const request = readRecord(caller.session)?.relocation;
  if (request?.state === "queued" && !isWithin(file, sessionsRoot())) {
    const error = `dsh keeps this conversation outside ${printable(sessionsRoot())}, where cdsh cannot move it`;
    amendRequest(caller.session, request.requestId, { state: "failed", error });
    throw new CdshError(error);
  }
  const { moved, text } = await relocateLive(caller.session);
  return moved ? movedReply(caller.session, moved.from, moved.to) : { text };
}

/** Settles a move that was cut off, and says so if dsh has yet to catch up with it. */
async function finishInterrupted({ session: id, workspace }: Caller): Promise<DshReply> {
  if (hasInterruptedRelocation(id)) await recoverLiveRelocation(id);
  // dsh must write where the log is, so the log has the last word.
  const to = (await storage.locate(id, null)) ?? readRecord(id)?.workspace;
  const isOwed = hasInterruptedRelocation(id) || (to !== workspace && to !== realPath(workspace));
  return to !== undefined && isOwed ? movedReply(id, workspace, to) : {};
}

/** Any running dsh holds up every move in its home, those of conversations that it never opened included. */
function relocateAllAfterExit(): DshReply {
  for (const { session, own } of listSessions())
    if (own.host === "dsh" && own.aliasOf === null) relocateAfterExit(session);
  return {};
}

function movedReply(id: string, from: string, to: string): DshReply {
  return {
    moved: { from, to, file: null },
    followers: subagentsOf(id).map((child) => child.id),
    text: `The workspace is now ${printable(to)}. ${SIDEBAR}`,
  };
}
