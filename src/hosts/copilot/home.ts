import { hostHome } from "../../adapter/settings.ts";
import type { HostSignature } from "../../relocate/host-processes.ts";

export function copilotHome(env: NodeJS.ProcessEnv = process.env): string {
  return hostHome(env, "COPILOT_HOME", ".copilot");
}

export const COPILOT: HostSignature = {
  title: "Copilot CLI",
  isHost: ([program = ""]) => /(^|\/)copilot$/.test(program),
  homeOf: ({ env }) => copilotHome(env),
};

/** Copilot CLI's payloads do not name their event, so each hook is told in this variable. */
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
