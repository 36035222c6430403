import { checkedId, enclosingCommand, ID_VARIABLES, sessionNamed } from "../../session/identity.ts";
import type { Opening } from "../../session/types.ts";
import type { Adapter } from "../contract.ts";
import type { Caller } from "../event.ts";

// Turns the ids and names of a host's conversations and subagents into session ids.

/** The name that the user gave this host's conversation. One inherited from another agent's command does not count. */
export function givenName(host: string): string | undefined {
  const isInOtherAgent = ID_VARIABLES.some(([variable, owner]) => owner && owner !== host && process.env[variable]);
  return isInOtherAgent && enclosingCommand() === null ? undefined : ownVariable("CDSH_SESSION");
}

/** A variable's value, unless it was only inherited from the command of another agent. */
export function ownVariable(name: string): string | undefined {
  const value = process.env[name];
  return value && value !== enclosingCommand()?.variables[name] ? value : undefined;
}

/** The session id of the conversation's main agent. */
export function conversationId({ name, conversation }: Pick<Caller, "name" | "conversation">): string {
  return checkedId(name ?? sessionNamed(checkedId(conversation)));
}

/** The session id of the agent, main or subagent, that an event is about. */
export function callerId(
  { subagentIds }: Pick<Adapter, "subagentIds">,
  caller: Pick<Caller, "name" | "conversation" | "subagent">,
): string {
  if (caller.subagent === undefined) return conversationId(caller);
  return checkedId(
    subagentIds === "per-conversation" ? `${conversationId(caller)}/${caller.subagent}` : caller.subagent,
  );
}

export function openingOf(adapter: Adapter, caller: Caller): Opening {
  return { id: callerId(adapter, caller), host: adapter.name, workspace: caller.workspace };
}
