import { type Checkout, findCheckout } from "../checkout/checkout.ts";
import { branchOf } from "../checkout/repository.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { FILES, hashedName } from "../session/locations.ts";
import { ancestorsOf, othersIn } from "../session/presence.ts";
import type { SessionRecord } from "../session/record.ts";
import { folderOfSession } from "../session/state-folder.ts";
import { parseObject } from "../system/json.ts";
import { printable } from "../system/text.ts";
import type { Collision, Judged } from "./collision.ts";
import { OWN_WORKTREE } from "./others.ts";

// Every call looks at the branch. A change since the call before is the session's own if that call could have made it.

/** What a session last saw of a checkout's branch. */
export interface SeenBranch {
  /** Empty when HEAD is detached. */
  branch: string;
  /** Whether the last call could change it: `maybe` for a program that cdsh cannot see into. */
  reach: "no" | "maybe" | "yes";
  /** Branches that a call has named to switch to, until the next change. */
  named?: string[];
  /** The branch that someone else has changed it from, until the session has been told. */
  changedFrom?: string;
  /** The branches on which the session has made a stash here. */
  stashedOn?: string[];
}

const STASHES_KEPT = 8;

export function changedBranch({ record }: Judged, checkout: Checkout, effects: Effect[]): Collision[] {
  // A command that first switches knows where it stands.
  const [first] = effectsOfKind(effects, "write-history", "switch");
  if (first?.kind !== "write-history") return [];
  const { branch, changedFrom } = lookAtBranch(record, checkout);
  if (changedFrom === undefined) return [];
  const shown = (name: string): string => (name === "" ? "a detached HEAD" : printable(name));
  const message =
    `the branch in ${printable(checkout.root)} has changed from ${shown(changedFrom)} to ${shown(branch)}, and not by this session, ` +
    `so \`${first.program}\` would write to ${shown(branch)}. Check \`git status\` first. ${OWN_WORKTREE}`;
  return [{ message, facts: [`${checkout.root}\0${changedFrom}\0${branch}`] }];
}

/** For a call that shows no more than whether it runs unknown code, and for a turn's end. */
export function watchBranch(record: SessionRecord, directory: string, runsUnknownCode: boolean): void {
  const checkout = findCheckout(directory);
  if (checkout) lookAtBranch(record, checkout, (seen) => ({ ...seen, reach: runsUnknownCode ? "maybe" : "no" }));
}

/** Brings what the session has seen up to date. `change` adds what the call that is about to run does. */
export function lookAtBranch(
  record: SessionRecord,
  checkout: Checkout,
  change = (seen: SeenBranch) => seen,
): SeenBranch {
  // A session and its subagents share what they have seen.
  const { id } = ancestorsOf(record).at(-1) ?? record;
  const [folder, name] = [folderOfSession(id, FILES.git), hashedName(checkout.root)];
  const line = folder.readLine(name);
  const branch = branchOf(checkout) ?? "";
  let seen = (parseObject(line) as SeenBranch | null) ?? { branch, reach: "no" };
  if (seen.branch !== branch) {
    const from = isOwnChange(seen, branch, record, checkout) ? branch : (seen.changedFrom ?? seen.branch);
    seen = { ...seen, branch, named: undefined, changedFrom: from === branch ? undefined : from };
  }
  const next = JSON.stringify(change(seen));
  if (next !== line) folder.writeLine(name, next);
  return seen;
}

export function afterEffects(seen: SeenBranch, effects: Effect[]): SeenBranch {
  const switches = effectsOfKind(effects, "switch");
  const named = switches.flatMap(({ to }) => to);
  const mayGoAnywhere =
    switches.some(({ to }) => to.length === 0) ||
    effectsOfKind(effects, "change-checkout").some(({ maySwitch }) => maySwitch);
  const stashes = effectsOfKind(effects, "discard").some(({ isStashed }) => isStashed);
  return {
    ...seen,
    reach: mayGoAnywhere ? "yes" : effectsOfKind(effects, "unknown").length > 0 ? "maybe" : "no",
    named: named.length > 0 ? named : seen.named,
    changedFrom: effectsOfKind(effects, "write-history", "switch").length > 0 ? undefined : seen.changedFrom,
    stashedOn: stashes
      ? [...new Set([...(seen.stashedOn ?? []), seen.branch, ...named])].slice(-STASHES_KEPT)
      : seen.stashedOn,
  };
}

function isOwnChange({ reach, named }: SeenBranch, branch: string, record: SessionRecord, { root }: Checkout): boolean {
  // A name may be a commit's, which detaches HEAD, or a remote branch's.
  if (reach === "yes" || named?.some((name) => branch === "" || `/${name}`.endsWith(`/${branch}`))) return true;
  return reach === "maybe" && othersIn(root, record).length === 0;
}
