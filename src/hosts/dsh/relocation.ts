import type { Sender } from "../../adapter/plugin/protocol.ts";
import { relocationStep } from "../../adapter/plugin/server.ts";
import { confirmLiveRelocation, hasInterruptedRelocation, recoverLiveRelocation } from "../../relocate/relocation.ts";
import { amendRequest, relocateAfterExit } from "../../relocate/requests.ts";
import { listSessions } from "../../session/lifecycle.ts";
import { readRecord } from "../../session/store/store.ts";
import { CdshError } from "../../system/errors.ts";
import { realPath } from "../../system/native-files.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import type { DshEvent, DshReply } from "./protocol.ts";
import { storage } from "./storage.ts";
import { sessionsRoot, subagentsOf } from "./stored-sessions.ts";

const SIDEBAR = "Refresh the page if the sidebar still shows this conversation in its old place.";

export { hasInterruptedRelocation };

export async function answerStep(message: Sender & DshEvent): Promise<DshReply> {
  switch (message.event) {
    case "relocate":
      return relocateIfQueued(message, "file" in message ? message.file : "");
    case "revert-relocation":
      return relocationStep(message);
    case "recover-relocation":
      return finishInterrupted(message);
    case "confirm-relocation":
      confirmLiveRelocation(message.session);
      return {};
    default:
      return relocateAllAfterExit();
  }
}

/** `file` is where dsh keeps the conversation's log. */
async function relocateIfQueued(sender: Sender, file: string): Promise<DshReply> {
  const earlier = hasInterruptedRelocation(sender.session) ? await finishInterrupted(sender) : {};
  if (earlier.relocated) return earlier;
  const request = readRecord(sender.session)?.relocation;
  if (request?.state === "queued" && !isWithin(file, sessionsRoot())) {
    const error = `dsh keeps this conversation outside ${printable(sessionsRoot())}, where cdsh cannot move it`;
    amendRequest(sender.session, request.requestId, { state: "failed", error });
    throw new CdshError(error);
  }
  const { relocated, text } = await relocationStep({ ...sender, event: "relocate" });
  return relocated ? relocatedReply(sender.session, relocated.from, relocated.to) : { text };
}

/** Finishes or undoes an interrupted relocation. The reply has `relocated` if dsh still uses the old place. */
async function finishInterrupted({ session: id, workspace }: Sender): Promise<DshReply> {
  if (hasInterruptedRelocation(id)) await recoverLiveRelocation(id);
  // dsh must write where the log is, so the log's place outranks the record's.
  const to = (await storage.locate(id, null)) ?? readRecord(id)?.workspace;
  const isDshBehind = hasInterruptedRelocation(id) || (to !== workspace && to !== realPath(workspace));
  return to !== undefined && isDshBehind ? relocatedReply(id, workspace, to) : {};
}

/** A running dsh delays every relocation in its home, even of conversations that it never opened. */
function relocateAllAfterExit(): DshReply {
  for (const { session, own } of listSessions())
    if (own.host === "dsh" && own.aliasOf === null) relocateAfterExit(session);
  return {};
}

function relocatedReply(id: string, from: string, to: string): DshReply {
  return {
    relocated: { from, to, file: null },
    subagentIds: subagentsOf(id).map((child) => child.id),
    text: `The workspace is now ${printable(to)}. ${SIDEBAR}`,
  };
}
