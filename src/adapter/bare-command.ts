import type { Opening } from "../session/types.ts";
import type { ByteString } from "../system/text.ts";
import type { HostCommand } from "./contract.ts";

/** Describes a command that its host passes on as the agent wrote it, with no wrapper script. */
export function bareCommand(identity: Opening, command: ByteString): HostCommand {
  return {
    identity,
    command,
    wrap: (script) => script,
    returnsFromVisit: false,
    hasFunctions: false,
    hidesLinkName: false,
  };
}
