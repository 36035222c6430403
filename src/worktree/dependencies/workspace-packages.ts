import { constants, copyFileSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { trustedCheckoutAt } from "../../checkout/checkout.ts";
import { askGit, splitNul } from "../../checkout/git.ts";
import { dirtyFiles, withoutFilters } from "../../checkout/status.ts";
import { isObject, parseObject } from "../../system/json.ts";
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
import { copyableTo, freeNamesIn } from "../prepare/ignored.ts";
import { ensureWorkFolder } from "../prepare/plan.ts";
import { openFilterlessGit } from "../scratch-git.ts";
import { copyTrees, linkOrCopy } from "./copy-tree.ts";
import { IN_DEPENDENCIES } from "./installs.ts";
import { mayHoldSourcePath, repoint } from "./repoint.ts";

// An install loads the project's own packages from the project's folders, so it needs their ignored build output too.

/** The fields of `package.json` that name the files which others load. */
const ENTRY_FIELDS = ["main", "module", "browser", "types", "typings", "bin", "exports"];
/** What an editable install of a Python package writes among its sources. */
const PYTHON_OUTPUT = /^(.+\.(so|pyd)|_version\.py)$/;
/** A package's own documents and tests. */
const NOT_BUILD_INPUT = /^[^/]+\.md$|^(tests?|__tests__)\//;
const COMPILED_SOURCES = /\.(c|cc|cpp|h|hpp|pyx|pxd|rs|f90)$/;

export interface PackageCopy {
  source: string;
  root: string;
  tracked: string[];
}

/** The project's folders that these links in an install lead to. Each ends in a slash. */
export function linkedPackages(source: string, links: string[]): string[] {
  const top = toBytes(source);
  return links.flatMap((link) => {
    const target = resolve(dirname(`${top}/${link}`), readlinkSync(pathIn(source, link), "latin1"));
    const folder = target !== top && isWithin(target, top) ? `${pathBelow(target, top)}/` : "";
    return folder !== "" && !IN_DEPENDENCIES.test(folder) && lstatIn(source, `${folder}package.json`) ? folder : [];
  });
}

/** pnpm's injected packages: each one's folder, with the folders in the install that hold hard links to its files. */
export function injectedPackages(source: string, install: string): Map<string, string[]> {
  const record = contentOf(source, `${install}.modules.yaml`);
  const parsed = record?.includes("injectedDeps") ? Bun.YAML.parse(toText(record)) : null;
  const top = toBytes(source);
  const nameOf = (path: unknown): string[] => {
    const whole = resolve(top, folderOf(install), toBytes(String(path)));
    return isWithin(whole, top) ? [whole === top ? "" : `${pathBelow(whole, top)}/`] : [];
  };
  const listed = isObject(parsed) && isObject(parsed.injectedDeps) ? Object.entries(parsed.injectedDeps) : [];
  return new Map(
    listed.flatMap(([folder, copies]) =>
      nameOf(folder).map((name) => [
        name,
        [copies]
          .flat()
          .flatMap(nameOf)
          .filter((copy) => IN_DEPENDENCIES.test(copy)),
      ]),
    ),
  );
}

/** Makes each injected package in `staging` hold the worktree's own files, linked as pnpm links them. */
export function injectAgain(
  { source, root, tracked }: PackageCopy,
  staging: string,
  injected: Map<string, string[]>,
): void {
  for (const [folder, copies] of injected) {
    const own = tracked.filter((name) => name.startsWith(folder)).map((name) => name.slice(folder.length));
    for (const copy of copies.filter((each) => isPlainFolder(staging, each))) {
      const present = filesIn(staging, copy);
      const folders = new Set(foldersOf(present));
      // Only pnpm knows which files it packs. A file that the branch has added goes where its neighbours went.
      const added = own.filter(
        (name) =>
          !lstatIn(source, folder + name) &&
          foldersAbove(name).some((up) => folders.has(up) && (up !== "" || !name.includes("/"))),
      );
      for (const name of new Set([...present, ...added])) {
        const from = pathIn(root, folder + name);
        const to = pathIn(staging, copy + name);
        if (!lstatIn(staging, copy + name) && freeNamesIn(staging, [copy + name]).length === 0) continue;
        rmSync(to, { force: true });
        if (!lstatIn(root, folder + name)?.isFile() || !isPlainFolder(root, folderOf(folder + name))) continue;
        mkdirSync(pathIn(staging, folderOf(copy + name)), { recursive: true });
        linkOrCopy(from, to);
      }
    }
  }
}

/** Copies what was built from the same sources as the worktree has, and names the rest. */
export async function copyBuildOutput(packages: PackageCopy, folders: string[]): Promise<string[]> {
  const { source, root } = packages;
  const outputs = [...new Set(folders)].flatMap((folder) =>
    outputsOf(packages, folder).map((name) => ({ folder, name })),
  );
  const names = outputs.map(({ name }) => name);
  const wanted = new Set(copyableTo(root, source, names));
  if (wanted.size === 0) return [];
  const differing = await differingFiles(packages);
  const isStale = (folder: string): boolean =>
    differing?.some((name) => name.startsWith(folder) && !NOT_BUILD_INPUT.test(name.slice(folder.length))) ?? true;
  const stale = new Set(outputs.filter(({ folder }) => isStale(folder)).map(({ name }) => name));
  await copyOutputs(packages, [...wanted.difference(stale)]);
  return describeStaleOutput([...wanted.intersection(stale)]);
}

/** As `copyBuildOutput`, for the compiled modules and version files of a Python project. */
export async function copyPythonOutput(packages: PackageCopy, project: string): Promise<string[]> {
  const { source, root, tracked } = packages;
  const folders = new Set(tracked.filter((name) => name.startsWith(project) && name.endsWith(".py")).map(folderOf));
  const found = [...folders]
    .filter((folder) => isPlainFolder(source, folder))
    .flatMap((folder) =>
      readdirSync(pathIn(source, folder), "latin1")
        .filter((name) => PYTHON_OUTPUT.test(name))
        .map((name) => folder + name),
    );
  const wanted = copyableTo(root, source, found);
  if (wanted.length === 0) return [];
  const isStale = (await differingFiles(packages))?.some((name) => COMPILED_SOURCES.test(name)) ?? true;
  const stale = isStale ? wanted.filter((name) => !name.endsWith(".py")) : [];
  await copyOutputs(
    packages,
    wanted.filter((name) => !stale.includes(name)),
  );
  return describeStaleOutput(stale);
}

function describeStaleOutput(names: string[]): string[] {
  const shown = abridgedNames(names.map((name) => name.replace(/\/$/, "")));
  return names.length > 0
    ? [`not copied, because it was built from other sources than this branch has: ${shown}. Run the build`]
    : [];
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
  const found = pathsIn(ENTRY_FIELDS.map((field) => manifest[field])).flatMap((path) => {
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

/** A package's files, without those of its own dependencies. */
function filesIn(root: string, top: string, folder = ""): string[] {
  return readdirSync(pathIn(root, top + folder), { encoding: "latin1", withFileTypes: true }).flatMap((entry) => {
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : filesIn(root, top, `${folder}${entry.name}/`);
    return entry.isFile() ? folder + entry.name : [];
  });
}
