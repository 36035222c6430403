import { Branches, shortName } from "../checkout/bases.ts";
import { askGit } from "../checkout/git.ts";
import { locksIn, removeStaleLocks } from "../checkout/killed-git.ts";
import { printable } from "../system/text.ts";
import { checkoutsAround, type Finisher } from "./finishing.ts";
import { deleteBranch, mergedBranch } from "./remove.ts";

/** What is left of a landing that was killed once its worktree had gone. */
export interface Leftover {
  plan: string[];
  /** Returns what is to be said. */
  clear(): Promise<string[]>;
}

/** Null unless `name` has no worktree, and a landing of it is the last thing that happened to some branch. */
export async function leftoverOf(finisher: Finisher, name: string | undefined): Promise<Leftover | null> {
  const checkouts = checkoutsAround(finisher);
  const [any] = checkouts;
  if (name === undefined || any === undefined || checkouts.some(({ branch }) => branch === name)) return null;
  const { commonDirectory } = any;
  const moves = askGit(commonDirectory, [
    "log",
    "-g",
    "--no-show-signature",
    "--branches",
    "--format=%gD %gs",
    "-F",
    `--grep-reflog=land ${name}`,
  ]);
  const entries = (moves ?? "").split("\n").map((line) => /^(\S+)@\{0\} land ([^\s:]+)/.exec(line));
  const into = entries.find((entry) => entry?.[2] === name)?.[1];
  if (into === undefined) return null;
  const landed = `${printable(name)} has already landed on ${printable(shortName(into))}`;
  if (!new Branches(commonDirectory).local.has(name)) return { plan: [landed], clear: async () => [landed] };
  const merged = await mergedBranch({ ...any, isMain: false, branch: name }, shortName(into));
  if (merged === null) return null;
  const clear = async (): Promise<string[]> => {
    const locks = [...locksIn(commonDirectory), `${commonDirectory}/refs/heads/${name}.lock`];
    await removeStaleLocks(locks, [commonDirectory, ...checkouts.map(({ root }) => root)]);
    const restacked = deleteBranch(commonDirectory, merged);
    return [`${landed}, and its branch ${restacked ? "is now deleted" : "stays"}`, ...(restacked ?? [])];
  };
  return { plan: [landed, `delete its merged branch ${printable(name)}`], clear };
}
