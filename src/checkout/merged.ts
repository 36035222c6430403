import { mkdtempSync, writeFileSync } from "node:fs";
import type { FilterlessGit } from "./filterless.ts";
import { splitNul, unlessRefused } from "./git.ts";

// Whether a commit has a branch's work, however that got there. The branch's diff as a whole cannot tell: a file that one
// commit adds and a later one deletes is not in it. So every version that a file has had on the branch is considered.

export interface Commit {
  id: string;
  parents: string[];
}

export interface OwnWork {
  tip: string;
  /** The branch's own commits, children before their parents. */
  own: Commit[];
  /** What the own commits build on. Null when the histories have nothing in common. */
  fork: string | null;
}

export interface MergeQuery extends OwnWork {
  target: string;
}

/** `unsure`: the target has changed the same lines in another way. */
export type Presence = "present" | "missing" | "unsure";

interface Version {
  mode: string;
  object: string;
}

type Changes = Map<string, { before: Version; after: Version }>;

/** A path that the branch touched, and that the target has in another version. */
interface Divergence {
  tip: Version;
  target: Version;
  /** Every version that the path has had on the branch. */
  earlier: Version[];
}

interface TouchedPaths {
  paths: string[];
  /** Whether the tip's files equal the fork's. */
  isEmpty: boolean;
  divergences: Divergence[];
}

const PATCH = ["diff-tree", "--stdin", "--always", "-r", "-p", "--full-index"];
/** A squash that is more than this many commits back in the target is not found. */
const MAX_COMMITS_SEARCHED = 1000;
/** The search is limited to the touched paths only if they fit on a command line. */
const MAX_PATHS_NAMED = 50;
/** Each file merge starts git. Beyond this many, the answer is `unsure`. */
const MAX_FILE_MERGES = 300;
/**
 * With up to this many commits, each run of consecutive ones is looked for as a squash. With more, only each single
 * commit and the whole branch are.
 */
const MAX_COMMITS_SPLIT = 12;

/** Answers each query with whether its target has the branch's work. In doubt the answer is false. */
export async function hasWork(filterless: FilterlessGit, queries: MergeQuery[]): Promise<boolean[]> {
  // Where the target has not moved on, only a merge can have brought it the work.
  const candidates = queries.filter(({ target, fork, own }) => fork !== null && (target !== fork || own.some(isMerge)));
  const touchedLists = await touchedPathsOf(filterless, candidates);
  const merged = new Set<MergeQuery>();
  for (const [index, query] of candidates.entries()) {
    const touched = touchedLists[index] as TouchedPaths;
    // If the branch's commits add up to no change, nothing can show that the target has them.
    if (touched.isEmpty && !query.own.some(isMerge)) continue;
    const presence = await presenceIn(filterless, touched.divergences);
    if (presence === "present" || (presence === "unsure" && (await hasCopiesOfCommits(filterless, query, touched))))
      merged.add(query);
  }
  return queries.map((query) => merged.has(query));
}

export async function presenceOf(filterless: FilterlessGit, query: MergeQuery): Promise<Presence> {
  const [touched] = await touchedPathsOf(filterless, [query]);
  return await presenceIn(filterless, (touched as TouchedPaths).divergences);
}

export function isMerge({ parents }: Commit): boolean {
  return parents.length > 1;
}

async function touchedPathsOf(filterless: FilterlessGit, queries: MergeQuery[]): Promise<TouchedPaths[]> {
  const nonMergeIds = ({ own }: OwnWork): string[] => own.filter((commit) => !isMerge(commit)).map(({ id }) => id);
  const changes = await changesOf(
    filterless,
    queries.flatMap((each) => [`${each.tip} ${each.fork}`, `${each.target} ${each.tip}`, ...nonMergeIds(each)]),
  );
  return queries.map((query) => {
    const { tip, fork, target } = query;
    const [whole, differences] = [changes.get(`${tip} ${fork}`), changes.get(`${target} ${tip}`)] as [Changes, Changes];
    const versions = new Map<string, Map<string, Version>>();
    for (const step of [whole, ...nonMergeIds(query).map((id) => changes.get(id) as Changes)]) {
      for (const [path, { before, after }] of step) {
        const known = versions.get(path) ?? new Map();
        versions.set(path, known.set(before.mode + before.object, before).set(after.mode + after.object, after));
      }
    }
    const divergences = [...versions].flatMap(([path, known]) => {
      const difference = differences.get(path);
      return difference ? { tip: difference.before, target: difference.after, earlier: [...known.values()] } : [];
    });
    return { paths: [...versions.keys()], isEmpty: whole.size === 0, divergences };
  });
}

/** Maps each line to its changes. A line is `COMMIT`, which is compared with its parent, or `COMMIT OTHER`. */
async function changesOf(filterless: FilterlessGit, lines: string[]): Promise<Map<string, Changes>> {
  // `diff-tree` remembers the parent that a line gives a commit, so those that need their real one go first.
  const asked = [...new Set(lines)].sort((one, other) => one.length - other.length);
  const input = asked.map((line) => `${line}\n`).join("");
  const args = ["diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--ignore-submodules=none"];
  const fields = asked.length > 0 ? splitNul(await filterless.run(args, { input })) : [];
  const found: Changes[] = [];
  for (let at = 0; at < fields.length; at++) {
    const [oldMode = "", mode = "", oldObject = "", object = ""] = (fields[at] as string).split(" ");
    const change = { before: { mode: oldMode.slice(1), object: oldObject }, after: { mode, object } };
    if (oldMode.startsWith(":")) found.at(-1)?.set(fields[++at] as string, change);
    else found.push(new Map());
  }
  return new Map(asked.map((line, at) => [line, found[at] as Changes]));
}

/** The work is present when going from any earlier version to the tip's would change nothing in the target's. */
async function presenceIn(filterless: FilterlessGit, divergences: Divergence[]): Promise<Presence> {
  const isBehind = ({ tip, target, earlier }: Divergence): boolean =>
    earlier.some(
      ({ mode, object }) =>
        (object === target.object && object !== tip.object) || (mode === target.mode && mode !== tip.mode),
    );
  if (divergences.some(isBehind)) return "missing";
  const merges = divergences.flatMap(({ tip, target, earlier }) =>
    target.object === tip.object
      ? []
      : earlier.filter(({ object }) => object !== tip.object).map((old) => [target, old, tip]),
  );
  const regularFileMerges = merges.filter((versions) => versions.every(({ mode }) => mode.startsWith("100")));
  const tried = regularFileMerges.slice(0, MAX_FILE_MERGES);
  let presence: Presence = tried.length < merges.length ? "unsure" : "present";
  for (const versions of tried) {
    const outcome = await mergeFile(filterless, versions);
    if (outcome === "missing") return outcome;
    if (outcome === "unsure") presence = outcome;
  }
  return presence;
}

/** Tells by a three-way merge whether the target has one change. `versions` is [target's, earlier, tip's]. */
async function mergeFile(filterless: FilterlessGit, versions: Version[]): Promise<Presence> {
  const contents = await Promise.all(
    versions.map(({ object }) => unlessRefused(filterless.run(["cat-file", "blob", object]))),
  );
  // A partial clone may lack them.
  if (contents.includes(null)) return "unsure";
  const folder = mkdtempSync(`${filterless.scratch}/merge-`);
  const files = contents.map((content, at) => {
    writeFileSync(`${folder}/${at}`, content ?? "", "latin1");
    return `${folder}/${at}`;
  });
  const merge = (...flags: string[]) => unlessRefused(filterless.run(["merge-file", "--stdout", ...flags, ...files]));
  const clean = await merge();
  if (clean !== null) return clean === contents[0] ? "present" : "missing";
  // If the target's file changes even when it wins every conflict, it lacks a part of the change.
  const targetFavoured = await merge("--ours");
  return targetFavoured === null || targetFavoured === contents[0] ? "unsure" : "missing";
}

/** Whether the target's history has the own commits in order, each alone or squashed with its neighbours. */
async function hasCopiesOfCommits(
  filterless: FilterlessGit,
  { tip, own, fork, target }: MergeQuery,
  touched: TouchedPaths,
): Promise<boolean> {
  const { paths, isEmpty } = touched;
  // The branch has merged a commit of the target's, and differs from it in nothing.
  if (isEmpty) return true;
  const pathspecs = paths.length <= MAX_PATHS_NAMED && paths.every((path) => /^[ -~]+$/.test(path)) ? paths : [];
  const searchArgs = [
    `--max-count=${MAX_COMMITS_SEARCHED}`,
    "--no-merges",
    "--topo-order",
    "--reverse",
    `${tip}..${target}`,
  ];
  const theirs = await filterless.lines(["--literal-pathspecs", "rev-list", ...searchArgs, "--", ...pathspecs]);
  // A merge may hold changes of its own, which only the whole shows.
  const points = [fork, ...(own.some(isMerge) ? [tip] : own.map(({ id }) => id).reverse())];
  const last = points.length - 1;
  const runs = points.flatMap((_, from) =>
    points.flatMap((_, to) => {
      const isWanted = last <= MAX_COMMITS_SPLIT || to === from + 1 || to - from === last;
      return to > from && isWanted ? { from, to, line: `${points[to]} ${points[from]}` } : [];
    }),
  );
  const runLines = runs.map(({ line }) => line);
  const [copies, patches] = await Promise.all([patchesOf(filterless, theirs), patchesOf(filterless, runLines)]);
  if (commitsNeeded(runs, last, patches, copies) !== null) return true;
  // The lines around a change may have differed when it was merged. So patches are compared without them,
  // and the target's commit that completes such a match must then be shown to have the work.
  const withoutContext = (patch: string): string => patch.replace(/\n .*/g, "");
  const count = commitsNeeded(runs, last, patches.map(withoutContext), copies.map(withoutContext));
  const completing = count === null ? undefined : theirs[count - 1];
  return (
    completing !== undefined && (await presenceOf(filterless, { tip, own, fork, target: completing })) === "present"
  );
}

/**
 * How many of the target's commits, whose patches are `copies`, it takes to reproduce the branch. Null if they do not.
 * A point is a state of the branch, from 0 at the fork to `last` at the tip. Each run leads from one point to a later
 * one, and its patch has the same index in `patches`.
 */
function commitsNeeded(
  runs: { from: number; to: number }[],
  last: number,
  patches: string[],
  copies: string[],
): number | null {
  const needed = new Map([[0, 0]]);
  for (const [at, { from, to }] of runs.entries()) {
    const patch = patches[at];
    const used = needed.get(from);
    if (patch === undefined || used === undefined) continue;
    const isEmptyCommit = patch === "" && to === from + 1;
    const copyAt = copies.indexOf(patch, used);
    if (!isEmptyCommit && copyAt < 0) continue;
    const next = isEmptyCommit ? used : copyAt + 1;
    if (next < (needed.get(to) ?? Number.POSITIVE_INFINITY)) needed.set(to, next);
  }
  // A later copy of an earlier commit may have brought back what the branch has taken out.
  const newest = copies.findLast((copy) => copy !== "" && patches.includes(copy));
  const endsWithLast = runs.some(({ to }, at) => to === last && patches[at] === newest);
  return endsWithLast ? (needed.get(last) ?? null) : null;
}

/**
 * Each commit's patch without line numbers. `git patch-id` would also drop white space, which can be a commit's only
 * change.
 */
async function patchesOf(filterless: FilterlessGit, commits: string[]): Promise<string[]> {
  const text = await unlessRefused(filterless.run(PATCH, { input: commits.map((commit) => `${commit}\n`).join("") }));
  const patches = (text ?? "").split(/(?<=^|\n)[0-9a-f]{40,64}\n/).slice(1);
  // A binary file's change is known only by its line of ids.
  return patches.map((patch) => patch.replace(/\n(index .*(?=\n---)|@@ .*)/g, ""));
}
