import { HEADS, REMOTES } from "./bases.ts";
import type { Checkout } from "./checkout.ts";
import { askGit, settingList, splitNul } from "./git.ts";
import { reflogOf } from "./refs.ts";

// Which remote branches a push would replace, and which of their commits it would drop.

export interface PushRequest {
  /** The branch that is checked out when the push runs. */
  current: string | null;
  /** A remote's name or its URL. Absent when the push leaves it to the configuration. */
  remote?: string;
  /** `default` is a push with no refspec, and `forced-by-setting` is the part of one that `remote.NAME.push` forces. */
  refspecs: string[] | "default" | "forced-by-setting" | "all" | "mirror";
}

export interface PushedBranch {
  /** The branch or other revision that is pushed, without `refs/heads/`. Null when the push deletes the branch. */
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
  email: string;
  title: string;
}

/** Git's settings, in order. A key may be there several times. */
type Settings = [key: string, value: string][];

const PUSH_KEYS = "^(push\\.default|remote\\..*|branch\\..*\\.(pushremote|remote|merge))$";
const EVERY_BRANCH = `${HEADS}*`;
const MAX_COMMITS_NAMED = 200;
const MAX_REFLOG_ENTRIES = 10_000;

/** The remote branches that a push would replace. */
export function pushedBranches({ root }: Checkout, push: PushRequest): PushedBranch[] {
  // The remote's name goes on no command line, since it may be a URL with a password.
  const settings = settingList(root, PUSH_KEYS);
  const remote = remoteOf(push, settings);
  if (remote === null) return [];
  const locals = namesBelow(root, HEADS);
  const pushesToUpstream = ["upstream", "tracking"].includes(settingIn(settings, "push.default") ?? "");
  const defaultDestination = (branch: string | null): string | null =>
    (pushesToUpstream && settingIn(settings, `branch.${branch}.merge`)?.replace(HEADS, "")) || branch;
  return refspecsOf(root, push, remote, settings)
    .flatMap((refspec) => expandPattern(refspec.replace(/^\+/, ""), locals))
    .flatMap((refspec) => {
      const [from = "", to] = refspec.split(":").map((side) => side.replace(/^(refs\/)?heads\//, ""));
      const branch = from === "HEAD" || from === "@" ? push.current : (locals.find((name) => name === from) ?? null);
      const destination = to ?? defaultDestination(branch);
      if (!destination) return [];
      return { source: branch ?? (from || null), remote, destination, tracking: `${REMOTES}${remote}/${destination}` };
    });
}

/** The name of the remote that a push goes to. Null if no such remote is configured. */
function remoteOf({ remote, current }: PushRequest, settings: Settings): string | null {
  const given =
    remote ??
    settingIn(settings, `branch.${current}.pushremote`) ??
    settingIn(settings, "remote.pushdefault") ??
    settingIn(settings, `branch.${current}.remote`) ??
    "origin";
  if (settingIn(settings, `remote.${given}.url`) !== undefined) return given;
  const withoutSuffix = (url: string): string => url.replace(/(\.git)?\/*$/, "");
  const keysWithUrl = settings.filter(([, url]) => withoutSuffix(url) === withoutSuffix(given)).map(([key]) => key);
  return keysWithUrl.flatMap((key) => /^remote\.(.+)\.(?:push)?url$/.exec(key)?.[1] ?? [])[0] ?? null;
}

function refspecsOf(root: string, { refspecs }: PushRequest, remote: string, settings: Settings): string[] {
  const configured = settings.filter(([key]) => key === `remote.${remote}.push`).map(([, refspec]) => refspec);
  switch (refspecs) {
    case "default":
      if (configured.length > 0) return configured;
      return [settingIn(settings, "push.default") === "matching" ? EVERY_BRANCH : "HEAD"];
    case "forced-by-setting":
      return configured.filter((refspec) => refspec.startsWith("+"));
    case "all":
      return [EVERY_BRANCH];
    case "mirror": {
      const spared = new Set(["HEAD", ...namesBelow(root, HEADS)]);
      const deleted = namesBelow(root, `${REMOTES}${remote}/`).filter((name) => !spared.has(name));
      return [EVERY_BRANCH, ...deleted.map((name) => `:${name}`)];
    }
    default:
      return refspecs.map((refspec) => withConfiguredDestination(refspec, configured));
  }
}

/** Git looks up the destination of a lone branch name in `remote.NAME.push`. */
function withConfiguredDestination(refspec: string, configured: string[]): string {
  const branch = refspec.replace(/^\+?((refs\/)?heads\/)?/, "");
  const mappings = configured.flatMap((each) => expandPattern(each.replace(/^\+/, ""), [branch]));
  return mappings.find((each) => each.replace(HEADS, "").startsWith(`${branch}:`)) ?? refspec;
}

/** Turns a refspec with a `*`, or a lone colon, into one for each local branch that it matches. */
function expandPattern(refspec: string, locals: string[]): string[] {
  const [from = "", to = from] = (refspec === ":" ? EVERY_BRANCH : refspec).split(":");
  if (!from.includes("*")) return [refspec];
  const pattern = new RegExp(`^${from.split("*").map(RegExp.escape).join("(.*)")}$`);
  return locals.flatMap((name) => {
    const matched = pattern.exec(HEADS + name)?.[1];
    return matched === undefined ? [] : `${name}:${to.split("*").join(matched)}`;
  });
}

function settingIn(settings: Settings, wanted: string): string | undefined {
  return settings.findLast(([key]) => key === wanted)?.[1];
}

function namesBelow(root: string, prefix: string): string[] {
  const refs = askGit(root, ["for-each-ref", "--format=%(refname)", prefix]) ?? "";
  return refs === "" ? [] : refs.split("\n").map((ref) => ref.slice(prefix.length));
}

/** The commits of other authors that only a remote's branch has, and neither a local branch nor the remote's main one. */
export function commitsOnlyOn({ root }: Checkout, { remote, tracking }: PushedBranch): RemoteCommit[] {
  const mainLines = ["HEAD", "main", "master"].map((name) => `${REMOTES}${remote}/${name}`);
  const commits = logOf(root, ["--ignore-missing", tracking, "--not", "--branches", ...mainLines]);
  const user = askGit(root, ["config", "user.email"], { asUser: true });
  return commits.filter(({ email }) => email !== user);
}

/**
 * The remote's commits that the revision `source` lacks, has no copy of, and did not have before a rebase or an
 * amendment. The history of `aboutToMerge` counts as the source's.
 */
export function commitsNeverHad(
  { root }: Pick<Checkout, "root">,
  { source, tracking }: { source: string; tracking: string },
  aboutToMerge: string[] = [],
): RemoteCommit[] {
  if (source.startsWith("-")) return [];
  const lacking = logOf(root, ["--right-only", "--cherry-pick", "--stdin"], `${source}...${tracking}\n`);
  if (lacking.length === 0) return [];
  const formerTips = reflogOf(root, source.replace(/[~^].*/, ""), MAX_REFLOG_ENTRIES);
  const revisions = [tracking, ...[...formerTips, ...aboutToMerge].map((id) => `^${id}`)];
  const unseen = new Set(askGit(root, ["rev-list", "--stdin"], { input: `${revisions.join("\n")}\n` })?.split("\n"));
  return lacking.filter(({ id }) => unseen.has(id));
}

/** The newest commits that these arguments of `git log` select, without merges. */
function logOf(root: string, args: string[], input?: string): RemoteCommit[] {
  const format = ["-z", "--no-show-signature", "--format=%H%n%an%n%ae%n%s"];
  const log = askGit(root, ["log", ...format, "--no-merges", `--max-count=${MAX_COMMITS_NAMED}`, ...args, "--"], {
    input,
  });
  return splitNul(log).map((commit) => {
    const [id = "", author = "", email = "", title = ""] = commit.split("\n");
    return { id, author, email, title };
  });
}
