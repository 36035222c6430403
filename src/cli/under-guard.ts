import { readGuard } from "../session/guard-record.ts";
import { enclosingCommand, findIdentity, isInsideCommand } from "../session/identity.ts";
import { CdshError } from "../system/errors.ts";

/** The kernel stops a guarded command anyway. This says why, and covers one that began before its guard was set. */
export function refuseUnderGuard(action: string): void {
  const caller = isInsideCommand() ? (enclosingCommand() ?? findIdentity()) : null;
  if (caller && readGuard(caller.id)) {
    throw new CdshError(`a guarded command cannot ${action}.\nAsk the user or the orchestrator to do it from outside.`);
  }
}
