import { dirname } from "node:path";
import { pathFrom } from "./invocation.ts";
import type { Argument } from "./words.ts";

// Programs that an option such as `make -C` sends to another folder.

/** For each program, the options that name the folder in which it works. */
const FOLDER_OPTIONS: Record<string, string> = {
  bun: "--cwd",
  cargo: "-C",
  cmake: "--build",
  composer: "-d --working-dir",
  ctest: "--test-dir",
  gmake: "-C --directory",
  go: "-C",
  gradle: "-p --project-dir",
  gradlew: "-p --project-dir",
  just: "-d --working-directory",
  make: "-C --directory",
  meson: "-C",
  mise: "-C --cd",
  ninja: "-C",
  npm: "-C --prefix",
  npx: "--prefix",
  patch: "-d --directory",
  pnpm: "-C --dir --prefix",
  poetry: "-C -P --directory --project",
  rake: "-C --directory",
  swift: "--package-path",
  terraform: "-chdir",
  unzip: "-d",
  uv: "--directory",
  yarn: "--cwd",
};

/** The options that name a file at the top of the project. */
const FILE_OPTIONS: Record<string, string> = {
  cargo: "--manifest-path",
  just: "-f --justfile",
  mvn: "-f --file",
  mvnw: "-f --file",
};

/** Where a program that starts in `start` works. Null when the text does not settle that. */
export function workingDirectory(name: string, args: Argument[], start: string | null): string | null {
  const isExtracting =
    name === "tar" && (/^-?\w*x/.test(args[0] ?? "") || args.some((word) => /^(-\w*x|--extract)/.test(word ?? "")));
  const folders = valuesOf(isExtracting ? "-C --directory" : optionsIn(FOLDER_OPTIONS, name), args);
  const files = valuesOf(optionsIn(FILE_OPTIONS, name), args);
  const foldersOfFiles = files.map((file) =>
    file !== null && /(\.xml|\.toml|justfile)$/i.test(file) ? dirname(file) : file,
  );
  return [...folders, ...foldersOfFiles].reduce<string | null>(pathFrom, start);
}

function optionsIn(table: Record<string, string>, name: string): string {
  return Object.hasOwn(table, name) ? (table[name] ?? "") : "";
}

/** The values given for `options`, up to `--`. The program's other options are not known, and are not parsed. */
function valuesOf(options: string, args: Argument[]): Argument[] {
  if (options === "") return [];
  const words = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return words.flatMap((word, at) =>
    options.split(" ").flatMap((option) => {
      const joinedPrefix = option.length === 2 ? option : `${option}=`;
      if (word === option) return at + 1 < words.length ? (words[at + 1] ?? null) : [];
      const mayBeJoined = option.length > 2 || option === "-C";
      return mayBeJoined && word?.startsWith(joinedPrefix) ? word.slice(joinedPrefix.length).replace(/^=/, "") : [];
    }),
  );
}
