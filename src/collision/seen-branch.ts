import type { Checkout } from "../checkout/checkout.ts";
import { branchOf } from "../checkout/repository.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { ancestorsOf } from "../session/activity/presence.ts";
import { FILES, hashedName } from "../session/store/locations.ts";
import type { SessionRecord } from "../session/store/record.ts";
import { folderOfSession, type StateFolder } from "../session/store/state-folder.ts";
import { parseObject } from "../system/json.ts";

// Remembers the branch that a session last saw in each checkout, to tell when somebody else has switched it.

/** What a session last knew of a checkout's branch. A session and its subagents share it. */
export interface SeenBranch {
  /** The branch's name, which is empty when HEAD is detached. */
  branch: string;
  at: number;
  /** Whether the command that the session ran at that time may have switched the branch. */
  maySwitch?: boolean;
  /** The branches on which the session has made a stash here. */
  stashedOn?: string[];
}

const MAX_STASH_BRANCHES = 8;

/** Returns the branch that the session last saw in the checkout. The first time, it saves the current one. */
export function ensureSeenBranch(record: SessionRecord, checkout: Checkout): SeenBranch {
  const stored = parseObject(folderOf(record).readLine(hashedName(checkout.root))) as SeenBranch | null;
  return stored?.at === undefined ? save(record, checkout, { stashedOn: stored?.stashedOn }) : stored;
}

/** Notes the branch before a call runs. A call that switches or writes history knows the branch, or has been told of it. */
export function noteBranchSeen(record: SessionRecord, checkout: Checkout, effects: Effect[]): void {
  const seen = ensureSeenBranch(record, checkout);
  const switches = effectsOfKind(effects, "switch");
  const maySwitch = switches.length > 0 || effectsOfKind(effects, "change-checkout").some((effect) => effect.maySwitch);
  const makesStash = effectsOfKind(effects, "discard").some(({ isStashed }) => isStashed);
  const possibleBranches = [branchOf(checkout) ?? "", ...switches.flatMap(({ to }) => to)];
  const stashedOn = makesStash
    ? [...new Set([...(seen.stashedOn ?? []), ...possibleBranches])].slice(-MAX_STASH_BRANCHES)
    : seen.stashedOn;
  if (maySwitch || effectsOfKind(effects, "write-history").length > 0) save(record, checkout, { maySwitch, stashedOn });
  else if (makesStash) save(record, checkout, { ...seen, stashedOn });
}

function save(record: SessionRecord, checkout: Checkout, overrides: Partial<SeenBranch>): SeenBranch {
  const seen = { branch: branchOf(checkout) ?? "", at: Date.now(), ...overrides };
  folderOf(record).writeLine(hashedName(checkout.root), JSON.stringify(seen));
  return seen;
}

function folderOf(record: SessionRecord): StateFolder {
  return folderOfSession((ancestorsOf(record).at(-1) ?? record).id, FILES.git);
}
