import { listSessions } from "../session/lifecycle.ts";
import { errorMessage } from "../system/errors.ts";
import { realPath } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import type { RelocationPlan } from "./plan.ts";
import { shifted } from "./records.ts";
import { prepare, type Wish } from "./steps.ts";
import { STORAGES, storageOf } from "./storages.ts";

/** A plan for every stored conversation and session in or below a renamed folder, and what could not be looked at. */
export async function planRelink(
  from: string,
  to: string,
  only?: string,
): Promise<{ plans: RelocationPlan[]; faults: string[] }> {
  const wishes = new Map<string, Wish>();
  const faults: string[] = [];
  const add = (id: string, host: string | null, workspace: string): void => {
    // The new name may lie below the old one, as when a project moves into a subfolder of its own.
    if (!isWithin(workspace, from) || (isWithin(to, from) && isWithin(workspace, to))) return;
    const target = shifted(workspace, { from, to, renamed: true });
    if (!wishes.has(id)) wishes.set(id, { id, host, to: realPath(target) ?? target, requestId: null, renamed: true });
  };
  for (const host of only ? [only] : Object.keys(STORAGES)) {
    try {
      for (const { id, workspace } of (await (await storageOf(host))?.list(from)) ?? []) add(id, host, workspace);
    } catch (error) {
      faults.push(`${host}: ${errorMessage(error)}`);
    }
  }
  for (const { own } of listSessions((error) => faults.push(errorMessage(error)))) {
    if (own.aliasOf === null && (!only || own.host === only)) add(own.id, own.host, own.workspace);
  }
  const plans: RelocationPlan[] = [];
  const followers = new Set<string>();
  for (const wish of wishes.values()) {
    if (followers.has(wish.id)) continue;
    try {
      const { plan, journal } = await prepare(wish, false);
      plans.push(plan);
      for (const follower of journal?.followers ?? []) followers.add(follower);
    } catch (error) {
      faults.push(errorMessage(error));
    }
  }
  return { plans, faults };
}
