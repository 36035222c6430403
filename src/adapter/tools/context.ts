import { fencedWorktree } from "../../guard/fence.ts";
import type { Config } from "../../session/config.ts";
import { faultOf, sessionDirectory, sessionPosition } from "../../session/directory.ts";
import { readGuard } from "../../session/guard-record.ts";
import type { Session } from "../../session/session.ts";
import type { Adapter, CallContext } from "../contract.ts";
import { hostRoot } from "../conversation/state.ts";
import type { ToolEvent } from "../event.ts";

export function callContext(adapter: Adapter, event: ToolEvent, session: Session, config: Config): CallContext {
  const { record } = session;
  return {
    adapter,
    event,
    call: event.call,
    session,
    config,
    isGuarded: readGuard(session.id) !== null || fencedWorktree(session, config) !== null,
    isDamaged: false,
    hostDirectory: event.directory ?? event.call.placement?.directory ?? hostRoot(session),
    directory: faultOf(record, config) === null ? sessionPosition(record, config).directory : null,
    requireDirectory: () => sessionDirectory(record, config),
  };
}

/** Where the host has placed a call by itself, if it has. */
export function placedIn({ call: { placement }, session }: CallContext): string | null {
  return placement && (placement.isExplicit || placement.directory !== hostRoot(session)) ? placement.directory : null;
}
