import { findCheckout, isLinked } from "../checkout/checkout.ts";
import { watchBranch } from "../collision/changed-branch.ts";
import { arrivalLines } from "../collision/others.ts";
import { checkCommand } from "../guard/check.ts";
import { fenceOf } from "../guard/fence.ts";
import type { Effect } from "../script/effects.ts";
import { hasAdapter } from "../session/record.ts";
import type { Intent } from "./start.ts";

/** Throws to stop a call, or returns what is to be said before it runs. */
export async function judge(intent: Intent, hasArrived: boolean): Promise<string[]> {
  const { session, config, directory, effects, command, guard, isHook } = intent;
  // A hook would otherwise stop a call once, as a collision, that the fence then refuses for good.
  const inForce = guard ?? (isHook && command ? fenceOf(session, config) : null);
  const denial = inForce && checkCommand(session, inForce, command, effects);
  const lines = denial ? [denial] : [];
  // An adapter's hook has looked already, from outside the sandbox.
  if (config.collisions === "off" || (hasAdapter(session.record) && !isHook)) return lines;

  let collision: string | null = null;
  if (effects.some((effect) => mayCollide(effect, directory))) {
    collision = await (await import("../collision/collisions.ts")).judgeCollisions({
      record: session.record,
      config,
      directory,
      effects,
      text: command?.text ?? null,
      caller: session.id,
      callId: intent.hostCall?.id,
      isDenied: Boolean(denial),
    });
  } else watchBranch(session.record, directory, effects.length > 0);
  return [...lines, ...(collision ? [collision] : hasArrived ? arrivalLines(session.record) : [])];
}

/** Any `npm test` loads packages, but only in a linked worktree can they be another checkout's. */
function mayCollide({ kind, directory }: Effect, start: string): boolean {
  if (kind !== "packages") return kind !== "unknown";
  const checkout = findCheckout(directory ?? start);
  return checkout !== null && isLinked(checkout);
}
