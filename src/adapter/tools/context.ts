import { fencedWorktree } from "../../guard/fence.ts";
import type { Config } from "../../session/config.ts";
import { sessionDirectory, sessionPosition, whyBroken } from "../../session/directory.ts";
import { readGuard } from "../../session/store/guard-record.ts";
import type { Session } from "../../session/types.ts";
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
    directory: whyBroken(record, config) === null ? sessionPosition(record, config).directory : null,
    requireDirectory: () => sessionDirectory(record, config),
  };
}

/** The directory that the host has chosen for this call. Null if there is none, or it is just the default, the root. */
export function hostChosenDirectory({ call: { placement }, session }: CallContext): string | null {
  if (!placement) return null;
  return placement.isExplicit || placement.directory !== hostRoot(session) ? placement.directory : null;
}
