import { join } from "node:path";
import { foldersAbove } from "../names.ts";
import type { Installed, Mismatch } from "./installed.ts";

// Compares the lock files of npm, pnpm, Yarn and Bun with `node_modules`.

interface NpmEntry {
  version?: string;
  integrity?: string;
  dev?: boolean;
  optional?: boolean;
  devOptional?: boolean;
  peer?: boolean;
}

interface PnpmLock {
  importers?: Record<string, Record<string, Record<string, { version?: string }>>>;
  packages?: Record<string, unknown>;
}

interface Manifest {
  version?: string;
  dependencies?: Record<string, string>;
}

interface YarnEntry extends Manifest {
  resolution?: string;
  conditions?: string;
}

interface BunLock {
  workspaces: Record<string, { name?: string; dependencies?: object; devDependencies?: object }>;
  packages: Record<string, [resolution: string]>;
}

interface Dependency {
  name: string;
  version: string | undefined;
  /** Whether every install has it, also one without development or optional packages. */
  isNeeded: boolean;
}

export function compareNpm(lock: string, { read }: Installed): Mismatch {
  const [wanted, present] = [lock, read(".package-lock.json") ?? "{}"].map(
    (text) => JSON.parse(text).packages as Record<string, NpmEntry> | undefined,
  );
  if (!wanted || !present) return "unknown";
  const hasDev = Object.values(present).some(({ dev }) => dev);
  const differs = (path: string, entry: NpmEntry): boolean => {
    const found = present[path];
    if (found) return found.version !== entry.version || isOtherHash(found, entry);
    const isOptional = entry.optional || entry.devOptional || entry.peer;
    return !isOptional && (hasDev || !entry.dev);
  };
  const differing = Object.entries(wanted).flatMap(([path, entry]) => (differs(path, entry) ? [path] : []));
  const removed = Object.keys(present).filter((path) => !(path in wanted));
  return [...differing, ...removed]
    .filter((path) => path.includes("node_modules/"))
    .map((path) => path.replace(/.*node_modules\//, ""));
}

/** Whether the integrity hashes differ. Those of two algorithms cannot be compared, and count as the same. */
function isOtherHash({ integrity: one }: NpmEntry, { integrity: other }: NpmEntry): boolean {
  if (!one || !other) return false;
  return one.split("-")[0] === other.split("-")[0] && !one.includes(other) && !other.includes(one);
}

/** pnpm keeps a copy of the lock file, cut down to what it has installed. */
export function comparePnpm(lock: string, { read }: Installed): Mismatch {
  const copy = read(".pnpm/lock.yaml");
  if (copy === null) return "unknown";
  if (copy === lock) return [];
  // The file may hold several YAML documents, and the project's own is the last.
  const lastDocument = (text: string): PnpmLock => [Bun.YAML.parse(text)].flat().at(-1) as PnpmLock;
  const wanted = lastDocument(lock);
  const present = lastDocument(copy);
  const hasDev = Object.values(present.importers ?? {}).some((importer) => importer.devDependencies);
  const direct = Object.entries(wanted.importers ?? {}).flatMap(([folder, importer]) =>
    ["dependencies", ...(hasDev ? ["devDependencies"] : [])].flatMap((kind) =>
      Object.entries(importer[kind] ?? {})
        .filter(([name, { version }]) => present.importers?.[folder]?.[kind]?.[name]?.version !== version)
        .map(([name]) => name),
    ),
  );
  const replaced = Object.keys(present.packages ?? {}).filter((key) => !(key in (wanted.packages ?? {})));
  return [...direct, ...replaced.map(withoutVersion)];
}

export function compareYarn(lock: string, installed: Installed): Mismatch {
  const state = installed.read(".yarn-state.yml");
  return state === null ? compareYarnClassic(lock, installed) : compareYarnBerry(lock, state, installed);
}

/** Yarn 2 and later list each installed package by its resolution, which for one with peers has a prefix. */
function compareYarnBerry(lock: string, state: string, installed: Installed): Mismatch {
  const entries = Object.entries(Bun.YAML.parse(lock) as Record<string, YarnEntry>);
  const byPattern = new Map(entries.flatMap(([patterns, entry]) => patterns.split(", ").map((each) => [each, entry])));
  const wanted = new Set(entries.map(([, { resolution }]) => resolution));
  const present = Object.keys(Bun.YAML.parse(state) as object).map((key) => key.replace(/@virtual:[0-9a-f]+#/, "@"));
  const direct = entries.flatMap(([, { resolution = "", dependencies = {} }]) => {
    const [, workspace] = resolution.split("@workspace:");
    if (workspace === undefined) return [];
    // The lock file does not say which of them are only for development.
    const needed = manifestIn(installed, workspace)?.dependencies ?? {};
    return Object.entries(dependencies)
      .filter(([, range]) => String(range).startsWith("npm:"))
      .filter(([name, range]) => {
        const entry = byPattern.get(`${name}@${range}`);
        const isNeeded = name in needed && entry?.conditions === undefined;
        return loadsOtherVersion(installed, workspace, { name, version: entry?.version, isNeeded });
      })
      .map(([name]) => name);
  });
  return [...present.filter((key) => key !== "__metadata" && !wanted.has(key)).map(withoutVersion), ...direct];
}

function compareYarnClassic(lock: string, { read }: Installed): Mismatch {
  const present = JSON.parse(read(".yarn-integrity") ?? "{}").lockfileEntries as Record<string, string> | undefined;
  if (!present) return "unknown";
  return [...lock.matchAll(/^(\S.*):\n {2}(?:.*\n {2})*?resolved "?([^"\n]*)/gm)].flatMap(
    ([, patterns = "", resolved]) =>
      patterns
        .split(", ")
        .map((pattern) => pattern.replaceAll('"', ""))
        .filter((pattern) => present[pattern] !== resolved)
        .map(withoutVersion),
  );
}

/** Bun keeps no record of an install, so each installed package's `package.json` is read. */
export function compareBun(lock: string, installed: Installed): Mismatch {
  const { workspaces, packages } = Bun.JSONC.parse(lock) as BunLock;
  const versionOf = (key: string): string | undefined => /.@(\d[^@]*)$/.exec(packages[key]?.[0] ?? "")?.[1];
  const direct = Object.entries(workspaces).flatMap(
    ([workspace, { name: owner, dependencies = {}, devDependencies }]) =>
      Object.keys({ ...dependencies, ...devDependencies }).filter((name) => {
        const version = versionOf(`${owner}/${name}` in packages ? `${owner}/${name}` : name);
        return loadsOtherVersion(installed, workspace, { name, version, isNeeded: name in dependencies });
      }),
  );
  // A key is a package's place below `node_modules`. The isolated linker has one version of each name in `.bun`.
  const keysByName = Map.groupBy(Object.keys(packages), (key) => /(@[^/]+\/)?[^/]+$/.exec(key)?.[0] ?? key);
  const indirect = [...keysByName].filter(([name, keys]) => {
    const found =
      manifestIn(installed, `node_modules/${name}`) ?? manifestIn(installed, `node_modules/.bun/node_modules/${name}`);
    return found && keys.map(versionOf).every((version) => version && !isSameVersion(found.version, version));
  });
  return [...direct, ...indirect.map(([name]) => name)];
}

/** Looks for a package as Node does from a workspace's folder. One with no version, such as a link, always passes. */
function loadsOtherVersion(installed: Installed, workspace: string, { name, version, isNeeded }: Dependency): boolean {
  if (version === undefined) return false;
  const folders = foldersAbove(join(workspace, "package.json").replace(/^\/+/, ""));
  const found = folders.map((folder) => manifestIn(installed, `${folder}node_modules/${name}`)).find(Boolean);
  return found ? !isSameVersion(found.version, version) : isNeeded;
}

function manifestIn({ readBeside }: Installed, folder: string): Manifest | null {
  return JSON.parse(readBeside(join(folder, "package.json")) ?? "null");
}

function isSameVersion(one = "", other = ""): boolean {
  const normalized = (version: string): string => version.replace(/^v|\+.*/g, "");
  return normalized(one) === normalized(String(other));
}

function withoutVersion(key: string): string {
  return key.replace(/^\/?(.[^@]*)@.*/, "$1");
}
