import { HEADS } from "./bases.ts";
import type { Checkout } from "./checkout.ts";
import { askGit, items, settingsOf } from "./git.ts";
import { branchOf } from "./repository.ts";

// Which remote branches a push would replace, and which of their commits it would drop.

export interface PushedBranch {
  /** A local branch's full name, or any other revision. */
  source: string;
  remote: string;
  /** The remote's name for the branch that it replaces. */
  destination: string;
  /** The remote-tracking branch of that. */
  tracking: string;
}

export interface RemoteCommit {
  id: string;
  author: string;
  title: string;
}

const MAX_COMMITS_NAMED = 200;

/** What a push would replace. `default` is a push with no refspec, and `forced-by-setting` the part of one that `remote.NAME.push` forces. */
export function pushedBranches(
  checkout: Checkout,
  named: string | undefined,
  refspecs: string[] | "default" | "forced-by-setting" | "all",
): PushedBranch[] {
  const { root } = checkout;
  const current = branchOf(checkout);
  const settings = settingsOf(root, "^(push\\.default|remote\\.pushdefault|branch\\..*\\.(pushremote|remote|merge))$");
  const ofBranch = (name: string | null, key: string): string | undefined => settings.get(`branch.${name}.${key}`);
  const remote =
    named ??
    ofBranch(current, "pushremote") ??
    settings.get("remote.pushdefault") ??
    ofBranch(current, "remote") ??
    "origin";
  const mode = settings.get("push.default");
  const locals = askGit(root, ["for-each-ref", "--format=%(refname:lstrip=2)", HEADS])?.split("\n") ?? [];
  const configured = items(askGit(root, ["config", "-z", "--get-all", `remote.${remote}.push`], { asUser: true }));
  const usual = configured.length > 0 ? configured : [mode === "matching" ? ":" : "HEAD"];
  const given = Array.isArray(refspecs)
    ? refspecs
    : { all: [":"], default: usual, "forced-by-setting": configured.filter((each) => each.startsWith("+")) }[refspecs];
  return given
    .map((refspec) => refspec.replace(/^\+/, ""))
    .flatMap((refspec) =>
      refspec === ":" || refspec.includes("*") ? locals.map((name) => `${name}:${name}`) : refspec,
    )
    .flatMap((refspec) => {
      const [from = "", to] = refspec.split(":").map((side) => side.replace(HEADS, ""));
      const branch = from === "HEAD" || from === "@" ? current : (locals.find((name) => name === from) ?? null);
      const follows = (mode === "upstream" || mode === "tracking") && ofBranch(branch, "merge")?.replace(HEADS, "");
      const destination = to ?? (follows || branch);
      if (from === "" || !destination) return [];
      return {
        source: branch === null ? from : HEADS + branch,
        remote,
        destination,
        tracking: `refs/remotes/${remote}/${destination}`,
      };
    });
}

/** Of the remote's commits, those that the source lacks, has no copy of, and did not have before a rebase or an amendment. Nor do the commits `taken` have them. */
export function commitsNeverHad(
  { root }: Pick<Checkout, "root">,
  { source, tracking }: Pick<PushedBranch, "source" | "tracking">,
  taken: string[] = [],
): RemoteCommit[] {
  if (source.startsWith("-")) return [];
  const log = ["log", "-z", "--no-show-signature"];
  const former = items(askGit(root, [...log, "-g", "--format=%H", source.replace(/[~^].*/, ""), "--"]));
  const flags = [
    "--format=%H%n%an%n%s",
    "--right-only",
    "--cherry-pick",
    "--no-merges",
    `--max-count=${MAX_COMMITS_NAMED}`,
    "--stdin",
  ];
  const lacking = items(askGit(root, [...log, ...flags], { input: `${source}...${tracking}\n` }));
  if (lacking.length === 0) return [];
  const input = [tracking, ...[...former, ...taken].map((id) => `^${id}`)].map((line) => `${line}\n`).join("");
  const unseen = new Set(askGit(root, ["rev-list", "--stdin"], { input })?.split("\n"));
  return lacking
    .map((commit) => commit.split("\n"))
    .flatMap(([id = "", author = "", title = ""]) => (unseen.has(id) ? { id, author, title } : []));
}
