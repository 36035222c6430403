import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { debug } from "../../system/debug.ts";
import { errorMessage } from "../../system/errors.ts";
import { parseObject } from "../../system/json.ts";
import { printable, toText } from "../../system/text.ts";
import { abridgedNames, contentOf, folderOf, lstatIn, pathIn } from "../names.ts";
import { freeNamesIn, ignoredIn } from "../prepare/ignored.ts";
import { ensureWorkFolder } from "../prepare/plan.ts";
import type { ProgressLine } from "../progress.ts";
import { copyTrees, type TreeCopy } from "./copy-tree.ts";
import { injectAgain, injectedPackages } from "./injected-packages.ts";
import { type Install, installsOf } from "./installs.ts";
import { hasLinkedFiles, linkTrees } from "./link-tree.ts";
import { mayHoldSourcePath, repoint } from "./repoint.ts";
import { copyBuildOutput, copyPythonOutput, linkedPackages } from "./workspace-packages.ts";

// Copies installed packages (`node_modules`, `.venv`) from the main checkout, `source`, into a new worktree, `root`.

/** Running the code makes these folders anew, so they change while a server runs in the source. */
const SCRATCH = /(^|\/)node_modules\/(\.vite[\w-]*|\.tmp)$/;

const PNPM_INPUTS = /(^|\/)(package\.(json5?|yaml)|pnpm-lock\.yaml|\.?pnpmfile\.\w+)$|\.(patch|diff)$/;

/** Python's caches would take more disk than the links beside them. */
const SCRATCH_AND_CACHES = new RegExp(`${SCRATCH.source}|/__pycache__$`);

export interface DependencyCopy {
  source: string;
  root: string;
  tracked: string[];
  deadline: number;
  /**
   * Whether to go on with a part that was copied earlier. Outside the sandbox that is unsafe: an agent could have
   * left links in it.
   */
  mayResume: boolean;
  /** Called before anything is written. */
  begin(): void;
  progress: ProgressLine;
}

/** Copies the installs that the worktree lacks. It is unfinished when the time ran out, and can be called again. */
export async function copyDependencies(
  copy: DependencyCopy,
): Promise<{ isFinished: boolean; hasCopied: boolean; remarks: string[] }> {
  const { source, root } = copy;
  const remarks: string[] = [];
  const installs = lackingInstalls(copy);
  const hasCopied = installs.length > 0;
  for (const install of installs) {
    const shown = abridgedNames(install.folders.slice(0, 1).map((folder) => folder.slice(0, -1)));
    try {
      const obstacle = obstacleTo(install, copy);
      if (obstacle) {
        remarks.push(`${shown} was not copied: ${obstacle}. ${installAdvice(install)}`);
        continue;
      }
      const installRemarks = await copyInstall(install, copy, shown);
      if (installRemarks === null) {
        remarks.push(`${shown} is still being copied, and is absent until a later command has finished that`);
        return { isFinished: false, hasCopied, remarks };
      }
      remarks.push(...installRemarks);
    } catch (error) {
      remarks.push(`${shown} was not copied: ${printable(errorMessage(error))}. ${installAdvice(install)}`);
    }
  }
  // Yarn's Plug'n'Play has no folder to copy, and its map holds paths that depend on the checkout's place.
  if (lstatIn(source, ".pnp.cjs") && !lstatIn(root, ".pnp.cjs"))
    remarks.push("Yarn's .pnp.cjs was not copied. Run `yarn install`");
  return { isFinished: true, hasCopied, remarks };
}

/** The installs whose outermost folder the worktree lacks. One that it has is left alone: two installs do not mix. */
function lackingInstalls({ source, root, tracked }: DependencyCopy): Install[] {
  return installsOf(source, root, tracked).flatMap((install) => {
    const vacant = freeNamesIn(root, install.folders);
    return vacant[0] === install.folders[0] ? { ...install, folders: vacant } : [];
  });
}

function obstacleTo({ folders }: Install, { source, root }: DependencyCopy): string | null {
  if (folders.some((folder) => !lstatIn(source, folder.slice(0, -1))?.isDirectory()))
    return `in ${printable(source)} it is no plain folder`;
  return ignoredIn(root, source, folders).length < folders.length ? "this branch does not ignore it" : null;
}

/** Copies an install whole or not at all. Returns the messages to show, or null when the time ran out. */
async function copyInstall(install: Install, copy: DependencyCopy, shown: string): Promise<string[] | null> {
  const { folders, lock } = install;
  const [top = ""] = folders;
  const { source, root, deadline, progress } = copy;
  copy.begin();
  // The staging folder is named by the fingerprint, so a partial copy is not resumed after a new install in `source`.
  const fingerprint = fingerprintOf(source, folders, lock);
  const staging = `${ensureWorkFolder(root)}/${fingerprint}`;
  const mayNeedRepointing: string[] = [];
  const discard = (): void => {
    for (const path of [`${staging}.log`, staging]) rmSync(path, { recursive: true, force: true });
  };
  if (!copy.mayResume || !existsSync(`${staging}.log`)) discard();
  const links: string[] = [];
  const trees: TreeCopy = {
    source,
    staging,
    folders,
    deadline,
    leftOut: SCRATCH,
    visit: (name, isLink) => {
      if (mayHoldSourcePath(name, isLink)) mayNeedRepointing.push(name);
      if (isLink) links.push(name);
    },
    progress: (files) => progress.show(`copying ${shown}`, files),
  };
  let isOutOfTime = false;
  try {
    progress.show(`copying ${shown}`);
    const injected = injectedPackages(source, top);
    const isLinkable = usesStore(install, source) && hasLinkedFiles(trees);
    debug?.("worktree", `${isLinkable ? "linking" : "copying"} ${shown}`);
    if (isLinkable) {
      discard();
      await linkFromStore({ ...trees, leftOut: SCRATCH_AND_CACHES }, [...injected.values()].flat(), copy.tracked);
    } else isOutOfTime = !(await copyTrees(trees));
    if (isOutOfTime) return null;
    if (fingerprintOf(source, folders, lock) !== fingerprint) throw new Error(`it changed in ${source} meanwhile`);
    repoint(source, staging, root, mayNeedRepointing);
    renewPnpmCheck(top, staging, copy);
    const remarks = top.endsWith("venv/")
      ? await copyPythonOutput(copy, folderOf(top))
      : await copyBuildOutput(copy, [...linkedPackages(source, links), ...injected.keys()]);
    const added = injected.size > 0 ? copy.tracked.filter((name) => !lstatIn(source, name)) : [];
    injectAgain({ root, installRoot: staging, added }, injected);
    rmSync(`${staging}.log`, { force: true });
    // The outermost folder is moved last, since its presence marks the install as complete.
    for (const folder of freeNamesIn(root, folders).reverse())
      renameSync(pathIn(staging, folder), pathIn(root, folder));
    return remarks;
  } finally {
    if (!isOutOfTime) discard();
  }
}

/**
 * Whether pnpm, Bun or uv made the install, which hard-link files from a shared store. A hard link in another install
 * is the user's, and an edit must not spread through it.
 */
function usesStore({ folders: [top = ""], lock }: Install, source: string): boolean {
  if (top.endsWith("venv/")) return /^uv *=/m.test(contentOf(source, `${top}pyvenv.cfg`) ?? "");
  return lstatIn(source, `${top}.modules.yaml`) !== null || /(^|\/)bun\.lockb?$/.test(lock ?? "");
}

/** Hard-links the store's files. Packages installed from the project's own folders link to those, and are copied. */
function linkFromStore(trees: TreeCopy, injected: string[], tracked: string[]): Promise<void> {
  const trackedInodes = new Set(tracked.map((name) => lstatIn(trees.source, name)?.ino));
  const isLocal = (name: string): boolean =>
    /\/\.(pnpm|bun)\/([^/]*@)?file\+(?![^/]*\.tgz)/.test(name) || injected.some((folder) => name.startsWith(folder));
  return linkTrees(trees, (name, { ino }) => trackedInodes.has(ino) || isLocal(name));
}

/**
 * Sets the time of pnpm's last check to now, if each input has the content that pnpm checked. Before a script, pnpm may
 * install again if an input is newer than that check, as all are in a new worktree.
 */
function renewPnpmCheck(top: string, staging: string, { source, root, tracked }: DependencyCopy): void {
  const name = `${top}.pnpm-workspace-state-v1.json`;
  const state = parseObject(toText(contentOf(staging, name) ?? ""));
  const checkedAt = state?.lastValidatedTimestamp;
  if (typeof checkedAt !== "number") return;
  const isAsChecked = (input: string): boolean =>
    Number(lstatIn(source, input)?.mtimeMs) <= checkedAt && contentOf(source, input) === contentOf(root, input);
  const inputs = tracked.filter(
    (each) => each.startsWith(folderOf(top)) && PNPM_INPUTS.test(each) && lstatIn(root, each),
  );
  if (inputs.every(isAsChecked))
    writeFileSync(pathIn(staging, name), JSON.stringify({ ...state, lastValidatedTimestamp: Date.now() + 1 }));
}

/** A hash that changes with each install. Caches, which running the code writes to, do not count. */
function fingerprintOf(source: string, folders: string[], lock: string | null): string {
  const top = folders[0] ?? "";
  const names = (folder: string): string[] =>
    lstatIn(source, folder) ? readdirSync(pathIn(source, folder), "latin1").map((name) => folder + name) : [];
  const packages = top.endsWith("venv/")
    ? names(`${top}lib/`).flatMap((python) => names(`${python}/site-packages/`))
    : names(top);
  const inodes = packages
    .filter((name) => !SCRATCH.test(name) && !/\/(\.cache|__pycache__)$/.test(name))
    .map((name) => [name, lstatIn(source, name)?.ino]);
  return Bun.hash(JSON.stringify([top, inodes, lock && contentOf(source, lock)])).toString(36);
}

function installAdvice({ command }: Install): string {
  return command === null ? "Install the dependencies here" : `Run \`${command}\``;
}
