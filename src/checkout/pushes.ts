import { HEADS, REMOTES } from "./bases.ts";
import type { Checkout } from "./checkout.ts";
import { askGit, settingList, splitNul } from "./git.ts";
import { reflogOf } from "./refs.ts";
import { branchOf } from "./repository.ts";

// Which remote branches a push would replace, and which of their commits it would drop.

export interface PushedBranch {
  /** A local branch's full name, or any other revision. Null when the push deletes the remote's branch. */
  source: string | null;
  remote: string;
  /** The remote's name for the branch that it replaces. */
  destination: string;
  /** The full name of the remote-tracking branch for `destination`. */
  tracking: string;
}

export interface RemoteCommit {
  id: string;
  author: string;
  title: string;
}

const MAX_COMMITS_NAMED = 200;
const MAX_REFLOG_ENTRIES = 10_000;

/**
 * The remote branches that a push would replace. `default` is a push with no refspec, and `forced-by-setting` is the
 * part of such a push that `remote.NAME.push` forces.
 */
export function pushedBranches(
  checkout: Checkout,
  namedRemote: string | undefined,
  refspecs: string[] | "default" | "forced-by-setting" | "all" | "mirror",
): PushedBranch[] {
  const { root } = checkout;
  const current = branchOf(checkout);
  // The remote's name goes on no command line, since it may be a URL with a password.
  const entries = settingList(root, "^(push\\.default|remote\\..*|branch\\..*\\.(pushremote|remote|merge))$");
  const settings = new Map(entries);
  const branchSetting = (name: string | null, key: string): string | undefined => settings.get(`branch.${name}.${key}`);
  const remote =
    namedRemote ??
    branchSetting(current, "pushremote") ??
    settings.get("remote.pushdefault") ??
    branchSetting(current, "remote") ??
    "origin";
  if (!settings.has(`remote.${remote}.url`)) return [];
  const mode = settings.get("push.default");
  const namesBelow = (prefix: string): string[] =>
    askGit(root, ["for-each-ref", "--format=%(refname)", prefix])
      ?.split("\n")
      .map((ref) => ref.slice(prefix.length))
      .filter(Boolean) ?? [];
  const locals = namesBelow(HEADS);
  const configured = entries.filter(([key]) => key === `remote.${remote}.push`).map(([, refspec]) => refspec);
  const byDefault = configured.length > 0 ? configured : [mode === "matching" ? ":" : "HEAD"];
  const remoteNames = refspecs === "mirror" ? namesBelow(`${REMOTES}${remote}/`) : [];
  const deletions = remoteNames.filter((name) => name !== "HEAD" && !locals.includes(name)).map((name) => `:${name}`);
  const forced = configured.filter((each) => each.startsWith("+"));
  const implied = { all: [":"], mirror: [":", ...deletions], default: byDefault, "forced-by-setting": forced };
  const given = Array.isArray(refspecs) ? refspecs : implied[refspecs];
  return given
    .map((refspec) => refspec.replace(/^\+/, ""))
    .flatMap((refspec) =>
      refspec === ":" || refspec.includes("*") ? locals.map((name) => `${name}:${name}`) : refspec,
    )
    .flatMap((refspec) => {
      const [from = "", to] = refspec.split(":").map((side) => side.replace(HEADS, ""));
      const branch = from === "HEAD" || from === "@" ? current : (locals.find((name) => name === from) ?? null);
      const upstreamName =
        (mode === "upstream" || mode === "tracking") && branchSetting(branch, "merge")?.replace(HEADS, "");
      const destination = to ?? (upstreamName || branch);
      if (!destination) return [];
      return {
        source: branch === null ? from || null : HEADS + branch,
        remote,
        destination,
        tracking: `refs/remotes/${remote}/${destination}`,
      };
    });
}

/** The commits of other authors that only a remote's branch has, and neither a local branch nor the remote's main one. */
export function commitsOnlyOn({ root }: Checkout, { remote, tracking }: PushedBranch): RemoteCommit[] {
  const mainLines = ["HEAD", "main", "master"].map((name) => `${REMOTES}${remote}/${name}`);
  const range = ["--ignore-missing", tracking, "--not", "--branches", ...mainLines, "--"];
  const flags = [
    "-z",
    "--no-show-signature",
    "--no-merges",
    "--format=%H%n%an%n%s%n%ae",
    `--max-count=${MAX_COMMITS_NAMED}`,
  ];
  const user = askGit(root, ["config", "user.email"], { asUser: true });
  return splitNul(askGit(root, ["log", ...flags, ...range]))
    .map((commit) => commit.split("\n"))
    .flatMap(([id = "", author = "", title = "", email]) => (email === user ? [] : { id, author, title }));
}

/**
 * The remote's commits that the source lacks, has no copy of, and did not have before a rebase or an amendment. The
 * history of `aboutToMerge` counts as the source's.
 */
export function commitsNeverHad(
  { root }: Pick<Checkout, "root">,
  { source, tracking }: { source: string; tracking: string },
  aboutToMerge: string[] = [],
): RemoteCommit[] {
  if (source.startsWith("-")) return [];
  const log = ["log", "-z", "--no-show-signature"];
  const formerTips = reflogOf(root, source.replace(/[~^].*/, ""), MAX_REFLOG_ENTRIES);
  const flags = [
    "--format=%H%n%an%n%s",
    "--right-only",
    "--cherry-pick",
    "--no-merges",
    `--max-count=${MAX_COMMITS_NAMED}`,
    "--stdin",
  ];
  const lacking = splitNul(askGit(root, [...log, ...flags], { input: `${source}...${tracking}\n` }));
  if (lacking.length === 0) return [];
  const input = [tracking, ...[...formerTips, ...aboutToMerge].map((id) => `^${id}`)]
    .map((line) => `${line}\n`)
    .join("");
  const unseen = new Set(askGit(root, ["rev-list", "--stdin"], { input })?.split("\n"));
  return lacking
    .map((commit) => commit.split("\n"))
    .flatMap(([id = "", author = "", title = ""]) => (unseen.has(id) ? { id, author, title } : []));
}
