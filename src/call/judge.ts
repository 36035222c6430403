import { watchBranch } from "../collision/changed-branch.ts";
import { arrivalLines } from "../collision/others.ts";
import { checkCommand } from "../guard/check.ts";
import { fenceOf } from "../guard/fence.ts";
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
  if (effects.every(({ kind }) => kind === "unknown")) watchBranch(session.record, directory, effects.length > 0);
  else
    collision = (await import("../collision/collisions.ts")).judgeCollisions({
      ...intent,
      text: command?.text ?? null,
    });
  return [...lines, ...(collision ? [collision] : hasArrived ? arrivalLines(session.record) : [])];
}
