import { type Branches, HEADS, REMOTES, shortName } from "../checkout/bases.ts";
import { askGit } from "../checkout/git.ts";
import { type Listed, revisionOf } from "../checkout/listing.ts";
import type { Commit } from "../checkout/merged.ts";
import { reflogOf } from "../checkout/refs.ts";
import type { BranchStatus } from "./standing.ts";

// After a rebase on another main line than its base, or on one that has been rewritten since, a branch holds commits
// that its base lacks and that are still not its work.

const PATTERNS = [...["main", "master"].flatMap((name) => [HEADS + name, `${REMOTES}*/${name}`]), `${REMOTES}*/HEAD`];

export interface ForeignCommits {
  /** The main line that has the newest of them, as a message names it. */
  line: string;
  /** The commits, newest first. */
  commits: Commit[];
}

/** A repository's `main`, `master` and default branches. Git is asked once for all branches that share a base. */
export class MainLines {
  private readonly branches: Branches;
  private readonly answers = new Map<string, string[]>();

  constructor(branches: Branches) {
    this.branches = branches;
  }

  /** Finds the commits that look like the branch's own, but that a main line has. Null when there are none. */
  foreignCommits(checkout: Listed, { own, tip, targets }: BranchStatus): ForeignCommits | null {
    if (own.length === 0) return null;
    const itself = [HEADS + checkout.branch, this.branches.local.get(checkout.branch ?? "")?.upstream, ...targets];
    const refs = this.ask([
      "for-each-ref",
      "--format=%(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)",
      ...PATTERNS,
    ]);
    const lines = [
      ...refs.filter((ref) => !itself.includes(ref)).map((ref) => ({ name: shortName(ref), tips: [ref] })),
      ...targets
        .filter((ref) => ref.startsWith(REMOTES))
        .map((ref) => ({ name: `an earlier ${shortName(ref)}`, tips: this.formerTips(ref) })),
    ].map(({ name, tips }) => ({ name, ids: this.beyond(tips, targets) }));
    // A branch that a line has whole may have been merged there, and then its commits are still its own.
    const isMadeHere = (): boolean => {
      const known = new Set(
        [checkout, { ...checkout, branch: null }].flatMap((each) => this.formerTips(revisionOf(each))),
      );
      return own.every(({ id }) => known.has(id));
    };
    const others = lines.filter(({ ids }) => !(ids.has(tip) && isMadeHere()));
    const commits = own.filter(({ id }) => others.some(({ ids }) => ids.has(id)));
    const holder = others.find(({ ids }) => ids.has(commits[0]?.id ?? ""));
    return holder ? { line: holder.name, commits } : null;
  }

  private formerTips(ref: string): string[] {
    if (!this.answers.has(ref)) this.answers.set(ref, reflogOf(this.branches.commonDirectory, ref));
    return this.answers.get(ref) ?? [];
  }

  /** The commits that `tips` have and `targets` lack. A target that does not exist is passed over. */
  private beyond(tips: string[], targets: string[]): Set<string> {
    return new Set(
      tips.length > 0 ? this.ask(["rev-list", "--ignore-missing", ...tips, "--not", ...targets, "--"]) : [],
    );
  }

  private ask(args: string[]): string[] {
    const key = args.join(" ");
    const lines =
      this.answers.get(key) ?? askGit(this.branches.commonDirectory, args)?.split("\n").filter(Boolean) ?? [];
    this.answers.set(key, lines);
    return lines;
  }
}
