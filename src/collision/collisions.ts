import { type Checkout, findCheckout, findTrustedCheckout, trustedCheckoutAt } from "../checkout/checkout.ts";
import { branchOf, checkoutsOf } from "../checkout/repository.ts";
import { type Effects, effectsOf } from "../git/effects.ts";
import { programsOf } from "../script/programs.ts";
import { othersIn } from "../session/presence.ts";
import type { SessionRecord } from "../session/record.ts";
import { linkTarget, readText, realPath } from "../system/files.ts";
import { basename, isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { type BranchNote, lookAtBranch, type Reach } from "./changed-branch.ts";
import { namesOf, OWN_WORKTREE } from "./others.ts";

const REACHES: Reach[] = ["no", "maybe", "yes"];
const PROGRAM_LIMIT = 200;
const STASH_NOTES = 8;

export interface Reading {
  /** One message each: who and what, then the safer way. */
  collisions: string[];
  /** Notes what the command does. Call it only if the command is to run. */
  remember(): void;
}

/** What a command would do to other sessions' work, as far as its text shows. It holds one character a byte. */
export function readCollisions(record: SessionRecord, script: string, start: string): Reading {
  const unknown: Effects = { what: "", directory: start, reach: "maybe" };
  const all = programsOf(script, start)?.slice(0, PROGRAM_LIMIT).map(effectsOf) ?? [unknown];
  // What works in an unknown place may work here.
  const vague = all.filter(({ directory }) => directory === null);
  const here: Effects = { ...unknown, reach: vague.some(({ reach, named }) => reach !== "no" || named) ? "yes" : "no" };
  const groups = Map.groupBy(
    [here, ...all],
    ({ directory }) => directory && findCheckout(realPath(directory) ?? directory)?.root,
  );
  const collisions = all.flatMap((effects) => removals(record, effects, start));
  const notes: (() => void)[] = [];
  for (const [root, effects] of groups) {
    const checkout = root ? findCheckout(root) : null;
    if (checkout === null) continue;
    const note = lookAtBranch(record, checkout, (seen) => seen);
    collisions.push(...inCheckout(record, checkout, note, effects));
    notes.push(() => lookAtBranch(record, checkout, (seen) => afterEffects(seen, effects)));
  }
  return {
    collisions: [...new Set(collisions)],
    remember() {
      for (const keep of notes) keep();
    },
  };
}

function inCheckout(record: SessionRecord, checkout: Checkout, note: BranchNote, all: Effects[]): string[] {
  const place = printable(checkout.root);
  const isIdle = ({ named }: Effects): boolean => named?.length === 1 && named[0] === note.branch;
  const harmful = all.find((effects) => effects.harm && !isIdle(effects));
  const others = harmful ? othersIn(checkout.root, record) : [];
  // A command that first switches, or first stashes, knows where it stands.
  const writer = all.find(({ writesHistory, named }) => writesHistory || named);
  const taker = all.find(({ takesStash, makesStash }) => takesStash !== undefined || makesStash);
  const shown = (branch: string): string => (branch === "" ? "a detached HEAD" : printable(branch));
  return [
    others.length > 0 &&
      `\`${harmful?.what}\` would ${harmful?.harm} in ${place}, which is in use by ${namesOf(others)}. ${OWN_WORKTREE}`,
    writer?.writesHistory &&
      note.changedFrom !== undefined &&
      `the branch in ${place} has changed from ${shown(note.changedFrom)} to ${shown(note.branch)}, and not by this session, ` +
        `so \`${writer.what}\` would write to ${shown(note.branch)}. Check \`git status\` first. ${OWN_WORKTREE}`,
    taker?.takesStash !== undefined && foreignStash(record, checkout, taker),
  ].filter((message) => typeof message === "string");
}

function afterEffects(note: BranchNote, all: Effects[]): BranchNote {
  const named = all.flatMap((effects) => effects.named ?? []);
  const isSettled = all.some(({ writesHistory, named }) => writesHistory || named);
  const stashedOn = [...new Set([...(note.stashedOn ?? []), note.branch, ...named])].slice(-STASH_NOTES);
  return {
    ...note,
    reach: REACHES[Math.max(...all.map(({ reach }) => REACHES.indexOf(reach)))] ?? "no",
    named: named.length > 0 ? named : note.named,
    changedFrom: isSettled ? undefined : note.changedFrom,
    stashedOn: all.some(({ makesStash }) => makesStash) ? stashedOn : note.stashedOn,
  };
}

/** All checkouts of a repository share one stack of stashes. */
function foreignStash(record: SessionRecord, { root }: Checkout, { what, takesStash }: Effects): string | false {
  const common = trustedCheckoutAt(root)?.commonDirectory;
  if (common === undefined) return false;
  const stack = (readText(`${common}/logs/refs/stash`, 64 << 20) ?? "").split("\n").slice(0, -1).reverse();
  const taken = takesStash === "all" ? stack : [stack[takesStash ?? 0] ?? ""];
  const branches = taken.map((line) => /\t(?:WIP on|On) ([^:]+):/.exec(line)?.[1]);
  for (const checkout of checkoutsOf(common).flatMap((other) => (other !== root && findCheckout(other)) || [])) {
    const branch = branchOf(checkout) ?? "";
    // A session may carry its own changes from one checkout to another.
    if (!branches.includes(branch) || lookAtBranch(record, checkout, (seen) => seen).stashedOn?.includes(branch))
      continue;
    const others = othersIn(checkout.root, record);
    const users = others.length > 0 ? `, in use by ${namesOf(others)}` : "";
    return (
      `\`${what}\` would take a stash that was made on ${printable(branch)}, the branch of ${printable(checkout.root)}${users}. ` +
      "Find yours with `git stash list`, and name it."
    );
  }
  return false;
}

function removals(record: SessionRecord, { what, removes = [] }: Effects, start: string): string[] {
  const common = removes.length > 0 ? findTrustedCheckout(start)?.commonDirectory : undefined;
  const known = common === undefined ? [] : checkoutsOf(common);
  return removes.flatMap((path) => {
    // Removing a link leaves its target, and git also takes a worktree by its last name.
    const real = linkTarget(path) === null || what.startsWith("git") ? realPath(path) : null;
    const isNamed = (root: string): boolean => what.startsWith("git") && basename(root) === basename(path);
    const roots =
      real === null ? known.filter(isNamed) : [real, ...known.filter((root) => root !== real && isWithin(root, real))];
    return roots.flatMap((root) => {
      const others = othersIn(root, record);
      return others.length === 0
        ? []
        : `\`${what}\` would take away the checkout ${printable(root)}, which is in use by ${namesOf(others)}. Leave it until that work has ended.`;
    });
  });
}
