import type { HookHandler } from "../../install/contract.ts";
import { type Config, loadConfig } from "../../session/config.ts";
import { closeSession } from "../../session/lifecycle.ts";
import { DamagedRecord } from "../../session/record.ts";
import { findSession, type Session, useSession } from "../../session/session.ts";
import { endTurn, markOpenIn, openingProcess, startTurn } from "../../session/turn.ts";
import { errorMessage } from "../../system/errors.ts";
import type { JsonObject } from "../../system/json.ts";
import { unseenNotice } from "../adapter-state.ts";
import { runCdTool } from "../cd-tool.ts";
import { followHost, openCaller } from "./open.ts";
import type { Caller, PluginEvent, PluginReply } from "./protocol.ts";

/** What differs between the hosts that take a plugin. */
export interface PluginHost {
  name: string;
  /** As the notice names them. */
  tools: string;
  /** Its plugin can switch to a moved conversation. Otherwise the move waits for the host to exit. */
  relocatesLive: boolean;
  /** Re-bases a call, or throws to refuse it. */
  beforeTool(session: Session, config: Config, tool: string, input: JsonObject): PluginReply;
  /** The tool that runs commands. With a damaged record it is let through, since the shell knows the ways out. */
  shellTool: string;
}

export function pluginHandler(host: PluginHost): HookHandler {
  return async (message) => {
    try {
      return { ...(await answer(host, message as unknown as Caller & PluginEvent)) };
    } catch (error) {
      const isShellCall = message.event === "before-tool" && message.tool === host.shellTool;
      return isShellCall && error instanceof DamagedRecord ? {} : { error: errorMessage(error) };
    }
  };
}

async function answer(host: PluginHost, message: Caller & PluginEvent): Promise<PluginReply> {
  const open = (): Promise<Session> => followHost(openCaller(host.name, message), message);
  const noticeOf = (session: Session, again?: boolean): PluginReply => ({
    notice: unseenNotice(session, loadConfig(), host.tools, again) ?? undefined,
  });
  switch (message.event) {
    case "open":
      hold(await open(), message);
      return {};
    case "turn-start": {
      const session = await open();
      hold(session, message);
      bestEffort(() => startTurn(session, message.pid));
      return noticeOf(session, message.noticeAgain);
    }
    case "before-tool": {
      const session = await open();
      useSession(session);
      return host.beforeTool(session, loadConfig(), message.tool, message.input ?? {});
    }
    case "after-tool":
      return noticeOf(await open(), message.noticeAgain);
    case "cd-tool":
      // Opened first, so that a subagent starts from its snapshot; `cd` itself copes with a damaged record.
      await open().catch(() => {});
      return {
        text: runCdTool({ id: message.session, host: host.name, workspace: message.workspace }, message.input ?? {}),
      };
    case "turn-end":
      return { isQueued: endTurn(await open()) };
    case "user-cd":
      return (await import("./moves.ts")).switchForUser(await open(), message.path, host.relocatesLive);
    case "move-live":
      return (await import("./moves.ts")).relocateLive(message.session);
    case "revert-move":
      return (await import("./moves.ts")).revertMove(message.session, message);
    case "close":
      return close(message);
    default:
      return {};
  }
}

function hold(session: Session, { pid }: Caller): void {
  if (openingProcess(session.record) !== pid) bestEffort(() => markOpenIn(session, pid));
}

async function close({ session: id, isSubagent }: Caller): Promise<PluginReply> {
  const session = isSubagent ? null : findSession(id);
  if (isSubagent) closeSession(id);
  if (session === null) return {};
  endTurn(session);
  markOpenIn(session, null);
  (await import("../../relocate/after-exit.ts")).relocateAfterExit(session);
  return {};
}

/** Marks that only matter to a move, which read-only state rules out anyway. */
function bestEffort(mark: () => void): void {
  try {
    mark();
  } catch {
    // The conversation goes on.
  }
}
