import { dirname } from "node:path";
import { type Checkout, findCheckout, isLinked } from "../../checkout/checkout.ts";
import { CdshError } from "../../system/errors.ts";
import { readText, stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { resolveLinks } from "../../system/resolve-links.ts";
import { printable, toBytes } from "../../system/text.ts";
import { HOST_FILES } from "./host-files.ts";

// Tells whether a worktree still has steps of its preparation left. Every call asks that, so this file imports little.

/** Holds the plan. It lies at the worktree's top, where any sandbox that can work in the worktree can write it. */
export const UNFINISHED_FOLDER = ".cdsh-unfinished";

/** The folder, inside that one, for the local files that are set aside during a teardown. */
export const SET_ASIDE_FOLDER = "set-aside";

const SIZE_LIMIT = 256 << 20;

/** What a worktree still lacks. */
export interface PreparationPlan {
  /** The checkout that local files, dependencies and submodules come from. */
  source: string | null;
  /** The tracked files that are absent. `all` until there is an index. */
  files: string[] | "all";
  /** Tracked files that a sandbox has written, but could not record in the index. */
  unrecorded: string[];
  localFiles: boolean;
  submodules: string[];
  dependencies: boolean;
  /** The hook `post-checkout`. */
  hook: boolean;
  /** The command `cdsh.setup`. */
  setup: boolean;
}

export const EMPTY_PLAN: PreparationPlan = {
  source: null,
  files: [],
  unrecorded: [],
  localFiles: false,
  submodules: [],
  dependencies: false,
  hook: false,
  setup: false,
};

export function planFile(root: string): string {
  return `${root}/${UNFINISHED_FOLDER}/plan.json`;
}

/** See setup-record.ts. */
export function setupReportFile(root: string): string {
  return `${root}/${UNFINISHED_FOLDER}/setup.json`;
}

export function hasSetupReport(root: string): boolean {
  return stat(setupReportFile(root)) !== null;
}

export function isUnfinished(checkout: Checkout | null): checkout is Checkout {
  if (checkout === null || !isLinked(checkout)) return false;
  return stat(planFile(checkout.root)) !== null || awaitsAdoption(checkout);
}

/** A worktree that a host has made by itself or that undo has brought back, and that cdsh has not yet added anything to. */
export function awaitsAdoption(checkout: Checkout): boolean {
  const isHostMade = HOST_FILES.some(({ worktreeFolder }) => worktreeFolder && checkout.root.includes(worktreeFolder));
  return (isHostMade || stat(removalMark(checkout)) !== null) && adoptionMarks(checkout).every((mark) => !stat(mark));
}

/** Marks a worktree that needs its set-up again if it outlives its removal. Undo restores this file, but no plan. */
export function removalMark({ gitDirectory }: Checkout): string {
  return `${gitDirectory}/cdsh-needs-setup`;
}

/** Either file marks the worktree as adopted. The second is for a sandbox that cannot write the first. */
export function adoptionMarks({ root, gitDirectory }: Checkout): [string, string] {
  return [`${gitDirectory}/cdsh-adopted`, `${root}/${UNFINISHED_FOLDER}/adopted`];
}

export function readPlan(root: string): PreparationPlan | null {
  const text = readText(planFile(root), SIZE_LIMIT);
  if (text === null) return null;
  const plan = parseObject(text);
  const isNames = (value: unknown): boolean => Array.isArray(value) && value.every((name) => typeof name === "string");
  if (plan && (plan.files === "all" || isNames(plan.files)) && [plan.unrecorded, plan.submodules].every(isNames))
    return { ...EMPTY_PLAN, ...plan };
  throw new CdshError(`${printable(planFile(root))} is damaged`);
}

/** Throws when a file tool names a file that git has yet to write. */
export function refuseUnfinishedFile(given: string): void {
  const checkout = findCheckout(dirname(given));
  if (!isUnfinished(checkout)) return;
  const path = resolveLinks(given);
  const plan = isWithin(path, checkout.root) ? readPlan(checkout.root) : null;
  if (plan === null) return;
  const { files, submodules } = plan;
  const name = pathBelow(path, checkout.root);
  if (files === "all" || files.includes(toBytes(name)) || submodules.some((each) => isWithin(name, each))) {
    throw new CdshError(
      `${printable(path)} is not checked out yet: git needs a filter, a fetch or a clone for it.\n` +
        "Run any shell command in that worktree, such as `git status`, and try again.",
    );
  }
}
