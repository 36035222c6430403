import { findCheckout } from "../checkout/checkout.ts";
import { arrivalLines } from "../collision/others.ts";
import type { Config } from "../session/config.ts";
import type { MoveResult } from "../session/move.ts";
import { checkoutOf } from "../session/presence.ts";
import { hasAdapter } from "../session/record.ts";

/** The dangers of the place that a session has just moved to, one line each. Every surface says them. */
export async function moveRemarks({ outcome, record, directory }: MoveResult, config: Config): Promise<string[]> {
  if (outcome !== "moved") return [];
  const { VIRTUAL_ENV, DIRENV_FILE, __MISE_DIFF } = process.env;
  const mayBeStale = !config.environment && record.previous !== null && (VIRTUAL_ENV || DIRENV_FILE || __MISE_DIFF);
  const stale =
    mayBeStale && (await import("../environment/plan.ts")).staleEnvironment(record.previous ?? "/", directory);
  const hasArrived = config.collisions !== "off" && checkoutOf(record) !== findCheckout(record.previous ?? "/")?.root;
  // An adapter's notice says who else is here.
  const others = hasArrived && !hasAdapter(record) ? arrivalLines(record) : [];
  return [...others, ...(stale ? [stale] : [])];
}
