import { trustedCheckoutAt } from "../../checkout/checkout.ts";
import { askGit, git, settingsOf } from "../../checkout/git.ts";
import { errorMessage } from "../../system/errors.ts";
import { firstNamesIn } from "../../system/native-files.ts";
import { printable, suggestedWord, toText } from "../../system/text.ts";
import { type IndexEntry, indexEntries } from "./tracked-files.ts";

const AS_USER = { asUser: true, variables: { GIT_LITERAL_PATHSPECS: "1" } };

/** The worktree's empty submodules that are filled in `source`. */
export function submodulesToFill(source: string, root: string, entries: IndexEntry[]): string[] {
  return entries
    .filter(({ isSubmodule, isSkipped }) => isSubmodule && !isSkipped)
    .map(({ name }) => toText(name))
    .filter(
      (path) => firstNamesIn(`${root}/${path}`, 1).length === 0 && trustedCheckoutAt(`${source}/${path}`) !== null,
    );
}

/** Clones each submodule from its copy in `source`, which needs no network. Returns a message for each failure. */
export function fillSubmodules(source: string, root: string, paths: string[], isNested = false): string[] {
  const declared = [...settingsOf(root, "^submodule\\..*\\.path$", ["--file", ".gitmodules"])];
  return paths.flatMap((path) => {
    const section = declared.find(([, value]) => value === path)?.[0].replace(/\.path$/, "");
    const from = `${source}/${path}`;
    const to = `${root}/${path}`;
    const store = trustedCheckoutAt(from)?.commonDirectory;
    if (section === undefined || store === undefined) return [];
    try {
      // Settings for this call only: `submodule init` would write to the configuration that all checkouts share.
      const settings = [`${section}.url=${store}`, `${section}.active=true`, "protocol.file.allow=always"];
      const update = ["submodule", "--quiet", "update", "--checkout", "--no-recommend-shallow", "--", path];
      try {
        git(root, [...settings.flatMap((setting) => ["-c", setting]), ...update], AS_USER);
      } finally {
        if (trustedCheckoutAt(to)) pointAtOrigin(store, to);
      }
      // A submodule's configuration is this worktree's own.
      if (isNested) git(root, ["submodule", "--quiet", "init", "--", path], AS_USER);
      return fillSubmodules(from, to, submodulesToFill(from, to, indexEntries(to)), true);
    } catch (error) {
      const command = `git -C ${suggestedWord(root)} submodule update --init ${suggestedWord(path)}`;
      return `the submodule ${printable(path)} is empty: ${errorMessage(error)}. Run \`${command}\``;
    }
  });
}

/** Gives a new clone the real origin. Otherwise a push would go to the other checkout's copy. */
function pointAtOrigin(store: string, clone: string): void {
  const url = askGit("/", ["config", "--file", `${store}/config`, "remote.origin.url"]);
  if (url === null) return;
  git(clone, ["config", "--", "remote.origin.url", url]);
  const fetch = [
    "fetch",
    "--quiet",
    "--prune",
    "--no-recurse-submodules",
    store,
    "+refs/remotes/origin/*:refs/remotes/origin/*",
  ];
  askGit(clone, ["-c", "protocol.file.allow=always", ...fetch], AS_USER);
}
