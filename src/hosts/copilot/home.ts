import { resolve } from "node:path";
import { homeDirectory } from "../../system/paths.ts";

export function copilotHome(env: Record<string, string | undefined> = process.env): string {
  return resolve(env.COPILOT_HOME || `${env.HOME || homeDirectory()}/.copilot`);
}

export function isCopilot([program = ""]: string[]): boolean {
  return /(^|\/)copilot$/.test(program);
}

/** Its payloads do not name their event, so each hook is told in this variable. */
export const EVENT_VARIABLE = "CDSH_HOOK_EVENT";

export const EVENTS = {
  sessionStart: "start",
  userPromptSubmitted: "turn-start",
  preToolUse: "before-tool",
  postToolUse: "after-tool",
  subagentStop: "subagent-end",
  agentStop: "turn-end",
  sessionEnd: "close",
} as const;
