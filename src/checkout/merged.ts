import { mkdtempSync, writeFileSync } from "node:fs";
import { items, unlessRefused } from "./git.ts";
import type { Reader } from "./reader.ts";

// Whether a commit has a branch's work, however that got there. The branch's diff as a whole cannot tell: a file that one
// commit adds and a later one deletes is not in it. So every version that a file has had on the branch is considered.

export interface Commit {
  id: string;
  parents: string[];
}

export interface Work {
  tip: string;
  /** Children before their parents. */
  own: Commit[];
  /** What the own commits build on. Null when the histories have nothing in common. */
  fork: string | null;
}

export interface Question extends Work {
  goal: string;
}

/** `unsure`: the goal has changed the same lines in another way. */
export type Presence = "present" | "missing" | "unsure";

interface Version {
  mode: string;
  object: string;
}

type Changes = Map<string, { before: Version; after: Version }>;

/** A path that the branch touched, and that the goal has in another version. */
interface Divergence {
  tip: Version;
  goal: Version;
  earlier: Version[];
}

interface Footprint {
  paths: string[];
  isEmpty: boolean;
  divergences: Divergence[];
}

const PATCH = ["diff-tree", "--stdin", "--always", "-r", "-p", "--full-index"];
/** An older squash is not searched for. */
const COMMITS_SEARCHED = 1000;
/** Each path that limits the search must be named on a command line. */
const PATHS_NAMED = 50;
/** Each starts git. Beyond this many, the answer is `unsure`. */
const MOST_FILE_MERGES = 300;
/** For up to this many commits, every run of them is looked for. For more, only each one and the whole. */
const MOST_COMMITS_SPLIT = 12;

/** One for each question. In doubt it is false. */
export async function hasWork(reader: Reader, questions: Question[]): Promise<boolean[]> {
  // Where the goal has not moved on, only a merge can have brought it the work.
  const open = questions.filter(({ goal, fork, own }) => fork !== null && (goal !== fork || own.some(isMerge)));
  const footprints = await footprintsOf(reader, open);
  const merged = new Set<Question>();
  for (const [index, question] of open.entries()) {
    const footprint = footprints[index] as Footprint;
    // Nothing shows that the goal has commits which come to no change.
    if (footprint.isEmpty && !question.own.some(isMerge)) continue;
    const presence = await presenceIn(reader, footprint.divergences);
    if (presence === "present" || (presence === "unsure" && (await isCopied(reader, question, footprint))))
      merged.add(question);
  }
  return questions.map((question) => merged.has(question));
}

export async function presenceOf(reader: Reader, question: Question): Promise<Presence> {
  const [footprint] = await footprintsOf(reader, [question]);
  return await presenceIn(reader, (footprint as Footprint).divergences);
}

export function isMerge({ parents }: Commit): boolean {
  return parents.length > 1;
}

async function footprintsOf(reader: Reader, questions: Question[]): Promise<Footprint[]> {
  const stepsOf = ({ own }: Work): string[] => own.filter((commit) => !isMerge(commit)).map(({ id }) => id);
  const changes = await changesOf(
    reader,
    questions.flatMap((each) => [`${each.tip} ${each.fork}`, `${each.goal} ${each.tip}`, ...stepsOf(each)]),
  );
  return questions.map((question) => {
    const { tip, fork, goal } = question;
    const [whole, differences] = [changes.get(`${tip} ${fork}`), changes.get(`${goal} ${tip}`)] as [Changes, Changes];
    const versions = new Map<string, Map<string, Version>>();
    for (const step of [whole, ...stepsOf(question).map((id) => changes.get(id) as Changes)]) {
      for (const [path, { before, after }] of step) {
        const known = versions.get(path) ?? new Map();
        versions.set(path, known.set(before.mode + before.object, before).set(after.mode + after.object, after));
      }
    }
    const divergences = [...versions].flatMap(([path, known]) => {
      const difference = differences.get(path);
      return difference ? { tip: difference.before, goal: difference.after, earlier: [...known.values()] } : [];
    });
    return { paths: [...versions.keys()], isEmpty: whole.size === 0, divergences };
  });
}

/** Each line is a commit, alone or with an earlier one to compare it with. */
async function changesOf(reader: Reader, lines: string[]): Promise<Map<string, Changes>> {
  // `diff-tree` remembers the parent that a line gives a commit, so those that need their real one go first.
  const asked = [...new Set(lines)].sort((one, other) => one.length - other.length);
  const input = asked.map((line) => `${line}\n`).join("");
  const args = ["diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--ignore-submodules=none"];
  const words = asked.length > 0 ? items(await reader.run(args, { input })) : [];
  const found: Changes[] = [];
  for (let at = 0; at < words.length; at++) {
    const [oldMode = "", mode = "", oldObject = "", object = ""] = (words[at] as string).split(" ");
    const change = { before: { mode: oldMode.slice(1), object: oldObject }, after: { mode, object } };
    if (oldMode.startsWith(":")) found.at(-1)?.set(words[++at] as string, change);
    else found.push(new Map());
  }
  return new Map(asked.map((line, at) => [line, found[at] as Changes]));
}

/** The work is present when going from any earlier version to the tip's would change nothing in the goal's. */
async function presenceIn(reader: Reader, divergences: Divergence[]): Promise<Presence> {
  const isBehind = ({ tip, goal, earlier }: Divergence): boolean =>
    earlier.some(
      ({ mode, object }) =>
        (object === goal.object && object !== tip.object) || (mode === goal.mode && mode !== tip.mode),
    );
  if (divergences.some(isBehind)) return "missing";
  const merges = divergences.flatMap(({ tip, goal, earlier }) =>
    goal.object === tip.object
      ? []
      : earlier.filter(({ object }) => object !== tip.object).map((old) => [goal, old, tip]),
  );
  const ofFiles = merges.filter((versions) => versions.every(({ mode }) => mode.startsWith("100")));
  const tried = ofFiles.slice(0, MOST_FILE_MERGES);
  let presence: Presence = tried.length < merges.length ? "unsure" : "present";
  for (const versions of tried) {
    const outcome = await mergeFile(reader, versions);
    if (outcome === "missing") return outcome;
    if (outcome === "unsure") presence = outcome;
  }
  return presence;
}

/** The versions are the goal's, the earlier one and the tip's. */
async function mergeFile(reader: Reader, versions: Version[]): Promise<Presence> {
  const contents = await Promise.all(
    versions.map(({ object }) => unlessRefused(reader.run(["cat-file", "blob", object]))),
  );
  // A partial clone may lack them.
  if (contents.includes(null)) return "unsure";
  const folder = mkdtempSync(`${reader.scratch}/merge-`);
  const files = contents.map((content, at) => {
    writeFileSync(`${folder}/${at}`, content ?? "", "latin1");
    return `${folder}/${at}`;
  });
  const merge = (...flags: string[]) => unlessRefused(reader.run(["merge-file", "--stdout", ...flags, ...files]));
  const clean = await merge();
  if (clean !== null) return clean === contents[0] ? "present" : "missing";
  return ((await merge("--ours")) ?? contents[0]) === contents[0] ? "unsure" : "missing";
}

/** Whether the goal's history has the own commits in order, each alone or squashed with its neighbours. */
async function isCopied(reader: Reader, { tip, own, fork, goal }: Question, footprint: Footprint): Promise<boolean> {
  const { paths, isEmpty } = footprint;
  // The branch has merged a commit of the goal's, and differs from it in nothing.
  if (isEmpty) return true;
  const named = paths.length <= PATHS_NAMED && paths.every((path) => /^[ -~]+$/.test(path)) ? paths : [];
  const limit = [`--max-count=${COMMITS_SEARCHED}`, "--no-merges", "--topo-order", "--reverse", `${tip}..${goal}`];
  const theirs = await reader.lines(["--literal-pathspecs", "rev-list", ...limit, "--", ...named]);
  // A merge may hold changes of its own, which only the whole shows.
  const points = [fork, ...(own.some(isMerge) ? [tip] : own.map(({ id }) => id).reverse())];
  const last = points.length - 1;
  const runs = points.flatMap((_, from) =>
    points.flatMap((_, to) => {
      const isWanted = last <= MOST_COMMITS_SPLIT || to === from + 1 || to - from === last;
      return to > from && isWanted ? { from, to, line: `${points[to]} ${points[from]}` } : [];
    }),
  );
  const [copies, patches] = await Promise.all([
    patchesOf(reader, theirs),
    patchesOf(
      reader,
      runs.map(({ line }) => line),
    ),
  ]);
  // For each point, how many of the goal's commits it takes to get there.
  const needed = new Map([[0, 0]]);
  for (const [at, { from, to }] of runs.entries()) {
    const [patch, used] = [patches[at], needed.get(from)];
    if (patch === undefined || used === undefined) continue;
    const next = patch === "" && to === from + 1 ? used : copies.indexOf(patch, used) + 1 || Number.POSITIVE_INFINITY;
    if (next < (needed.get(to) ?? Number.POSITIVE_INFINITY)) needed.set(to, next);
  }
  // A later copy of an earlier commit may have brought back what the branch has taken out.
  const newest = copies.findLast((copy) => copy !== "" && patches.includes(copy));
  return needed.has(last) && runs.some(({ to }, at) => to === last && patches[at] === newest);
}

/** Without line numbers. `git patch-id` would also leave out white space, which can be all that a commit changes. */
async function patchesOf(reader: Reader, commits: string[]): Promise<string[]> {
  const text = await unlessRefused(reader.run(PATCH, { input: commits.map((commit) => `${commit}\n`).join("") }));
  const patches = (text ?? "").split(/(?<=^|\n)[0-9a-f]{40,64}\n/).slice(1);
  // A binary file's change is known only by its line of ids.
  return patches.map((patch) => patch.replace(/\n(index .*(?=\n---)|@@ .*)/g, ""));
}
