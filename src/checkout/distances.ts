import { FilterlessGit } from "./filterless.ts";
import { runGit, unlessRefused } from "./git.ts";
import { type Commit, hasWork, type OwnWork } from "./merged.ts";

// How far branches are ahead of and behind their targets, and whether they are merged.
// Each question is put to git once for all branches, since starting git costs more than most answers.

/** What a branch is compared with. Each field holds revisions, and one that git does not know is left out. */
export interface Comparison {
  tip: string;
  /** Where the work should end up, such as a base and its upstream. */
  targets: string[];
  /** The commits that these reach do not count as the branch's own, just as the targets' do not. */
  excluded?: string[];
  /** The branch's own upstream. */
  pushed?: string | null;
}

export interface Distance extends OwnWork {
  /** The newest commits of the branch that are not its own. */
  forks: string[];
  /** The forks that no target has. */
  unmergedForks: string[];
  behind: number;
  unpushed: number | null;
  /** The first target that has the work of each own commit. With no own commits, the first that has the tip. */
  mergedInto: string | null;
}

/** Where new objects go: a `FilterlessGit` throws them away, and in a checkout, given by its root, they stay. */
type Writer = FilterlessGit | string;

/** Commits that are reached by the same tips. `bits` has one bit for each of those tips. */
interface Group {
  bits: bigint;
  commits: (Commit & { order: number })[];
}

const COMMIT_TREE = ["commit-tree", "--no-gpg-sign", "-m", "for a comparison"];
const PLACEHOLDER_IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "cdsh"],
    [`GIT_${role}_EMAIL`, "cdsh@localhost"],
  ]),
);

/** Returns a distance for each comparison, or null where the tip, or every target, has no commit. */
export async function distancesOf(filterless: FilterlessGit, comparisons: Comparison[]): Promise<(Distance | null)[]> {
  const revisions = comparisons.flatMap(({ tip, targets, excluded = [], pushed }) =>
    [tip, targets, excluded, pushed ?? []].flat(),
  );
  const commits = await resolveRevisions(filterless, [...new Set(revisions)]);
  const graph = await walkHistory(filterless, [...new Set(commits.values())]);
  const bitsOf = (names: string[]): bigint =>
    names.reduce((bits, name) => bits | (graph.bits.get(commits.get(name) ?? "") ?? 0n), 0n);
  const groupsBetween = (inside: bigint, outside: bigint): Group[] =>
    graph.groups.filter(({ bits }) => bits & inside && !(bits & outside));
  const count = (groups: Group[]): number => groups.reduce((sum, group) => sum + group.commits.length, 0);
  // A commit that the walk did not visit is in the history that all tips share.
  const reaches = (bits: bigint, commit: string): boolean => ((graph.reach.get(commit) ?? bits) & bits) !== 0n;

  const distances: (Distance | null)[] = [];
  for (const { tip: name, targets, excluded = [], pushed } of comparisons) {
    const tip = commits.get(name);
    const tipBit = bitsOf([name]);
    const targetBits = bitsOf(targets);
    const upstreamBit = bitsOf([pushed ?? ""]);
    if (tip === undefined || targetBits === 0n) {
      distances.push(null);
      continue;
    }
    const own = groupsBetween(tipBit, targetBits | bitsOf(excluded))
      .flatMap((group) => group.commits)
      .sort((one, other) => one.order - other.order);
    const forks = await forksOf(filterless, tip, own);
    distances.push({
      tip,
      own,
      forks,
      fork: await joinedCommit(filterless, forks),
      unmergedForks: forks.filter((fork) => !reaches(targetBits, fork)),
      behind: count(groupsBetween(targetBits, tipBit)),
      unpushed: upstreamBit === 0n ? null : count(groupsBetween(tipBit, upstreamBit)),
      mergedInto: targets.find((target) => reaches(bitsOf([target]), tip)) ?? null,
    });
  }

  // A branch with commits of its own may still have been merged, by a rebase or a squash.
  const undecided = distances.flatMap((distance, index) => {
    if (!distance?.own.length) return [];
    return (comparisons[index] as Comparison).targets.flatMap((target) => {
      const targetCommit = commits.get(target);
      return targetCommit === undefined ? [] : { distance, target, targetCommit };
    });
  });
  const answers = await hasWork(
    filterless,
    undecided.map(({ distance, targetCommit }) => ({ ...distance, target: targetCommit })),
  );
  for (const [index, { distance, target }] of undecided.entries()) if (answers[index]) distance.mergedInto ??= target;
  return distances;
}

/** Merges the commits into one, to compare with. A commit that conflicts with the earlier ones is left out. */
export async function joinedCommit(writer: Writer, [first, ...others]: string[]): Promise<string | null> {
  if (first === undefined) return null;
  let joined = first;
  for (const other of others) {
    const tree = await unlessRefused(writeObject(writer, ["merge-tree", "--write-tree", joined, other]));
    if (tree !== null) joined = await writeObject(writer, [...COMMIT_TREE, "-p", joined, "-p", other, tree]);
  }
  return joined;
}

/** The tree, conflict markers and all, that applying the changes from `base` to `theirs` on `ours` would give. */
export async function mergedTree(writer: Writer, base: string, ours: string, theirs: string): Promise<string | null> {
  // Before git 2.40, `merge-tree` cannot be given a base.
  const onBase = await writeObject(writer, [...COMMIT_TREE, "-p", base, `${ours}^{tree}`]);
  return (await unlessRefused(writeObject(writer, ["merge-tree", "--write-tree", onBase, theirs], [0, 1]))) || null;
}

/** Runs a git command that makes an object, and returns the object's id. */
async function writeObject(writer: Writer, args: string[], successes?: number[]): Promise<string> {
  const options = { variables: PLACEHOLDER_IDENTITY, successes };
  const output =
    writer instanceof FilterlessGit ? writer.run(args, options) : runGit(writer, args, { ...options, asUser: true });
  return (await output).split("\n")[0] as string;
}

async function resolveRevisions(filterless: FilterlessGit, revisions: string[]): Promise<Map<string, string>> {
  const answers = await filterless.lines(["cat-file", "--batch-check=%(objectname)"], revisions);
  // Git answers `NAME missing` for a revision that it does not know.
  return new Map(revisions.flatMap((name, at) => (answers[at]?.includes(" ") ? [] : [[name, answers[at] as string]])));
}

/**
 * Walks once from all tips, down to a commit that all of them have. Each commit gets a bit for each tip that reaches
 * it.
 */
async function walkHistory(filterless: FilterlessGit, tips: string[]) {
  const bits = new Map(tips.map((tip, index) => [tip, 1n << BigInt(index)]));
  let lines: string[] = [];
  if (tips.length > 1) {
    const [commonAncestor] = (await unlessRefused(filterless.lines(["merge-base", "--octopus", ...tips]))) ?? [];
    const revisions = commonAncestor ? [...tips, `^${commonAncestor}`] : tips;
    lines = await filterless.lines(["rev-list", "--parents", "--date-order", "--stdin"], revisions);
  }
  const pending = new Map(bits);
  const reach = new Map<string, bigint>();
  const groups = new Map<bigint, Group>();
  for (const [order, line] of lines.entries()) {
    const [id = "", ...parents] = line.split(" ");
    const reached = pending.get(id) ?? 0n;
    reach.set(id, reached);
    for (const parent of parents) pending.set(parent, (pending.get(parent) ?? 0n) | reached);
    if (!groups.has(reached)) groups.set(reached, { bits: reached, commits: [] });
    groups.get(reached)?.commits.push({ id, parents, order });
  }
  return { bits, reach, groups: [...groups.values()] };
}

/** The newest commits of a branch that are not among `own`. */
export async function forksOf(filterless: FilterlessGit, tip: string, own: Commit[]): Promise<string[]> {
  const ids = new Set(own.map(({ id }) => id));
  const edge = [...new Set([tip, ...own.flatMap(({ parents }) => parents)])].filter((id) => !ids.has(id));
  return edge.length > 1 ? await filterless.lines(["merge-base", "--independent", ...edge]) : edge;
}
