import { askGit, splitNul } from "../../checkout/git.ts";
import { suggestedWord, toText } from "../../system/text.ts";
import { abridgedNames, contentOf, folderOf, foldersAbove, foldersOf, lstatIn } from "../names.ts";
import { mismatchOf } from "./lock-files.ts";

// Finds a checkout's installed dependencies, each with its lock file and its install command.

interface InstallKind {
  folder: string;
  /** A file that the folder must hold, where its name alone does not show that it is an install. */
  requiredFile?: string;
  /** Each lock file, with the command that installs from it. */
  locks: Record<string, string>;
  /** What stands for a lock file where there is none. */
  manifests: Record<string, string>;
}

const INSTALL_KINDS: InstallKind[] = [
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
    requiredFile: folder === "venv" ? "pyvenv.cfg" : undefined,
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

/** Matches a name inside a folder of dependencies. */
export const IN_DEPENDENCIES: RegExp = /(^|\/)(node_modules|\.?venv)\//;

/** What one run of a package manager made. */
export interface Install {
  /** The folders that it filled, outermost first, each with a closing slash. */
  folders: string[];
  /** The lock file, or what stands for one. */
  lock: string | null;
  /** The command that installs from `lock`, when run at the checkout's top. */
  command: string | null;
}

export interface StaleInstall {
  lock: string;
  problem: string;
  command: string;
  /** False if all that is known is that the lock file has changed. */
  isCertain: boolean;
}

/** The installs in `source`, each with the lock file that `root` has for it. `tracked` are the files of `root`. */
export function installsOf(source: string, root: string, tracked: string[]): Install[] {
  const parents = foldersOf(tracked)
    .filter((folder) => !IN_DEPENDENCIES.test(folder))
    .sort();
  const vendored = new Set(foldersOf(tracked.filter((file) => IN_DEPENDENCIES.test(file))));
  return INSTALL_KINDS.flatMap(({ folder: name, requiredFile, locks, manifests }) => {
    const installs = new Map<string, Install>();
    for (const parent of parents) {
      const folder = `${parent}${name}/`;
      if (vendored.has(folder)) continue;
      const isInstalled = lstatIn(source, requiredFile ? folder + requiredFile : parent + name) !== null;
      if (!isInstalled || !lstatIn(root, parent)) continue;
      const nearest = (files: InstallKind["locks"], folders: string[]): string | undefined =>
        folders.flatMap((up) => Object.keys(files).map((file) => up + file)).find((file) => lstatIn(root, file));
      const lock = nearest(locks, foldersAbove(folder)) ?? nearest(manifests, [parent]) ?? null;
      const top = folderOf(lock ?? "");
      const cdPrefix = top === "" ? "" : `cd ${suggestedWord(toText(top))} && `;
      const command = lock && cdPrefix + { ...locks, ...manifests }[lock.slice(top.length)];
      const install = installs.get(lock ?? folder) ?? { folders: [], lock, command };
      installs.set(lock ?? folder, install);
      install.folders.push(folder);
    }
    return [...installs.values()];
  });
}

/** The installs that do not match their lock files. Where a comparison cannot tell, `hasChanged` decides. */
export function staleInstalls(
  root: string,
  hasChanged: (lock: string) => boolean,
  tracked = trackedFilesIn(root),
): StaleInstall[] {
  return installsOf(root, root, tracked).flatMap(({ folders: [folder = ""], lock, command }) => {
    if (lock === null || command === null) return [];
    const shown = abridgedNames([folder.slice(0, -1)]);
    const mismatch = mismatchOf(root, folder, lock);
    if (mismatch === "unknown") {
      if (!hasChanged(lock)) return [];
      const problem = `${shown} was installed for another ${abridgedNames([lock])}`;
      return { lock, command, isCertain: false, problem };
    }
    if (mismatch.length === 0) return [];
    const problem = `${shown} does not match ${abridgedNames([lock])} (${abridgedNames(mismatch)})`;
    return { lock, command, isCertain: true, problem };
  });
}

/** Names the install commands that `root` needs. Its installs may be copies of those in `source`. */
export function describeStaleInstalls(root: string, source: string | null, tracked?: string[]): string[] {
  const hasChanged = (lock: string): boolean => source !== null && contentOf(source, lock) !== contentOf(root, lock);
  return staleInstalls(root, hasChanged, tracked).map(({ problem, command }) => `${problem}. Run \`${command}\``);
}

export function trackedFilesIn(root: string): string[] {
  return splitNul(askGit(root, ["ls-files", "-z"], { encoding: "latin1" }));
}
