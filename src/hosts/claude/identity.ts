import { checkedId, enclosingCommand, type Identity } from "../../session/identity.ts";

/** A variable's value, unless it was only inherited from the command of another agent. */
export function ownVariable(name: "CDSH_SESSION" | "CLAUDE_CODE_SESSION_ID"): string | undefined {
  const value = process.env[name];
  return value && value !== enclosingCommand()?.variables[name] ? value : undefined;
}

/** The hook and the shell must name a conversation alike. */
export function identityOf(conversation: string, agent?: string): Identity {
  const id = ownVariable("CDSH_SESSION") ?? conversation;
  return { id: checkedId(agent === undefined ? id : `${id}/${agent}`), host: "claude" };
}
