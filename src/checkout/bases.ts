import { askGit, type GitOptions, git, settingList } from "./git.ts";
import { branchIn } from "./listing.ts";

// A branch's base is the branch that it was made from and lands on. It is recorded in `branch.NAME.cdshBase`, which git
// renames and deletes with the branch. `branch.BASE.cdshName` lists the base's earlier names, to find it after a rename.

export const HEADS = "refs/heads/";
export const REMOTES = "refs/remotes/";

export interface BaseRecord {
  /** The commit where the branch started. Null for one that somebody else began, such as a pull request's. */
  start: string | null;
  /** The base, then that one's base, and so on: a deleted base takes its own record with it. */
  refs: string[];
  /** The commit that now holds the work of `start`, after the branch below this one was rebased or squashed. */
  landedAs?: string;
}

export interface Base {
  /** The local branch. Null when there is none to land on. */
  branch: string | null;
  /** The full name of the remote-tracking branch. */
  upstream: string | null;
  start: string | null;
  landedAs?: string;
  /** True when no recorded base exists, so the main checkout's branch is taken. */
  isAssumed: boolean;
  /** The recorded base, when that is gone and this one stands in. */
  deleted: string | null;
}

export interface LocalBranch {
  tip: string;
  /** The full name of its remote-tracking branch, which need not exist. */
  upstream: string | null;
  /** The remote that the upstream is fetched from, and the branch's name there. */
  remote: string;
  remoteRef: string;
}

/** A repository's local branches at one moment. Names are exact, also on a disk that ignores case. */
export class Branches {
  readonly commonDirectory: string;
  readonly local = new Map<string, LocalBranch>();
  readonly records = new Map<string, BaseRecord>();
  /** The present name of each base, by the names that it has had. */
  private readonly renamed = new Map<string, string>();

  constructor(commonDirectory: string) {
    this.commonDirectory = commonDirectory;
    const format = "%(refname:lstrip=2) %(objectname) %(upstream) %(upstream:remoteref) %(upstream:remotename)";
    for (const line of git(commonDirectory, ["for-each-ref", `--format=${format}`, HEADS]).split("\n")) {
      const [name = "", tip, upstream = "", remoteRef = "", remote = ""] = line.split(" ");
      if (tip)
        this.local.set(name, { tip, upstream: upstream.startsWith(REMOTES) ? upstream : null, remote, remoteRef });
    }
    for (const [key, value] of settingList(commonDirectory, "^branch\\..*\\.cdsh(base|name)$")) {
      const branch = branchOfKey(key);
      if (key.endsWith(".cdshbase")) this.records.set(branch, parseRecord(value));
      else if (this.local.has(branch)) this.renamed.set(value, branch);
    }
  }

  baseOf(branch: string | null): Base {
    const { start = null, refs = [], landedAs } = (branch !== null && this.records.get(branch)) || {};
    let deleted: string | null = null;
    for (const ref of refs) {
      const name = ref.startsWith(HEADS) ? this.presentName(ref.slice(HEADS.length)) : this.localNamesakeOf(ref);
      if (name !== null && name !== branch)
        return {
          ...this.asBase(name, ref.startsWith(REMOTES) ? ref : null),
          start,
          landedAs,
          isAssumed: false,
          deleted,
        };
      if (ref.startsWith(REMOTES) && askGit(this.commonDirectory, ["show-ref", "--verify", ref]) !== null)
        return { branch: null, upstream: ref, start, landedAs, isAssumed: false, deleted };
      deleted ??= shortName(ref);
    }
    const main = branchIn(this.commonDirectory);
    return { ...this.asBase(main === branch ? null : main, null), start, landedAs, isAssumed: true, deleted };
  }

  /** The record for a branch that is made from `ref`. */
  recordFor(ref: string, start: string | null): BaseRecord {
    const name = ref.startsWith(HEADS) ? shortName(ref) : this.branchTracking(ref);
    return { start, refs: name === undefined ? [ref] : [HEADS + name, ...(this.records.get(name)?.refs ?? [])] };
  }

  /** The branches that are stacked on this one. */
  childrenOf(branch: string): string[] {
    const recorded = [...this.records.keys()].filter((name) => this.local.has(name));
    return recorded.filter((name) => !this.baseOf(name).isAssumed && this.baseOf(name).branch === branch);
  }

  private asBase(branch: string | null, upstream: string | null): Pick<Base, "branch" | "upstream"> {
    return { branch, upstream: upstream ?? this.local.get(branch ?? "")?.upstream ?? null };
  }

  /** The local branch whose upstream is `remoteRef`. Among several, only its namesake counts. */
  private branchTracking(remoteRef: string): string | undefined {
    const names = [...this.local].filter(([, { upstream }]) => upstream === remoteRef).map(([name]) => name);
    return names.length === 1 ? names[0] : names.find((name) => name === this.localNamesakeOf(remoteRef));
  }

  /** The local branch `main` for `origin/main`. Null if there is none, or if it has another upstream. */
  private localNamesakeOf(remoteRef: string): string | null {
    const name = shortName(remoteRef).replace(/^[^/]*\//, "");
    const found = this.local.get(name);
    return found && (found.upstream ?? remoteRef) === remoteRef ? name : null;
  }

  /** A branch's name after any renames. Null if the branch was deleted. */
  private presentName(name: string): string | null {
    return this.local.has(name) ? name : (this.renamed.get(name) ?? null);
  }
}

export function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes)\//, "");
}

/** The branch in a key such as `branch.NAME.merge`. */
export function branchOfKey(key: string): string {
  return key.slice("branch.".length, key.lastIndexOf("."));
}

/** Returns false in a sandbox, where git's configuration is read-only. */
export function writeRecord(directory: string, branch: string, record: BaseRecord, options: GitOptions): boolean {
  const { start, refs, landedAs } = record;
  const words = [start, ...refs, landedAs && `landed:${landedAs}`].filter(Boolean);
  const write = (...args: string[]): boolean =>
    askGit(directory, ["config", "--replace-all", ...args], options) !== null;
  const [base] = refs;
  if (base?.startsWith(HEADS)) {
    const name = shortName(base);
    write("--fixed-value", "--", `branch.${name}.cdshName`, name, name);
  }
  return write(`branch.${branch}.cdshBase`, words.join(" "));
}

function parseRecord(value: string): BaseRecord {
  const words = value.split(" ");
  return {
    start: words.find((word) => /^[0-9a-f]{40,64}$/.test(word)) ?? null,
    landedAs: words.find((word) => /^landed:[0-9a-f]{40,64}$/.test(word))?.slice("landed:".length),
    refs: words.filter((word) => word.startsWith(HEADS) || word.startsWith(REMOTES)),
  };
}
