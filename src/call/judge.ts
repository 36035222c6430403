import { type Checkout, findCheckout, isLinked } from "../checkout/checkout.ts";
import { arrivalLines } from "../collision/others.ts";
import { ensureSeenBranch } from "../collision/seen-branch.ts";
import { checkCommand } from "../guard/check.ts";
import { fenceOf } from "../guard/fence.ts";
import type { Effect } from "../script/effects.ts";
import { sessionPosition } from "../session/directory.ts";
import type { CountedCall } from "./call.ts";

/** Judges a call against the guard and the other agents. Throws to stop it, or returns the lines to print. */
export async function judge(call: CountedCall): Promise<string[]> {
  const { stage, session, config, directory, effects, command, guard, hasArrived } = call;
  // Check the fence first. Otherwise the agent is told to repeat the call, and the fence denies the repeat.
  const guardOrFence = guard ?? (stage === "hook" && command ? fenceOf(session, config) : null);
  const denial = guardOrFence && checkCommand(session, guardOrFence, command, effects);
  const lines = denial ? [denial] : [];
  if (config.collisions === "off" || stage === "shell-after-hook") return lines;

  let collision: string | null = null;
  const ownCheckout = effects.length > 0 ? findCheckout(sessionPosition(session.record, config).directory) : null;
  if (effects.some((effect) => mayCollide(effect, directory, ownCheckout))) {
    collision = await (await import("../collision/collisions.ts")).judgeCollisions({
      record: session.record,
      config,
      directory,
      effects,
      text: command?.text ?? null,
      caller: session.id,
      callId: call.hostCall?.id,
      isDenied: Boolean(denial),
    });
  } else {
    const checkout = findCheckout(directory);
    if (checkout) ensureSeenBranch(session.record, checkout);
  }
  if (collision) return [...lines, collision];
  return hasArrived ? [...lines, ...arrivalLines(session.record)] : lines;
}

const NEVER_COLLIDING: Effect["kind"][] = [
  "unproven",
  "change-repository",
  "create-repository",
  "delete-within",
  "delete-unsettled",
];

/**
 * Whether an effect needs the full check for collisions. `own` is the session's checkout. Only from a linked worktree
 * can a program run in, or load packages from, the wrong checkout.
 */
function mayCollide({ kind, directory }: Effect, start: string, own: Checkout | null): boolean {
  if (NEVER_COLLIDING.includes(kind)) return false;
  if (kind === "unknown") return own !== null && isLinked(own) && findCheckout(directory ?? start)?.root !== own.root;
  if (kind !== "packages") return true;
  const checkout = findCheckout(directory ?? start);
  return checkout !== null && isLinked(checkout);
}
