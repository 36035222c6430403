import { items, unlessRefused } from "./git.ts";
import type { Reader } from "./reader.ts";

// Each question is put to git once for all branches, since starting git costs more than most answers.

/** How a branch stands to the one that it would land on. */
export interface Distance {
  tip: string;
  /** The newest commit that both have. Null when there is none. */
  base: string | null;
  ahead: number;
  behind: number;
  /** The target has all of its work: its commits, copies of them, or one commit for all. */
  merged: boolean;
}

/** What each changed path has become. */
type Changes = Map<string, string>;

const PATCH = ["diff-tree", "--stdin", "-r", "-p", "--full-index"];
/** An older squash is not searched for. */
const COMMITS_SEARCHED = 1000;
/** Each path that limits the search must be named on a command line. */
const PATHS_NAMED = 50;

/** One for each revision. Null where it or the target has no commit. */
export async function distancesTo(reader: Reader, target: string, revisions: string[]): Promise<(Distance | null)[]> {
  const answers = await reader.lines(["cat-file", "--batch-check=%(objectname)"], [target, ...revisions]);
  const [goal, ...tips] = answers.map((answer) => (answer.includes(" ") ? null : answer));
  if (!goal) return revisions.map(() => null);
  const distances = await countCommits(reader, goal, [...new Set(tips.filter((tip) => tip !== null))]);
  const open = distances.filter(({ ahead, base }) => ahead > 0 && base !== null);
  const changesSince = await changesBetween(
    reader,
    open.flatMap(({ base, tip }) => [`${tip} ${base}`, `${goal} ${base}`]),
  );
  for (const each of open) {
    const [own, theirs] = [changesSince(`${each.tip} ${each.base}`), changesSince(`${goal} ${each.base}`)];
    const paths = [...own.keys()];
    // A branch may have merged the target back after a squash. Otherwise nothing shows that the target has its commits.
    if (paths.length === 0) each.merged = await hasMerges(reader, goal, each.tip);
    else if (paths.every((path) => theirs.get(path) === own.get(path))) each.merged = true;
    else each.merged = paths.every((path) => theirs.has(path)) && (await isCopied(reader, goal, each, paths));
  }
  return tips.map((tip) => distances.find((each) => each.tip === tip) ?? null);
}

/** The tree that merging two commits would give. Null for a conflict, and before git 2.38. */
export async function mergedTree(reader: Reader, ours: string, theirs: string): Promise<string | null> {
  return (await unlessRefused(reader.lines(["merge-tree", "--write-tree", ours, theirs])))?.[0] ?? null;
}

export async function hasMerges(reader: Reader, goal: string, tip: string): Promise<boolean> {
  return (await reader.lines(["rev-list", "--merges", "-1", `${goal}..${tip}`])).length > 0;
}

/** One walk from all tips, down to a commit that all of them have. Each commit gets a bit for each tip that reaches it. */
async function countCommits(reader: Reader, goal: string, tips: string[]): Promise<Distance[]> {
  const all = [goal, ...tips];
  const [floor = null] = (await unlessRefused(reader.lines(["merge-base", "--octopus", ...all]))) ?? [];
  const commits = await reader.lines([
    "rev-list",
    "--parents",
    "--date-order",
    ...all,
    ...(floor ? [`^${floor}`] : []),
  ]);
  const reach = new Map<string, bigint>();
  const add = (commit: string, bits: bigint): void => void reach.set(commit, (reach.get(commit) ?? 0n) | bits);
  for (const [index, tip] of all.entries()) add(tip, 1n << BigInt(index));
  const groups = new Map<bigint, { newest: string; count: number }>();
  for (const line of commits) {
    const [commit = "", ...parents] = line.split(" ");
    const bits = reach.get(commit) ?? 0n;
    for (const parent of parents) add(parent, bits);
    const group = groups.get(bits) ?? { newest: commit, count: 0 };
    groups.set(bits, { ...group, count: group.count + 1 });
  }
  return tips.map((tip, index) => {
    const own = 2n << BigInt(index);
    const reached = (by: bigint) => [...groups].flatMap(([bits, group]) => ((bits & (own | 1n)) === by ? group : []));
    const [ahead = 0, behind = 0] = [own, 1n].map((by) => reached(by).reduce((sum, { count }) => sum + count, 0));
    return { tip, base: reached(own | 1n)[0]?.newest ?? floor, ahead, behind, merged: ahead === 0 };
  });
}

/** Each pair is a commit and then an earlier one. */
async function changesBetween(reader: Reader, pairs: string[]): Promise<(pair: string) => Changes> {
  const asked = [...new Set(pairs)];
  const input = asked.map((pair) => `${pair}\n`).join("");
  const words =
    asked.length > 0 ? items(await reader.run(["diff-tree", "--stdin", "--always", "-r", "-z"], { input })) : [];
  const found: Changes[] = [];
  for (let at = 0; at < words.length; at++) {
    const [oldMode = "", mode, , object] = (words[at] as string).split(" ");
    if (oldMode.startsWith(":")) found.at(-1)?.set(words[++at] as string, `${mode} ${object}`);
    else found.push(new Map());
  }
  return (pair) => found[asked.indexOf(pair)] as Changes;
}

/** For a target that has changed the same files in other ways too. Merging tells until it edits the same lines. */
async function isCopied(reader: Reader, goal: string, { tip, base }: Distance, paths: string[]): Promise<boolean> {
  const [merged, [tree]] = await Promise.all([
    mergedTree(reader, goal, tip),
    reader.lines(["rev-parse", `${goal}^{tree}`]),
  ]);
  if (merged !== null) return merged === tree;
  const named = paths.every((path) => /^[ -~]+$/.test(path)) ? paths.slice(0, PATHS_NAMED) : [];
  const limit = [`--max-count=${COMMITS_SEARCHED}`, "--no-merges", `${tip}..${goal}`, "--", ...named];
  const [theirs, own] = await Promise.all([
    reader.lines(["--literal-pathspecs", "rev-list", ...limit]),
    reader.lines(["rev-list", "--parents", `${goal}..${tip}`]),
  ]);
  const [copies, whole, each] = await Promise.all([
    patchesOf(reader, theirs),
    patchesOf(reader, [`${tip} ${base}`]),
    // A merge may hold changes of its own, which no patch shows.
    own.some((line) => line.split(" ").length > 2) ? [] : patchesOf(reader, own),
  ]);
  return [whole, each].some((patches) => patches.length > 0 && patches.every((patch) => copies.includes(patch)));
}

/** Without line numbers. `git patch-id` would also leave out white space, which can be all that a commit changes. */
async function patchesOf(reader: Reader, commits: string[]): Promise<string[]> {
  const text = await unlessRefused(reader.run(PATCH, { input: commits.map((commit) => `${commit}\n`).join("") }));
  const patches = (text ?? "").split(/(?:^|\n)[0-9a-f]{40,64}\n/).slice(1);
  // A binary file's change is known only by its line of ids.
  return patches.map((patch) => patch.replace(/\n(index .*(?=\n---)|@@ .*)/g, "").replace(/\n$/, ""));
}
