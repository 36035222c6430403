import { readdirSync } from "node:fs";
import { toBytes, toText } from "../system/text.ts";
import { below, contentOf, entryAt, folderOf } from "./names.ts";

// What is installed, beside what the lock file asks for. An install may rightly lack packages, such as those for another
// platform or for development, and may have more. So a package counts only if its version differs, or it is always needed.

/** The names of the packages that differ. */
type Verdict = string[] | "unknown";

interface Installed {
  /** A file's text, by its name in the folder of dependencies. Null when it is missing. */
  read(name: string): string | null;
  /** The same by its name in the lock file's folder. */
  readBeside(name: string): string | null;
  /** Each Python package's version. */
  distributions(): Map<string, string>;
}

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

interface PythonPackage {
  name: string;
  version?: string;
  source?: { editable?: string; virtual?: string };
  dependencies?: { name: string; marker?: string }[] | object;
}

const READERS: Record<string, (lock: string, installed: Installed) => Verdict> = {
  "package-lock.json": ofNpm,
  "npm-shrinkwrap.json": ofNpm,
  "pnpm-lock.yaml": ofPnpm,
  "yarn.lock": ofYarn,
  "bun.lock": ofBun,
  "uv.lock": ofPython,
  "poetry.lock": ofPython,
  "pdm.lock": ofPython,
  "Pipfile.lock": ofPipenv,
  "requirements.txt": ofRequirements,
};

/** `folder` holds what was installed from `lock`. Both are names below `root`, as bytes. */
export function mismatchOf(root: string, folder: string, lock: string): Verdict {
  const read = (name: string): string | null => {
    const content = contentOf(root, name);
    return (
      content &&
      toText(content)
        .replace(/^\ufeff/, "")
        .replaceAll("\r\n", "\n")
    );
  };
  const top = folderOf(lock);
  const installed: Installed = {
    read: (name) => read(folder + toBytes(name)),
    readBeside: (name) => read(top + toBytes(name)),
    distributions: () => distributionsIn(root, folder),
  };
  try {
    const verdict = READERS[lock.slice(top.length)]?.(read(lock) ?? "", installed) ?? "unknown";
    return verdict === "unknown" ? verdict : [...new Set(verdict)].map(toBytes);
  } catch (error) {
    // A lock file in the middle of a conflict, or in a format that is not known.
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
    return "unknown";
  }
}

function ofNpm(lock: string, { read }: Installed): Verdict {
  const [wanted, present] = [lock, read(".package-lock.json") ?? "{}"].map(
    (text) => JSON.parse(text).packages as Record<string, NpmEntry> | undefined,
  );
  if (!wanted || !present) return "unknown";
  const hasDev = Object.values(present).some(({ dev }) => dev);
  const differs = ([path, entry]: [string, NpmEntry]): boolean => {
    const found = present[path];
    if (!found) return !(entry.optional || entry.devOptional || entry.peer) && (hasDev || !entry.dev);
    return found.version !== entry.version || (!!found.integrity && !!entry.integrity && isOtherHash(found, entry));
  };
  const removed = Object.keys(present).filter((path) => !(path in wanted));
  return [
    ...Object.entries(wanted)
      .filter(differs)
      .map(([path]) => path),
    ...removed,
  ]
    .filter((path) => path.includes("node_modules/"))
    .map((path) => path.replace(/.*node_modules\//, ""));
}

/** Hashes of two kinds say nothing. */
function isOtherHash({ integrity: one = "" }: NpmEntry, { integrity: other = "" }: NpmEntry): boolean {
  return one.split("-")[0] === other.split("-")[0] && !one.includes(other) && !other.includes(one);
}

/** pnpm keeps a copy of the lock file, cut down to what it has installed. */
function ofPnpm(lock: string, { read }: Installed): Verdict {
  const copy = read(".pnpm/lock.yaml");
  if (copy === null) return "unknown";
  if (copy === lock) return [];
  // The project's own document is the last.
  const [wanted, present] = [lock, copy].map((text) => [Bun.YAML.parse(text)].flat().at(-1) as PnpmLock) as [
    PnpmLock,
    PnpmLock,
  ];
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

function ofYarn(lock: string, { read }: Installed): Verdict {
  const state = read(".yarn-state.yml");
  if (state !== null) {
    // Yarn 2 and later: each installed package by its resolution, which for one with peers has a prefix.
    const entries = Object.values(Bun.YAML.parse(lock) as Record<string, { resolution?: string; conditions?: string }>);
    const present = Object.keys(Bun.YAML.parse(state) as object).map((key) => key.replace(/@virtual:[0-9a-f]+#/, "@"));
    const wanted = new Set(entries.map(({ resolution }) => resolution));
    const names = new Set(present.map(withoutVersion));
    const added = entries
      .filter(({ resolution }) => resolution?.includes("@workspace:"))
      .flatMap((entry) => {
        const { dependencies = {}, dependenciesMeta = {} } = entry as Record<string, object | undefined>;
        const isPlain = ([name, range]: [string, unknown]): boolean =>
          !(name in dependenciesMeta) && /^npm:[^@]*$/.test(String(range));
        return Object.entries(dependencies)
          .filter(isPlain)
          .map(([name]) => name);
      });
    return [
      ...present.filter((key) => key !== "__metadata" && !wanted.has(key)).map(withoutVersion),
      ...added.filter((name) => !names.has(name)),
    ];
  }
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

/** Bun keeps no record, so the packages themselves are asked. */
function ofBun(lock: string, { readBeside }: Installed): Verdict {
  const { workspaces, packages } = Bun.JSONC.parse(lock) as {
    workspaces: Record<string, Record<string, object | undefined>>;
    packages: Record<string, [string]>;
  };
  const needed = workspaces[""]?.dependencies ?? {};
  return Object.entries(packages).flatMap(([name, [resolution]]) => {
    const version = /^(@[^/]+\/)?[^/]+$/.test(name) ? /.@(\d[^@]*)$/.exec(resolution)?.[1] : undefined;
    const manifest = version && readBeside(`node_modules/${name}/package.json`);
    if (manifest === null) return name in needed ? name : [];
    return manifest && JSON.parse(manifest).version.replace(/^v|\+.*/g, "") !== version?.replace(/\+.*/, "")
      ? name
      : [];
  });
}

function ofPython(lock: string, { distributions }: Installed): Verdict {
  const packages = (Bun.TOML.parse(lock) as { package?: PythonPackage[] }).package ?? [];
  const isProject = ({ source }: PythonPackage): boolean => (source?.editable ?? source?.virtual) !== undefined;
  // Only uv's lock file says what the project itself needs.
  const needed = packages
    .filter(({ source }) => (source?.editable ?? source?.virtual) === ".")
    .flatMap(({ dependencies }) => (Array.isArray(dependencies) ? dependencies : []))
    .filter(({ name, marker }) => !marker && !packages.some((each) => each.name === name && each.source?.virtual))
    .map(({ name }) => name);
  const differing = comparePins(
    packages.filter((each) => !isProject(each)),
    needed,
    distributions(),
  );
  return differing.length > 0 || packages.some(isProject) ? differing : "unknown";
}

function ofPipenv(lock: string, { distributions }: Installed): Verdict {
  type Section = Record<string, { version?: string; markers?: string }>;
  const { default: main = {}, develop = {} } = JSON.parse(lock) as Record<string, Section | undefined>;
  const pins = Object.entries({ ...develop, ...main }).map(([name, { version }]) => ({
    name,
    version: version?.slice(2),
  }));
  return comparePins(
    pins,
    Object.keys(main).filter((name) => !main[name]?.markers),
    distributions(),
  );
}

/** A range is not compared, so a match proves nothing. */
function ofRequirements(lock: string, { distributions }: Installed): Verdict {
  const lines = [...lock.matchAll(/^(\w[\w.-]*)(?:\[.*\])? *== *([\w.+!]+) *(?:$|[#\\])/gm)];
  const pins = lines.map(([, name = "", version]) => ({ name, version }));
  const differing = comparePins(
    pins,
    pins.map(({ name }) => name),
    distributions(),
  );
  return differing.length > 0 ? differing : "unknown";
}

function comparePins(pins: PythonPackage[], needed: string[], present: Map<string, string>): string[] {
  const plain = (version: string): string =>
    version
      .toLowerCase()
      .replace(/\+.*/, "")
      .replace(/(\.0)+$/, "");
  const other = [...Map.groupBy(pins, ({ name }) => normalName(name))].filter(([name, locked]) => {
    const found = present.get(name);
    return (
      found !== undefined && locked.every(({ version }) => version !== undefined && plain(version) !== plain(found))
    );
  });
  return [...other.map(([name]) => name), ...needed.map(normalName).filter((name) => !present.has(name))];
}

function distributionsIn(root: string, venv: string): Map<string, string> {
  const namesIn = (folder: string): string[] =>
    entryAt(root, folder) ? readdirSync(below(root, folder), "latin1") : [];
  const names = namesIn(`${venv}lib/`).flatMap((python) => namesIn(`${venv}lib/${python}/site-packages/`));
  const found = names
    .map((name) => /^(.+?)-(\d[^-]*)(-py.*)?\.(dist|egg)-info$/.exec(name))
    .filter((match) => match !== null);
  return new Map(found.map(([, name = "", version = ""]) => [normalName(name), version]));
}

function normalName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

function withoutVersion(key: string): string {
  return key.replace(/^\/?(.[^@]*)@.*/, "$1");
}
