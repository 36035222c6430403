import { constants, copyFileSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { trustedCheckoutAt } from "../../checkout/checkout.ts";
import { askGit, splitNul } from "../../checkout/git.ts";
import { dirtyFiles, withoutFilters } from "../../checkout/status.ts";
import { parseObject } from "../../system/json.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { toBytes, toText } from "../../system/text.ts";
import {
  abridgedNames,
  contentOf,
  folderOf,
  foldersAbove,
  foldersOf,
  isPlainFolder,
  lstatIn,
  pathIn,
} from "../names.ts";
import { copyableTo } from "../prepare/ignored.ts";
import { ensureWorkFolder } from "../prepare/plan.ts";
import { openFilterlessGit } from "../scratch-git.ts";
import { copyTrees } from "./copy-tree.ts";
import { IN_DEPENDENCIES } from "./installs.ts";
import { mayHoldSourcePath, repoint } from "./repoint.ts";

// An install loads the project's own packages from the project's folders, so it needs their ignored build output too.

/** The fields of `package.json` that name the files which others load. */
const ENTRY_FIELDS = ["main", "module", "browser", "types", "typings", "bin", "exports", "files"];
/** Others may load from here by path, as in `lib/dist/index.js`, although the manifest does not name it. */
const USUAL_OUTPUT = "dist";
/** What an editable install of a Python package writes among its sources. */
const COMPILED_MODULE = /\.(so|pyd)$/;
const VERSION_MODULE = /(^|\/)_version\.py$/;
/** A package's own documents and tests. */
const NOT_BUILD_INPUT = /^[^/]+\.md$|^(tests?|__tests__)\//;
const COMPILED_SOURCE = /\.(c|cc|cpp|h|hpp|pyx|pxd|rs|f90)$/;

export interface PackageCopy {
  source: string;
  root: string;
  tracked: string[];
}

interface Build {
  /** Its ignored files and folders. A folder ends in a slash. */
  outputs: string[];
  /** Whether a tracked file may go into it. */
  isInput(name: string): boolean;
}

/** The project's folders that these links in an install lead to. Each ends in a slash. */
export function linkedPackages(source: string, links: string[]): string[] {
  const top = toBytes(source);
  return links.flatMap((link) => {
    const target = resolve(dirname(`${top}/${link}`), readlinkSync(pathIn(source, link), "latin1"));
    if (target === top || !isWithin(target, top)) return [];
    const folder = `${pathBelow(target, top)}/`;
    return !IN_DEPENDENCIES.test(folder) && lstatIn(source, `${folder}package.json`) ? folder : [];
  });
}

/** Copies the build output of the packages in these folders. Returns the messages to show. */
export function copyBuildOutput(packages: PackageCopy, folders: string[]): Promise<string[]> {
  const builds = [...new Set(folders)].map((folder) => ({
    outputs: outputsOf(packages, folder),
    isInput: (name: string) => name.startsWith(folder) && !NOT_BUILD_INPUT.test(name.slice(folder.length)),
  }));
  return copyBuilds(packages, builds);
}

/** As `copyBuildOutput`, for the compiled modules and version files of a Python project. */
export function copyPythonOutput(packages: PackageCopy, project: string): Promise<string[]> {
  const { source, tracked } = packages;
  const folders = new Set(tracked.filter((name) => name.startsWith(project) && name.endsWith(".py")).map(folderOf));
  const names = [...folders]
    .filter((folder) => isPlainFolder(source, folder))
    .flatMap((folder) => readdirSync(pathIn(source, folder), "latin1").map((name) => folder + name));
  return copyBuilds(packages, [
    { outputs: names.filter((name) => COMPILED_MODULE.test(name)), isInput: (name) => COMPILED_SOURCE.test(name) },
    { outputs: names.filter((name) => VERSION_MODULE.test(name)), isInput: () => false },
  ]);
}

/**
 * Copies each build whose inputs are the same in both checkouts, and warns of the others. A build that is older than an
 * input is still copied, with a warning, since a file's time can change when its content does not.
 */
async function copyBuilds(packages: PackageCopy, builds: Build[]): Promise<string[]> {
  const { source, root, tracked } = packages;
  const outputsIn = (some: Build[]): Set<string> => new Set(some.flatMap(({ outputs }) => outputs));
  const wanted = new Set(copyableTo(root, source, [...outputsIn(builds)]));
  if (wanted.size === 0) return [];
  const differing = (await differingFiles(packages)) ?? tracked;
  const leftOut = wanted.intersection(outputsIn(builds.filter(({ isInput }) => differing.some(isInput))));
  const copied = wanted.difference(leftOut);
  await copyOutputs(packages, [...copied]);
  const outdated = copied.intersection(outputsIn(builds.filter((build) => isOlderThanInputs(packages, build))));
  return [
    ...describeOutputs("not copied, because it was built from other sources than this branch has", leftOut),
    ...describeOutputs("copied, but older than its sources", outdated),
  ];
}

function isOlderThanInputs({ source, tracked }: PackageCopy, { outputs, isInput }: Build): boolean {
  const modifiedAt = (name: string): number => lstatIn(source, name)?.mtimeMs ?? 0;
  const files = outputs.flatMap((output) =>
    output.endsWith("/") ? packageFiles(source, output).map((name) => output + name) : output,
  );
  const builtAt = files.reduce((newest, name) => Math.max(newest, modifiedAt(name)), 0);
  return files.length > 0 && tracked.some((name) => isInput(name) && modifiedAt(name) > builtAt);
}

function describeOutputs(problem: string, outputs: Set<string>): string[] {
  const names = [...outputs].map((name) => name.replace(/\/$/, ""));
  return names.length > 0 ? [`${problem}: ${abridgedNames(names)}. Run the build`] : [];
}

/** Returns, for each file that the manifest names, the outermost folder or file on its path that git does not track. */
function outputsOf({ source, tracked }: PackageCopy, folder: string): string[] {
  const manifest = parseObject(toText(contentOf(source, `${folder}package.json`) ?? "")) ?? {};
  const pathsIn = (value: unknown): string[] => {
    if (typeof value === "string") return [value];
    return typeof value === "object" && value ? Object.values(value).flatMap(pathsIn) : [];
  };
  const own = tracked.filter((name) => name.startsWith(folder));
  const known = new Set([...own, ...foldersOf(own)]);
  const found = pathsIn([...ENTRY_FIELDS.map((field) => manifest[field]), USUAL_OUTPUT]).flatMap((path) => {
    const name = resolve("/", folder, toBytes(path)).slice(1);
    const outermost = [`${name}/`, name, ...foldersAbove(name)].findLast(
      (each) => each.startsWith(folder) && !known.has(each) && lstatIn(source, each),
    );
    if (outermost === undefined || IN_DEPENDENCIES.test(outermost)) return [];
    const plain = outermost.replace(/\/$/, "");
    const entry = lstatIn(source, plain);
    if (entry?.isDirectory()) return `${plain}/`;
    return entry?.isFile() ? plain : [];
  });
  return [...new Set(found)].filter((name) => isPlainFolder(source, folderOf(name)));
}

/** The tracked files that `source` has in another version than the worktree's commit. Null when git cannot tell. */
async function differingFiles({ source, root }: PackageCopy): Promise<string[] | null> {
  const [sourceHead = "", worktreeHead = ""] = [source, root].map(
    (checkout) => askGit(checkout, ["rev-parse", "HEAD"]) ?? "",
  );
  const committed = askGit(root, ["diff-tree", "-r", "-z", "--name-only", sourceHead, worktreeHead], {
    encoding: "latin1",
  });
  const checkout = trustedCheckoutAt(source);
  if (committed === null || checkout === null) return null;
  using filterless = openFilterlessGit(checkout.commonDirectory);
  const dirty = await dirtyFiles(withoutFilters(filterless, checkout), { ignoreSubmodules: "all" });
  const edited = dirty.filter(({ states }) => !states.includes("untracked"));
  return [...splitNul(committed), ...edited.map(({ path }) => path)];
}

/** Copies each output whole or not at all. */
async function copyOutputs({ source, root }: PackageCopy, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const staging = `${ensureWorkFolder(root)}/output`;
  for (const path of [staging, `${staging}.log`]) rmSync(path, { recursive: true, force: true });
  const mayNeedRepointing: string[] = [];
  const visit = (name: string, isLink: boolean): void => {
    if (mayHoldSourcePath(name, isLink)) mayNeedRepointing.push(name);
  };
  const folders = names.filter((name) => name.endsWith("/"));
  await copyTrees({ source, staging, folders, deadline: Number.POSITIVE_INFINITY, visit });
  repoint(source, staging, root, mayNeedRepointing);
  for (const name of names) {
    mkdirSync(pathIn(staging, folderOf(name)), { recursive: true });
    if (!name.endsWith("/")) copyFileSync(pathIn(source, name), pathIn(staging, name), constants.COPYFILE_FICLONE);
    renameSync(pathIn(staging, name), pathIn(root, name));
  }
}

/** The files below the folder `top`, relative to it, without those of its own dependencies. */
export function packageFiles(root: string, top: string, folder = ""): string[] {
  return readdirSync(pathIn(root, top + folder), { encoding: "latin1", withFileTypes: true }).flatMap((entry) => {
    if (entry.isDirectory())
      return entry.name === "node_modules" ? [] : packageFiles(root, top, `${folder}${entry.name}/`);
    return entry.isFile() ? folder + entry.name : [];
  });
}
