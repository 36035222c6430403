import { pluginHandler } from "../../adapter/plugin/handler.ts";
import type { Caller } from "../../adapter/plugin/protocol.ts";
import type { HookHandler } from "../../install/contract.ts";
import { loadConfig } from "../../session/config.ts";
import { sessionFile } from "../../session/locations.ts";
import { noticeFor } from "../../session/notice.ts";
import { findSession } from "../../session/session.ts";
import { statusOf } from "../../session/status.ts";
import { errorMessage } from "../../system/errors.ts";
import { isObject } from "../../system/json.ts";
import { afterCommand, afterSearch } from "./after-tool.ts";
import { beforeTool, damagedCommand } from "./before-tool.ts";
import type { DshEvent, DshReply } from "./protocol.ts";

type Message = Caller & DshEvent;

const TOOLS = "bash, read, write, edit, read_image, glob and grep";

const commonHandler = pluginHandler({ name: "dsh", tools: TOOLS, relocatesLive: true, shellTool: "bash", beforeTool });

export const handleHook: HookHandler = async (event) => {
  const message = event as unknown as Message;
  const reply = await answer(message).catch((error): DshReply => ({ error: errorMessage(error) }));
  return { ...reply, ...stateOf(message) };
};

async function answer(message: Message): Promise<DshReply> {
  const common = async (): Promise<DshReply> => (await commonHandler({ ...message })) ?? {};
  switch (message.event) {
    case "peek":
      return {};
    case "open": {
      const reply = await common();
      return {
        ...reply,
        isQueued: (await import("../../relocate/relocation.ts")).hasInterruptedRelocation(message.session),
      };
    }
    case "before-tool": {
      const reply = await common();
      const isDamaged = message.tool === "bash" && !reply.error && !reply.variables;
      return isDamaged ? damagedCommand(message.input) : reply;
    }
    case "after-tool": {
      if (!("tool" in message) || !isObject(message.value)) return {};
      if (message.tool !== "bash") return { value: afterSearch(message.value, message.workspace) };
      const opening = { id: message.session, host: "dsh", workspace: message.workspace };
      return { value: afterCommand(opening, message.value, message.variables) };
    }
    case "move-live":
      return (await import("./moves.ts")).relocateIfQueued(message, "file" in message ? message.file : "");
    case "recover-live":
      return (await import("./moves.ts")).finishInterrupted(message);
    case "confirm-move":
      return (await import("./moves.ts")).confirmMove(message.session);
    case "shutdown":
      return (await import("./moves.ts")).relocateAllAfterExit();
    default:
      return common();
  }
}

/** Every reply says how the session stands, so that the plugin needs no call of its own for that. */
function stateOf({ session: id }: Message): DshReply {
  try {
    const session = findSession(id);
    if (session === null) return {};
    const status = statusOf(session, loadConfig());
    const queued = status.relocation?.state === "queued" && status.aliasOf === null ? { isQueued: true } : {};
    return { notice: noticeFor(status, TOOLS), watch: sessionFile(id, "record"), ...queued };
  } catch {
    // The next tool call reports it.
    return {};
  }
}
