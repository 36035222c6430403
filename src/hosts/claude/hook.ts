import type { HookHandler } from "../../install/contract.ts";
import { afterTool } from "./after-tool.ts";
import { beforeTool } from "./before-tool.ts";
import { malformed, readEvent } from "./event.ts";
import { KNOWN_TOOLS } from "./tools.ts";

const TOOL_EVENTS = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];
const LIFE_EVENTS = ["SessionStart", "UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop", "SessionEnd"];

export const handleHook: HookHandler = async (raw) => {
  const name = raw.hook_event_name;
  if (typeof name !== "string") throw malformed("hook_event_name");
  if (LIFE_EVENTS.includes(name)) return (await import("./life.ts")).onLifeEvent(readEvent(name, raw));
  if (!TOOL_EVENTS.includes(name)) return null;
  const event = readEvent(name, raw);
  if (!KNOWN_TOOLS.includes(event.tool)) return null;
  return name === "PreToolUse" ? beforeTool(event) : afterTool(event);
};
