import { bareCommand } from "../../adapter/bare-command.ts";
import type { Unwrap } from "../../adapter/contract.ts";
import { callerId, givenName, ownVariable } from "../../adapter/conversation/names.ts";
import { startsOwnHook } from "../../session/shell-links.ts";

/** Qwen Code wraps nothing round a command. Hooks are started with the same shell and ids, but without QWEN_CODE. */
export const unwrap: Unwrap = (command) => {
  const conversation = ownVariable("QWEN_CODE_SESSION_ID");
  if (conversation === undefined) return null;
  if (process.env.QWEN_CODE !== "1" && process.env.QWEN_PROJECT_DIR)
    return startsOwnHook(command, "qwen") ? { hookOf: "qwen" } : "untouched";
  const caller = { conversation, subagent: process.env.QWEN_CODE_AGENT_ID || undefined, name: givenName("qwen") };
  return bareCommand({ id: callerId({ subagentIds: "per-conversation" }, caller), host: "qwen" }, command);
};
