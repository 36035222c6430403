import { copyFileSync, lstatSync, statSync, utimesSync } from "node:fs";
import { uniqueName } from "../system/atomic.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import type { Checkout } from "./checkout.ts";
import { assumedUnchanged, filteredPaths, indexedFiles } from "./files.ts";
import { items, listOf, unlessRefused } from "./git.ts";
import type { Reader } from "./reader.ts";
import { filledSubmodules } from "./submodules.ts";

type Place = Pick<Checkout, "root" | "gitDirectory">;

/** Git would start another git in each submodule, under that one's own configuration. */
const ONLY_THIS_REPOSITORY = "--ignore-submodules=dirty";

/** The names, as bytes, of what is changed, staged or new. */
export async function uncommittedIn(reader: Reader, place: Place, signal?: AbortSignal): Promise<string[]> {
  const { names } = await statusOf(reader, place, signal);
  for (const { path, checkout } of filledSubmodules(place.root)) {
    using inner = reader.another(checkout.commonDirectory);
    names.push(...(await uncommittedIn(inner, checkout, signal)).map((name) => `${toBytes(path)}/${name}`));
  }
  return names;
}

/** From a commit to the files as they are, new ones and those in submodules included. As bytes. */
export async function diffSince(
  reader: Reader,
  place: Place,
  base: string,
  flags: string[],
  folder = "",
): Promise<string> {
  const { untouched, untracked, assumed } = await statusOf(reader, place);
  const run = await withOwnIndex(reader, place, assumed);
  if (untouched.length > 0) await run(["update-index", "--assume-unchanged", "-z", "--stdin"], listOf(untouched));
  // Any id will do, since git then reads the file. `git add` would start a git in each submodule.
  const entries = untracked
    .filter((name) => !name.endsWith("/"))
    .map((name) => `100644 ${"1".repeat(base.length)}\t${name}`);
  if (entries.length > 0) await run(["update-index", "-z", "--index-info"], listOf(entries));
  const prefixes = [`--src-prefix=a/${folder}`, `--dst-prefix=b/${folder}`];
  let text = await run(["-c", "core.quotePath=false", "diff", ONLY_THIS_REPOSITORY, ...prefixes, ...flags, base, "--"]);
  for (const { path, checkout } of filledSubmodules(place.root)) {
    using inner = reader.another(checkout.commonDirectory);
    const recorded = (await unlessRefused(reader.lines(["rev-parse", `${base}:${path}`]))) ?? [];
    const known = await inner.lines(["cat-file", "--batch-check=%(objectname)"], [...recorded, "HEAD"]);
    const since = known.find((answer) => !answer.includes(" "));
    if (since) text += await diffSince(inner, checkout, since, flags, `${folder}${path}/`);
  }
  return text;
}

/** Runs git on a copy of the index, in which it no longer assumes these files to be unchanged. */
async function withOwnIndex(
  reader: Reader,
  place: Place,
  assumed: string[],
): Promise<(args: string[], input?: string) => Promise<string>> {
  const [index, copy] = [`${place.gitDirectory}/index`, `${reader.scratch}/index-${uniqueName()}`];
  const written = statSync(index, { throwIfNoEntry: false })?.mtime;
  if (written) copyFileSync(index, copy);
  const run = (args: string[], input?: string): Promise<string> => {
    // Git doubts the files that are as new as its index, and must go on doubting them.
    if (written) utimesSync(copy, written, written);
    const settings = ["-c", "core.splitIndex=false", "-c", "core.ignoreStat=false"];
    return reader.run([...settings, ...args], { input, variables: { GIT_INDEX_FILE: copy } }, place);
  };
  if (assumed.length > 0) await run(["update-index", "--no-assume-unchanged", "-z", "--stdin"], listOf(assumed));
  return run;
}

async function statusOf(
  reader: Reader,
  place: Place,
  signal?: AbortSignal,
): Promise<Record<"names" | "untracked" | "untouched" | "assumed", string[]>> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", ONLY_THIS_REPOSITORY];
  const [usual, flagged] = await Promise.all(
    [args, ["ls-files", "-v", "-z"]].map((each) => reader.run(each, { signal }, place)),
  );
  const assumed = assumedUnchanged(flagged ?? "");
  const lines = items(assumed.length > 0 ? await (await withOwnIndex(reader, place, assumed))(args) : (usual ?? ""));
  const edited = reader.lacksFilters ? lines.filter((line) => line[1] === "M").map((line) => line.slice(3)) : [];
  const untouched = edited.length > 0 ? untouchedBehindFilter(place.root, edited) : new Set<string>();
  const names = lines.filter((line) => line[0] !== " " || !untouched.has(line.slice(3))).map((line) => line.slice(3));
  const untracked = lines.filter((line) => line.startsWith("??")).map((line) => line.slice(3));
  return { names: [...new Set(names)], untracked, untouched: [...untouched], assumed };
}

/** Git reads a file again if it is as new as the index, and without its filter finds it changed. */
function untouchedBehindFilter(root: string, names: string[]): Set<string> {
  const filtered = filteredPaths(root, names as ByteString[]);
  const indexed = filtered.size > 0 ? [...indexedFiles(root)].filter(([name]) => filtered.has(name)) : [];
  const same = indexed.filter(([name, { size, modified }]) => {
    const now = lstatSync(Buffer.from(`${toBytes(root)}/${name}`, "latin1"), { bigint: true, throwIfNoEntry: false });
    return (
      Number(now?.size) % 2 ** 32 === size && now?.mtimeNs === BigInt(modified[0]) * 10n ** 9n + BigInt(modified[1])
    );
  });
  return new Set(same.map(([name]) => name));
}
