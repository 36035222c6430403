import { findTrustedCheckout, isLinked } from "../checkout/checkout.ts";
import type { Config } from "../session/config.ts";
import { BrokenDirectory, faultOf, sessionPosition } from "../session/directory.ts";
import { type Guard, readGuard } from "../session/guard-record.ts";
import type { Session } from "../session/session.ts";
import { errorMessage } from "../system/errors.ts";
import { buildGuard } from "./build.ts";
import { packageCaches } from "./caches.ts";

/** The linked worktree that the session is fenced in, if any. A guard takes the fence's place. */
export function fencedWorktree({ id, record }: Session, config: Config): string | null {
  if (!config.fence || faultOf(record, config) !== null) return null;
  const checkout = findTrustedCheckout(sessionPosition(record, config).directory);
  return checkout && isLinked(checkout) && readGuard(id) === null ? checkout.root : null;
}

/** The session's guard, or else its fence. A fence that cannot hold refuses all but the ways out. */
export function guardInForce(session: Session, config: Config): Guard | null {
  const worktreeOf = fencedWorktree(session, config);
  if (worktreeOf === null) return readGuard(session.id);
  try {
    const spare = [...packageCaches(), ...(session.record.adapter.notes ?? [])];
    return { ...buildGuard({ write: [], read: null, worktreeOf, spare }), isFence: true };
  } catch (error) {
    throw new BrokenDirectory(`the fence cannot hold here: ${errorMessage(error)} A \`cd\` out still runs.`);
  }
}
