import { applyPlan, type Caller, difference } from "../environment/apply.ts";
import type { Plan } from "../environment/plan.ts";
import type { Variables } from "../system/replace-process.ts";

export { planForCommand } from "../environment/command.ts";

/** The variables that give a command its directory's environment. Those that are set for it already outrank them. */
export async function environmentVariables(plan: Plan, caller: Caller, hasWords: boolean): Promise<Variables> {
  const applied = await applyPlan(plan, caller);
  const changes = difference(applied.inherited, applied.loaded);
  if (!hasWords) return changes;
  const code = (await import("../environment/restore.ts")).restoringCode(applied, Object.keys(caller.variables));
  return { ...changes, CDSH_ENVIRONMENT: `unset CDSH_ENVIRONMENT\n${code}` };
}
