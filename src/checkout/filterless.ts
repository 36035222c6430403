import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { makePrivateDirectory } from "../system/atomic.ts";
import { namesIn } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";
import { type GitOptions, git, settingsOf } from "./git.ts";
import { headCommit } from "./refs.ts";

/** These shape the files, and name no program. */
export const HARMLESS_SETTINGS: string =
  "^(core\\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode|attributesfile|excludesfile|sparsecheckout(cone)?)" +
  "|checkout\\.workers)$";

export const NO_OTHER_SETTINGS = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_COUNT: "0",
  GIT_CONFIG_PARAMETERS: "",
};

export type Git = (args: string[], options?: GitOptions) => string;

/**
 * Gives `work` a git for this checkout's files and index that can run no filter, whatever an agent writes meanwhile.
 * It works by way of an empty repository that borrows the objects. `folder` holds that, and must be private.
 */
export function withFilterlessGit<Result>(checkout: Checkout, folder: string, work: (git: Git) => Result): Result {
  const { root, gitDirectory, commonDirectory } = checkout;
  const head = headCommit(checkout) ?? "ref: refs/heads/unborn";
  const settings = [...settingsOf(root, HARMLESS_SETTINGS)].flatMap(([key, value]) => ["-c", `${key}=${value}`]);
  makePrivateDirectory(folder);
  const store = mkdtempSync(`${folder}/git-`);
  try {
    for (const name of ["refs", "info"]) mkdirSync(`${store}/${name}`);
    writeFileSync(`${store}/HEAD`, `${head}\n`);
    const format = head.length === 64 ? "sha256" : "sha1";
    writeFileSync(`${store}/config`, `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}\n`);
    const ofSplitIndex = namesIn(gitDirectory).filter((name) => name.startsWith("sharedindex."));
    for (const name of ["info/attributes", "info/exclude"])
      symlinkSync(`${commonDirectory}/${name}`, `${store}/${name}`);
    for (const name of ["info/sparse-checkout", ...ofSplitIndex])
      symlinkSync(`${gitDirectory}/${name}`, `${store}/${name}`);
    const variables = {
      ...NO_OTHER_SETTINGS,
      GIT_DIR: store,
      GIT_WORK_TREE: root,
      GIT_INDEX_FILE: `${gitDirectory}/index`,
      GIT_OBJECT_DIRECTORY: `${commonDirectory}/objects`,
    };
    return work((args, options) =>
      git(root, [...settings, ...args], { ...options, variables: { ...variables, ...options?.variables } }),
    );
  } finally {
    rmSync(store, { recursive: true, force: true });
  }
}
