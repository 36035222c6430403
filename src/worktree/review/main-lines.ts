import { type Branches, HEADS, REMOTES, shortName } from "../../checkout/bases.ts";
import { askGit } from "../../checkout/git.ts";
import { type ListedCheckout, revisionOf } from "../../checkout/listing.ts";
import type { Commit } from "../../checkout/merged.ts";
import { reflogOf } from "../../checkout/refs.ts";
import type { BranchStatus } from "./branch-status.ts";

// A main line is `main`, `master` or a remote's default branch. After a rebase on one that is not its base, or that has
// been rewritten since, a branch holds foreign commits: its base lacks them, and still they are not its work.

const MAIN_LINE_PATTERNS = [
  ...["main", "master"].flatMap((name) => [HEADS + name, `${REMOTES}*/${name}`]),
  `${REMOTES}*/HEAD`,
];

export interface ForeignCommits {
  /** The main line that has the newest of them, as a message names it. */
  line: string;
  /** The commits, newest first. */
  commits: Commit[];
}

/** A repository's main lines. Git is asked once for all branches that share a base. */
export class MainLines {
  private readonly branches: Branches;
  private readonly answers = new Map<string, string[]>();

  constructor(branches: Branches) {
    this.branches = branches;
  }

  /** A branch's own commits, without the foreign ones. */
  ownCommits(checkout: ListedCheckout, branchStatus: BranchStatus): Commit[] {
    // The main checkout's branch is compared only with its upstream.
    const foreign = new Set(checkout.isMain ? [] : this.foreignCommits(checkout, branchStatus)?.commits);
    return branchStatus.own.filter((commit) => !foreign.has(commit));
  }

  /** Finds the commits that look like the branch's own, but that a main line has. Null when there are none. */
  foreignCommits(checkout: ListedCheckout, { own, tip, targets }: BranchStatus): ForeignCommits | null {
    if (own.length === 0) return null;
    const ownAndTargetRefs = [
      HEADS + checkout.branch,
      this.branches.local.get(checkout.branch ?? "")?.upstream,
      ...targets,
    ];
    const refs = this.cachedGit([
      "for-each-ref",
      "--format=%(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)",
      ...MAIN_LINE_PATTERNS,
    ]);
    const mainLines = [
      ...refs.filter((ref) => !ownAndTargetRefs.includes(ref)).map((ref) => ({ name: shortName(ref), tips: [ref] })),
      ...targets
        .filter((ref) => ref.startsWith(REMOTES))
        .map((ref) => ({ name: `an earlier ${shortName(ref)}`, tips: this.formerTips(ref) })),
    ].map(({ name, tips }) => ({ name, ids: this.commitsBeyond(tips, targets) }));
    // A main line that has the whole branch may have merged it. Commits made on the branch stay its own then.
    const isMadeHere = (): boolean => {
      const known = new Set(
        [checkout, { ...checkout, branch: null }].flatMap((each) => this.formerTips(revisionOf(each))),
      );
      return own.every(({ id }) => known.has(id));
    };
    const others = mainLines.filter(({ ids }) => !(ids.has(tip) && isMadeHere()));
    const commits = own.filter(({ id }) => others.some(({ ids }) => ids.has(id)));
    const holder = others.find(({ ids }) => ids.has(commits[0]?.id ?? ""));
    return holder ? { line: holder.name, commits } : null;
  }

  private formerTips(ref: string): string[] {
    if (!this.answers.has(ref)) this.answers.set(ref, reflogOf(this.branches.commonDirectory, ref));
    return this.answers.get(ref) ?? [];
  }

  /** The commits that `tips` have and `targets` lack. A target that does not exist is passed over. */
  private commitsBeyond(tips: string[], targets: string[]): Set<string> {
    return new Set(
      tips.length > 0 ? this.cachedGit(["rev-list", "--ignore-missing", ...tips, "--not", ...targets, "--"]) : [],
    );
  }

  private cachedGit(args: string[]): string[] {
    const key = args.join(" ");
    const lines =
      this.answers.get(key) ?? askGit(this.branches.commonDirectory, args)?.split("\n").filter(Boolean) ?? [];
    this.answers.set(key, lines);
    return lines;
  }
}
