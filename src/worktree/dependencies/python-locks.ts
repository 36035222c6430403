import { readdirSync } from "node:fs";
import { lstatIn, pathIn } from "../names.ts";
import type { Installed, Mismatch } from "./installed.ts";

// Compares the lock files of uv, Poetry, PDM, Pipenv and pip with a virtual environment.

interface PythonPackage {
  name: string;
  version?: string;
  groups?: string[];
  marker?: string;
  markers?: unknown;
  optional?: boolean;
  source?: { editable?: string; virtual?: string };
  dependencies?: { name: string; marker?: string }[] | object;
}

export function comparePython(lock: string, installed: Installed): Mismatch {
  const packages = (Bun.TOML.parse(lock) as { package?: PythonPackage[] }).package ?? [];
  const isProject = ({ source }: PythonPackage): boolean => (source?.editable ?? source?.virtual) !== undefined;
  // uv's lock file lists what the project itself needs. Those of Poetry and PDM give each package's groups.
  const inMainGroup = packages
    .filter(({ groups = [] }) => groups.includes("main") || groups.includes("default"))
    .filter(({ marker, markers, optional }) => !marker && !markers && !optional)
    .map(({ name }) => name);
  const needed = packages
    .filter(({ source }) => (source?.editable ?? source?.virtual) === ".")
    .flatMap(({ dependencies }) => (Array.isArray(dependencies) ? dependencies : []))
    .filter(({ name, marker }) => !marker && !packages.some((each) => each.name === name && each.source?.virtual))
    .map(({ name }) => name);
  const differing = comparePins(
    packages.filter((each) => !isProject(each)),
    [...needed, ...inMainGroup],
    installed,
  );
  // Only uv's lock file lists the project, and so says for certain what must be installed.
  const canConfirmMatch = packages.some(isProject);
  return differing.length > 0 || canConfirmMatch ? differing : "unknown";
}

export function comparePipenv(lock: string, installed: Installed): Mismatch {
  type Section = Record<string, { version?: string; markers?: string }>;
  const { default: main = {}, develop = {} } = JSON.parse(lock) as Record<string, Section | undefined>;
  const pins = Object.entries({ ...develop, ...main }).map(([name, { version }]) => ({
    name,
    version: version?.slice("==".length),
  }));
  return comparePins(
    pins,
    Object.keys(main).filter((name) => !main[name]?.markers),
    installed,
  );
}

/** Compares only the `==` pins. Ranges are not checked, so the answer is `unknown` even when all pins match. */
export function compareRequirements(lock: string, installed: Installed): Mismatch {
  const lines = [...lock.matchAll(/^(\w[\w.-]*)(?:\[.*\])? *== *([\w.+!]+) *(?:$|[#\\])/gm)];
  const pins = lines.map(([, name = "", version]) => ({ name, version }));
  const differing = comparePins(
    pins,
    pins.map(({ name }) => name),
    installed,
  );
  return differing.length > 0 ? differing : "unknown";
}

function comparePins(pins: PythonPackage[], needed: string[], installed: Installed): string[] {
  const present = installed.distributions();
  // A virtual environment that sees the system's packages need not hold those itself.
  const seesSystem = /^include-system-site-packages *= *true/im.test(installed.read("pyvenv.cfg") ?? "");
  const normalized = (version: string): string =>
    version
      .toLowerCase()
      .replace(/\+.*/, "")
      .replace(/(\.0)+$/, "");
  const wrongVersions = [...Map.groupBy(pins, ({ name }) => normalName(name))].filter(([name, locked]) => {
    const found = present.get(name);
    return (
      found !== undefined &&
      locked.every(({ version }) => version !== undefined && normalized(version) !== normalized(found))
    );
  });
  const missing = seesSystem ? [] : needed.map(normalName).filter((name) => !present.has(name));
  return [...wrongVersions.map(([name]) => name), ...missing];
}

export function distributionsIn(root: string, venv: string): Map<string, string> {
  const namesIn = (folder: string): string[] =>
    lstatIn(root, folder) ? readdirSync(pathIn(root, folder), "latin1") : [];
  const names = namesIn(`${venv}lib/`).flatMap((python) => namesIn(`${venv}lib/${python}/site-packages/`));
  const found = names
    .map((name) => /^(.+?)-(\d[^-]*)(-py.*)?\.(dist|egg)-info$/.exec(name))
    .filter((match) => match !== null);
  return new Map(found.map(([, name = "", version = ""]) => [normalName(name), version]));
}

function normalName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}
