import { appendFileSync } from "node:fs";
import { makeDirectory } from "../system/atomic.ts";
import { attempt } from "../system/errors.ts";
import { findProgram, stat } from "../system/files.ts";
import { isLinux } from "../system/libc.ts";
import { homeDirectory, xdgDirectory } from "../system/paths.ts";

// The folders outside a project that package managers and build tools must be able to write.

interface Manager {
  program: string;
  folders: string[];
  /** Locks that lie beside its `bin` folder, whose parent therefore cannot be granted. */
  files?: string[];
}

/** Package managers' download caches, never their `bin` folders. The kernel grants only what exists, so they are made. */
export function packageCaches(): string[] {
  return managers().flatMap(({ program, folders, files = [] }) => {
    const paths = [...folders, ...files];
    if (paths.some((path) => stat(path) === null) && findProgram(program, process.env.PATH)) make(folders, files);
    return paths.filter((path) => stat(path) !== null);
  });
}

/** A fenced program cannot add a folder to the home, so those that tools make when they first run are made beforehand. */
export function makeToolFolders(project: string): void {
  packageCaches();
  const uses = (...names: string[]): boolean => names.some((name) => stat(`${project}/${name}`) !== null);
  const names = [
    ...[".cache", ".config", ".local"],
    ...(uses("gradlew", "settings.gradle", "settings.gradle.kts") ? [".gradle"] : []),
    ...(uses("pom.xml") ? [".m2"] : []),
  ];
  const missing = names.map((name) => `${homeDirectory()}/${name}`).filter((path) => stat(path) === null);
  make(missing, []);
}

function managers(): Manager[] {
  const home = homeDirectory();
  const named = (...names: string[]): string | undefined =>
    names.map((name) => process.env[name]).find((value) => value?.startsWith("/"));
  const xdgCache = xdgDirectory("XDG_CACHE_HOME", ".cache");
  const cache = isLinux ? xdgCache : `${home}/Library/Caches`;
  const pnpm = named("PNPM_HOME") ?? `${xdgDirectory("XDG_DATA_HOME", isLinux ? ".local/share" : "Library")}/pnpm`;
  const cargo = named("CARGO_HOME") ?? `${home}/.cargo`;
  const go = named("GOPATH")?.split(":")[0] ?? `${home}/go`;
  const pnpmSetting = (key: string): string | undefined => named(`pnpm_config_${key}`, `npm_config_${key}`);
  return [
    { program: "npm", folders: [named("npm_config_cache", "NPM_CONFIG_CACHE") ?? `${home}/.npm`] },
    {
      program: "pnpm",
      folders: [pnpmSetting("store_dir") ?? `${pnpm}/store`, pnpmSetting("cache_dir") ?? `${cache}/pnpm`],
    },
    {
      program: "yarn",
      folders: [
        named("YARN_CACHE_FOLDER") ?? `${cache}/${isLinux ? "yarn" : "Yarn"}`,
        named("YARN_GLOBAL_FOLDER") ?? `${home}/.yarn/berry`,
      ],
    },
    {
      program: "bun",
      folders: [named("BUN_INSTALL_CACHE_DIR") ?? `${named("BUN_INSTALL") ?? `${home}/.bun`}/install/cache`],
    },
    { program: "python3", folders: [named("PIP_CACHE_DIR") ?? `${cache}/pip`] },
    { program: "uv", folders: [named("UV_CACHE_DIR") ?? `${xdgCache}/uv`] },
    {
      program: "cargo",
      folders: [`${cargo}/registry`, `${cargo}/git`],
      files: [`${cargo}/.package-cache`, `${cargo}/.package-cache-mutate`],
    },
    {
      program: "go",
      folders: [named("GOMODCACHE") ?? `${go}/pkg/mod`, `${go}/pkg/sumdb`, named("GOCACHE") ?? `${cache}/go-build`],
    },
  ];
}

/** A host's sandbox may deny this, and would then not let the command write there either. */
function make(folders: string[], files: string[]): void {
  attempt(() => {
    folders.forEach(makeDirectory);
    for (const file of files) appendFileSync(file, "");
  });
}
