import { type ByteString, toBytes } from "../system/text.ts";
import type { Checkout } from "./checkout.ts";
import type { FilterlessGit } from "./filterless.ts";
import { joinNul, unlessRefused } from "./git.ts";
import {
  assumedUnchanged,
  type DirtyFile,
  dirtyFiles,
  unchangedBehindFilter,
  withIndexCopy,
  withoutFilters,
} from "./status.ts";
import { filledSubmodules } from "./submodules.ts";

// What is uncommitted in a checkout and its submodules. Each submodule is read separately, since git's own recursion
// would run that submodule's filters.

type Place = Pick<Checkout, "root" | "gitDirectory">;

/** The names, as bytes, of what is changed, staged or new. */
export async function uncommittedIn(filterless: FilterlessGit, place: Place, signal?: AbortSignal): Promise<string[]> {
  const { files, unchanged } = await statusOf(filterless, place, signal);
  const changed = files.filter(({ path, states }) => states.includes("staged") || !unchanged.has(path));
  const names: string[] = [...new Set(changed.map(({ path }) => path))];
  for (const { path, checkout } of filledSubmodules(place.root)) {
    using inner = filterless.forSubmodule(checkout.commonDirectory);
    names.push(...(await uncommittedIn(inner, checkout, signal)).map((name) => `${toBytes(path)}/${name}`));
  }
  return names;
}

/** The diff, as bytes, from a commit to the files as they are, new ones included. `prefix` is a submodule's folder. */
export async function diffSince(
  filterless: FilterlessGit,
  place: Place,
  base: string,
  flags: string[],
  prefix = "",
): Promise<string> {
  const git = withoutFilters(filterless, place);
  const [{ files, unchanged }, assumed] = await Promise.all([statusOf(filterless, place), assumedUnchanged(git)]);
  // Any id will do, since git then reads the file. `git add` would start a git in each submodule.
  const newEntries = files
    .filter(({ path, states }) => states.includes("untracked") && !path.endsWith("/"))
    .map(({ path }) => `100644 ${filterless.placeholderId}\t${path}`);
  let text = await withIndexCopy(git, assumed, async (run) => {
    if (unchanged.size > 0) await run(["update-index", "--assume-unchanged", "-z", "--stdin"], joinNul([...unchanged]));
    if (newEntries.length > 0) await run(["update-index", "-z", "--index-info"], joinNul(newEntries));
    const format = ["--ignore-submodules=dirty", `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`];
    return await run(["-c", "core.quotePath=false", "diff", ...format, ...flags, base, "--"]);
  });
  for (const { path, checkout } of filledSubmodules(place.root)) {
    using inner = filterless.forSubmodule(checkout.commonDirectory);
    const recorded = (await unlessRefused(filterless.lines(["rev-parse", `${base}:${path}`]))) ?? [];
    const answers = await inner.lines(["cat-file", "--batch-check=%(objectname)"], [...recorded, "HEAD"]);
    const innerBase = answers.find((answer) => !answer.includes(" "));
    if (innerBase) text += await diffSince(inner, checkout, innerBase, flags, `${prefix}${path}/`);
  }
  return text;
}

/** The status without filters. `unchanged` has the files in it that only look changed for lack of a filter. */
async function statusOf(
  filterless: FilterlessGit,
  place: Place,
  signal?: AbortSignal,
): Promise<{ files: DirtyFile[]; unchanged: Set<ByteString> }> {
  const files = await dirtyFiles(withoutFilters(filterless, place), { ignoreSubmodules: "dirty", signal });
  const edited = files.filter(({ states, inIndex }) => states.includes("unstaged") && inIndex !== undefined);
  const maybeUnchanged = filterless.lacksFilters ? edited.map(({ path }) => path) : [];
  return { files, unchanged: unchangedBehindFilter(place.root, maybeUnchanged) };
}
