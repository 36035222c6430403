import { sessionInHand } from "./rows.ts";
import type { SessionSummary, State } from "./state.ts";

export function liveSessions({ sessions }: State): SessionSummary[] {
  return sessions.filter(({ activity }) => activity !== "ended");
}

/**
 * The checkouts where two or more live sessions work, with their ids. An alias is its owner, and a parent does
 * not count beside its own subagent.
 */
export function sharedCheckouts(state: State): Map<string, string[]> {
  const shared = new Map<string, string[]>();
  const groups = Map.groupBy(liveSessions(state), ({ directory }) => {
    const facts = state.facts.get(directory);
    return typeof facts === "object" ? facts.checkout : null;
  });
  for (const [checkout, members] of groups) {
    const parents = new Set(members.filter(({ isSubagent }) => isSubagent).map(({ parent }) => parent));
    const workers = new Set(members.map(({ owner }) => owner).filter((id) => !parents.has(id)));
    if (checkout !== null && workers.size > 1) shared.set(checkout, [...workers]);
  }
  return shared;
}

/** The relocations that the user should hear of. The first is the one in the banner. */
export function pendingRelocations(state: State): SessionSummary[] {
  const inHand = sessionInHand(state);
  const isWaiting = ({ relocation }: SessionSummary): boolean => relocation?.state === "awaiting-user";
  const others = state.sessions.filter((other) => isWaiting(other) && !other.isAlias && other.id !== inHand?.owner);
  if (!inHand?.relocation) return others;
  return isWaiting(inHand) ? [inHand, ...others] : [...others, inHand];
}
