import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { errorMessage } from "../system/errors.ts";
import { parseObject } from "../system/json.ts";
import { printable, suggestedWord, toText } from "../system/text.ts";
import { copyTrees } from "./copy-tree.ts";
import { ignoredIn, vacantIn } from "./ignored.ts";
import { below, entryAt, folderOf, foldersAbove, foldersOf, some } from "./names.ts";
import { workFolder } from "./plan.ts";
import { mayLeadBack, repoint } from "./repoint.ts";

interface Kind {
  folder: string;
  /** A file in it, where the name alone does not say what it is. */
  proof?: string;
  /** Each lock file, with the command that installs from it. */
  locks: Record<string, string>;
  /** What stands for a lock file where there is none. */
  manifests: Record<string, string>;
}

const KINDS: Kind[] = [
  {
    folder: "node_modules",
    locks: {
      "pnpm-lock.yaml": "pnpm install",
      "yarn.lock": "yarn install",
      "bun.lock": "bun install",
      "bun.lockb": "bun install",
      "package-lock.json": "npm install",
      "npm-shrinkwrap.json": "npm install",
    },
    manifests: { "package.json": "npm install" },
  },
  ...[".venv", "venv"].map((folder) => ({
    folder,
    proof: folder === "venv" ? "pyvenv.cfg" : undefined,
    locks: {
      "uv.lock": "uv sync",
      "poetry.lock": "poetry install",
      "pdm.lock": "pdm sync",
      "Pipfile.lock": "pipenv sync",
    },
    manifests: {
      "requirements.txt": `python3 -m venv ${folder} && ${folder}/bin/pip install -r requirements.txt`,
      "pyproject.toml": `python3 -m venv ${folder} && ${folder}/bin/pip install -e .`,
    },
  })),
];

/** Made anew by running the code, and so changing while a server runs in the source. */
const SCRATCH = /(^|\/)node_modules\/(\.vite[\w-]*|\.tmp)$/;

const PNPM_INPUTS = /(^|\/)(package\.(json5?|yaml)|pnpm-lock\.yaml|\.?pnpmfile\.\w+)$|\.(patch|diff)$/;

/** Matches a name inside a folder of dependencies. */
export const IN_DEPENDENCIES: RegExp = /(^|\/)(node_modules|\.?venv)\//;

/** What one run of a package manager made. It is copied whole or not at all. */
interface Install {
  /** Outermost first. Each ends in a slash. */
  folders: string[];
  /** The lock file, or what stands for one. */
  lock: string | null;
  command: string | null;
}

export interface DependencyCopy {
  source: string;
  root: string;
  tracked: string[];
  deadline: number;
  /** Not from outside the sandbox: an agent could have left links in a part that was copied. */
  mayResume: boolean;
  /** Called before anything is written. */
  begin(): void;
  progress?(line: string): void;
}

/** Copies the installs that the worktree lacks. It is unfinished when the time ran out, and can be called again. */
export async function copyDependencies(copy: DependencyCopy): Promise<{ isFinished: boolean; remarks: string[] }> {
  const { source, root } = copy;
  const remarks: string[] = [];
  for (const install of KINDS.flatMap((kind) => installsOf(kind, copy))) {
    const { folders, lock } = install;
    const shown = some(folders.slice(0, 1).map((folder) => folder.slice(0, -1)));
    try {
      const obstacle = obstacleTo(install, copy);
      if (obstacle) remarks.push(`${shown} was not copied: ${obstacle}. ${advice(install)}`);
      else if (!(await copyInstall(install, copy, shown)))
        return {
          isFinished: false,
          remarks: [
            ...remarks,
            `${shown} is still being copied, and is absent until a later command has finished that`,
          ],
        };
      else if (lock !== null && textOf(source, lock) !== textOf(root, lock))
        remarks.push(`${shown} was installed for another ${some([lock])}. ${advice(install)}`);
    } catch (error) {
      remarks.push(`${shown} was not copied: ${printable(errorMessage(error))}. ${advice(install)}`);
    }
  }
  // Yarn's Plug'n'Play has no folder to copy, and its map holds paths that depend on the checkout's place.
  if (entryAt(source, ".pnp.cjs") && !entryAt(root, ".pnp.cjs"))
    remarks.push("Yarn's .pnp.cjs was not copied. Run `yarn install`");
  return { isFinished: true, remarks };
}

function installsOf(
  { folder: name, proof, locks, manifests }: Kind,
  { source, root, tracked }: DependencyCopy,
): Install[] {
  const places = foldersOf(tracked).filter((folder) => !IN_DEPENDENCIES.test(folder));
  const vendored = new Set(foldersOf(tracked.filter((file) => IN_DEPENDENCIES.test(file))));
  const installs = new Map<string, Install>();
  for (const place of places.sort()) {
    const folder = `${place}${name}/`;
    if (vendored.has(folder) || !entryAt(source, proof ? folder + proof : place + name) || !entryAt(root, place))
      continue;
    const nearest = (files: Kind["locks"], folders: string[]): string | undefined =>
      folders.flatMap((up) => Object.keys(files).map((file) => up + file)).find((file) => entryAt(root, file));
    const lock = nearest(locks, foldersAbove(folder)) ?? nearest(manifests, [place]) ?? null;
    const command = lock && ({ ...locks, ...manifests }[lock.slice(folderOf(lock).length)] ?? null);
    const install = installs.get(lock ?? folder) ?? { folders: [], lock, command };
    installs.set(lock ?? folder, install);
    install.folders.push(folder);
  }
  // Parts of two installs do not make one, so one that the worktree has already is left as it is.
  return [...installs.values()].flatMap((install) => {
    const vacant = vacantIn(root, install.folders);
    return vacant[0] === install.folders[0] ? { ...install, folders: vacant } : [];
  });
}

function obstacleTo({ folders }: Install, { source, root }: DependencyCopy): string | null {
  if (folders.some((folder) => !entryAt(source, folder.slice(0, -1))?.isDirectory()))
    return `in ${printable(source)} it is no plain folder`;
  return ignoredIn(root, source, folders).length < folders.length ? "this branch does not ignore it" : null;
}

async function copyInstall({ folders, lock }: Install, copy: DependencyCopy, shown: string): Promise<boolean> {
  const { source, root, deadline, progress } = copy;
  copy.begin();
  // A part that was copied before an install in the source is of no use after it.
  const stamp = stampOf(source, folders, lock);
  const staging = `${workFolder(root)}/${stamp}`;
  const suspects: string[] = [];
  const discard = (): void => {
    for (const path of [`${staging}.log`, staging]) rmSync(path, { recursive: true, force: true });
  };
  if (!copy.mayResume || !existsSync(`${staging}.log`)) discard();
  let isWhole = true;
  try {
    isWhole = await copyTrees({
      source,
      staging,
      folders,
      deadline,
      leftOut: SCRATCH,
      visit: (name, isLink) => void (mayLeadBack(name, isLink) && suspects.push(name)),
      progress: progress && ((files) => progress(`copying ${shown}: ${files} files`)),
    });
    if (!isWhole) return false;
    if (stampOf(source, folders, lock) !== stamp) throw new Error(`it changed in ${source} meanwhile`);
    repoint(source, staging, root, suspects);
    renewPnpmCheck(folders[0] ?? "", staging, copy);
    rmSync(`${staging}.log`);
    // The outermost goes last, since it stands for the whole.
    for (const folder of vacantIn(root, folders).reverse()) renameSync(below(staging, folder), below(root, folder));
    return true;
  } finally {
    if (isWhole) discard();
  }
}

/**
 * Before a script, pnpm may install again if one of its inputs is newer than its last check, as all are in a new
 * worktree. That check holds for the copy when each is the file that it saw.
 */
function renewPnpmCheck(top: string, staging: string, { source, root, tracked }: DependencyCopy): void {
  const name = `${top}.pnpm-workspace-state-v1.json`;
  const state = parseObject(toText(textOf(staging, name) ?? ""));
  const checkedAt = state?.lastValidatedTimestamp;
  if (typeof checkedAt !== "number") return;
  const wasSeen = (input: string): boolean =>
    Number(entryAt(source, input)?.mtimeMs) <= checkedAt && textOf(source, input) === textOf(root, input);
  const inputs = tracked.filter(
    (each) => each.startsWith(folderOf(top)) && PNPM_INPUTS.test(each) && entryAt(root, each),
  );
  if (inputs.every(wasSeen))
    writeFileSync(below(staging, name), JSON.stringify({ ...state, lastValidatedTimestamp: Date.now() + 1 }));
}

/** Changes with each install. Caches, which running the code writes to, do not count. */
function stampOf(source: string, folders: string[], lock: string | null): string {
  const top = folders[0] ?? "";
  const names = (folder: string): string[] =>
    entryAt(source, folder) ? readdirSync(below(source, folder), "latin1").map((name) => folder + name) : [];
  const packages = top.endsWith("venv/")
    ? names(`${top}lib/`).flatMap((python) => names(`${python}/site-packages/`))
    : names(top);
  const marks = packages
    .filter((name) => !SCRATCH.test(name) && !/\/(\.cache|__pycache__)$/.test(name))
    .map((name) => [name, entryAt(source, name)?.ino]);
  return Bun.hash(JSON.stringify([top, marks, lock && textOf(source, lock)])).toString(36);
}

function advice({ lock, command }: Install): string {
  const folder = folderOf(lock ?? "");
  if (command === null) return "Install the dependencies here";
  return `Run \`${folder === "" ? "" : `cd ${suggestedWord(toText(folder))} && `}${command}\``;
}

function textOf(root: string, name: string): string | null {
  return entryAt(root, name)?.isFile() ? readFileSync(below(root, name), "latin1") : null;
}
