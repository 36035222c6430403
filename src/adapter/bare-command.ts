import type { Opening } from "../session/session.ts";
import type { ByteString } from "../system/text.ts";
import type { HostCommand } from "./contract.ts";

/** An agent's command that its host has wrapped nothing round. */
export function bareCommand(identity: Opening, command: ByteString): HostCommand {
  return { identity, command, wrap: (script) => script, keepsCheckout: false, hasFunctions: false, hidesLink: false };
}
