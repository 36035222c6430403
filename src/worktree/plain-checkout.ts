import { existsSync, mkdirSync } from "node:fs";
import type { Checkout } from "../checkout/checkout.ts";
import { askGit, git, items } from "../checkout/git.ts";

/** These shape the files, and name no program. */
const HARMLESS_SETTINGS = ["core.autocrlf", "core.eol", "core.symlinks"];

export interface PlainCheckout {
  tree: string;
  index: string;
  /** The files that git would have passed through a filter. */
  unfiltered: string[];
}

/**
 * Writes a commit's files into `scratch`, by way of an empty repository that borrows the objects. No configuration is
 * in sight there, so no filter can run, whatever an agent writes meanwhile.
 */
export function checkOutPlainly({ root, commonDirectory }: Checkout, commit: string, scratch: string): PlainCheckout {
  const [tree, store] = [`${scratch}/tree`, `${scratch}/git`];
  mkdirSync(tree, { recursive: true });
  const isolated = {
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    HOME: scratch,
    XDG_CONFIG_HOME: scratch,
  };
  const format = commit.length === 40 ? "sha1" : "sha256";
  git(scratch, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`, store], {
    variables: isolated,
  });
  const variables = {
    ...isolated,
    GIT_DIR: store,
    GIT_WORK_TREE: tree,
    GIT_OBJECT_DIRECTORY: `${commonDirectory}/objects`,
  };
  for (const key of HARMLESS_SETTINGS) {
    const value = askGit(root, ["config", "--get", key]);
    if (value) git(tree, ["config", "--", key, value], { variables });
  }
  git(tree, ["read-tree", "--reset", "-u", commit], { variables });

  const index = `${store}/index`;
  const files = existsSync(index) ? git(tree, ["ls-files", "-z"], { variables }) : "";
  // Asked of the real repository, whose own attributes count too.
  const asked = { input: files, variables: { GIT_INDEX_FILE: index } };
  const answers = items(git(root, ["check-attr", "-z", "--cached", "--stdin", "filter"], asked));
  const unfiltered = answers.filter((_, at) => at % 3 === 0 && !/^(unspecified|unset)$/.test(answers[at + 2] ?? ""));
  return { tree, index, unfiltered };
}
