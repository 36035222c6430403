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
  /** Lock files, granted one by one because their folder also holds `bin`. */
  files?: string[];
}

/** Returns package managers' caches, never their `bin`. Makes missing ones, as the kernel grants only what exists. */
export function packageCaches(): string[] {
  return managers().flatMap(({ program, folders, files = [] }) => {
    const paths = [...folders, ...files];
    if (paths.some((path) => stat(path) === null) && findProgram(program, process.env.PATH))
      createPaths(folders, files);
    return paths.filter((path) => stat(path) !== null);
  });
}

/** Makes the folders that tools add to the home when they first run, since a fenced program cannot add one there. */
export function makeToolFolders(project: string): void {
  packageCaches(); // Called only to make the missing ones.
  const uses = (...names: string[]): boolean => names.some((name) => stat(`${project}/${name}`) !== null);
  const names = [
    ...[".cache", ".config", ".local"],
    ...(uses("gradlew", "settings.gradle", "settings.gradle.kts") ? [".gradle"] : []),
    ...(uses("pom.xml") ? [".m2"] : []),
  ];
  const missing = names.map((name) => `${homeDirectory()}/${name}`).filter((path) => stat(path) === null);
  createPaths(missing, []);
}

function managers(): Manager[] {
  const home = homeDirectory();
  const pathInEnv = (...names: string[]): string | undefined =>
    names.map((name) => process.env[name]).find((value) => value?.startsWith("/"));
  const xdgCache = xdgDirectory("XDG_CACHE_HOME", ".cache");
  const cache = isLinux ? xdgCache : `${home}/Library/Caches`;
  const pnpm = pathInEnv("PNPM_HOME") ?? `${xdgDirectory("XDG_DATA_HOME", isLinux ? ".local/share" : "Library")}/pnpm`;
  const cargo = pathInEnv("CARGO_HOME") ?? `${home}/.cargo`;
  const go = pathInEnv("GOPATH")?.split(":")[0] ?? `${home}/go`;
  const pnpmSetting = (key: string): string | undefined => pathInEnv(`pnpm_config_${key}`, `npm_config_${key}`);
  return [
    { program: "npm", folders: [pathInEnv("npm_config_cache", "NPM_CONFIG_CACHE") ?? `${home}/.npm`] },
    {
      program: "pnpm",
      folders: [pnpmSetting("store_dir") ?? `${pnpm}/store`, pnpmSetting("cache_dir") ?? `${cache}/pnpm`],
    },
    {
      program: "yarn",
      folders: [
        pathInEnv("YARN_CACHE_FOLDER") ?? `${cache}/${isLinux ? "yarn" : "Yarn"}`,
        pathInEnv("YARN_GLOBAL_FOLDER") ?? `${home}/.yarn/berry`,
      ],
    },
    {
      program: "bun",
      folders: [pathInEnv("BUN_INSTALL_CACHE_DIR") ?? `${pathInEnv("BUN_INSTALL") ?? `${home}/.bun`}/install/cache`],
    },
    { program: "python3", folders: [pathInEnv("PIP_CACHE_DIR") ?? `${cache}/pip`] },
    { program: "uv", folders: [pathInEnv("UV_CACHE_DIR") ?? `${xdgCache}/uv`] },
    {
      program: "cargo",
      folders: [`${cargo}/registry`, `${cargo}/git`],
      files: [`${cargo}/.package-cache`, `${cargo}/.package-cache-mutate`],
    },
    {
      program: "go",
      folders: [
        pathInEnv("GOMODCACHE") ?? `${go}/pkg/mod`,
        `${go}/pkg/sumdb`,
        pathInEnv("GOCACHE") ?? `${cache}/go-build`,
      ],
    },
  ];
}

/** A failure is ignored: a host's sandbox that denies this would not let the command write there either. */
function createPaths(folders: string[], files: string[]): void {
  attempt(() => {
    folders.forEach(makeDirectory);
    for (const file of files) appendFileSync(file, "");
  });
}
