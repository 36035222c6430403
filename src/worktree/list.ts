import { Branches, shortName } from "../checkout/bases.ts";
import { trustedCheckoutAt } from "../checkout/checkout.ts";
import { forksOf, joinedCommit } from "../checkout/distances.ts";
import { GitFailure, git, items } from "../checkout/git.ts";
import { type Listed, type Operation, tipOf } from "../checkout/listing.ts";
import type { Commit } from "../checkout/merged.ts";
import type { Reader } from "../checkout/reader.ts";
import { diffSince, uncommittedIn } from "../checkout/uncommitted.ts";
import { CdshError } from "../system/errors.ts";
import { printable } from "../system/text.ts";
import { MainLines } from "./main-lines.ts";
import { baseName, readerOf, type Standing, standingsOf } from "./standing.ts";

/** What a checkout holds. A number is null while it is not known. */
export interface Holdings {
  /** Uncommitted files. */
  changed: number | null;
  base: string | null;
  /** Its own commits. */
  ahead: number | null;
  /** The commits that it lacks of its base and of that one's upstream. */
  behind: number | null;
  /** Also null when the branch has no upstream. */
  unpushed: number | null;
  /** The base, or that one's upstream, when it has all of the branch's work. */
  mergedInto: string | null;
  /** `unreachable`: its folder does not answer. `unreadable`: git fails there. */
  state: Operation | "missing" | "unreachable" | "unreadable" | "locked" | null;
}

export interface Review {
  /** The newest of its own commits, newest first. */
  commits: { id: string; author: string; message: string }[];
  patch: Buffer;
}

const COMMITS_LISTED = 200;
const AT_ONCE = 6;
/** After this long, the next checkout is asked without waiting for a slow one. */
const PATIENCE_MS = 500;
const GIVE_UP_MS = 10_000;

/** What is known without git. */
export function firstHoldings({ operation, isLocked }: Listed): Holdings {
  return {
    changed: null,
    base: null,
    ahead: null,
    behind: null,
    unpushed: null,
    mergedInto: null,
    state: operation ?? (isLocked ? "locked" : null),
  };
}

/** One for each checkout, which must be of one repository. `onNews` is called whenever more is known of one. */
export async function holdingsOf(
  checkouts: Listed[],
  onNews?: (checkout: Listed, holdings: Holdings) => void,
  signal?: AbortSignal,
): Promise<Holdings[]> {
  const [first] = checkouts;
  if (first === undefined) return [];
  using reader = readerOf(first.commonDirectory);
  const known = new Map(checkouts.map((each) => [each, firstHoldings(each)]));
  const learn = (checkout: Listed, news: Partial<Holdings>): void => {
    const holdings = { ...(known.get(checkout) as Holdings), ...news };
    known.set(checkout, holdings);
    onNews?.(checkout, holdings);
  };
  const measure = async (): Promise<void> => {
    const subjects = checkouts.map((checkout) => ({ checkout }));
    const branches = new Branches(first.commonDirectory);
    const [standings, lines] = [await standingsOf(reader, branches, subjects), new MainLines(branches)];
    for (const [index, checkout] of checkouts.entries()) {
      const standing = standings[index];
      if (!standing) continue;
      const { behind, unpushed, mergedInto } = standing;
      learn(checkout, {
        base: baseName(standing),
        ahead: ownCommits(lines, checkout, standing).length,
        behind,
        unpushed,
        mergedInto: mergedInto && shortName(mergedInto),
      });
    }
  };
  const waiting = [...checkouts];
  const asked: Promise<void>[] = [];
  const look = async (): Promise<void> => {
    for (let next = waiting.shift(); next && !signal?.aborted; next = waiting.shift()) {
      const checkout = next;
      asked.push(filesOf(reader, checkout, signal).then((news) => learn(checkout, news)));
      await Promise.race([asked.at(-1), Bun.sleep(PATIENCE_MS)]);
    }
  };
  await Promise.all([...Array.from({ length: AT_ONCE }, look), measure()]);
  await Promise.all(asked);
  return [...known.values()];
}

/** All that a checkout holds beyond its base: its own commits, and what is uncommitted. `flags` are `git diff`'s. */
export async function reviewOf(checkout: Listed, flags: string[]): Promise<Review> {
  using reader = readerOf(checkout.commonDirectory);
  const { changed, state } = await filesOf(reader, checkout);
  if (changed === null) throw new CdshError(`${printable(checkout.root)} is ${state}.\nSee \`cdsh worktree list\`.`);
  // In the middle of a rebase, the files stand on another commit than the branch does.
  const tip = tipOf({ ...checkout, branch: null });
  const branches = new Branches(checkout.commonDirectory);
  const [standing] = await standingsOf(reader, branches, [{ checkout, tip }]);
  const own = standing ? ownCommits(new MainLines(branches), checkout, standing) : [];
  const fork = standing && (await joinedCommit(reader, await forksOf(reader, standing.tip, own)));
  const base = fork ?? git(checkout.commonDirectory, ["hash-object", "-t", "tree", "--stdin"]).trim();
  const ids = own.slice(0, COMMITS_LISTED).map(({ id }) => `${id}\n`);
  const log = ["log", "-z", "--no-walk=unsorted", "--stdin", "--format=%H%n%an%n%B"];
  const entries = ids.length > 0 ? items(await reader.run(log, { input: ids.join(""), encoding: "utf8" })) : [];
  const commits = entries.map((entry) => {
    const [id = "", author = "", ...message] = entry.split("\n");
    return { id, author, message: message.join("\n") };
  });
  return { commits, patch: Buffer.from(await diffSince(reader, checkout, base, flags), "latin1") };
}

function ownCommits(lines: MainLines, checkout: Listed, standing: Standing): Commit[] {
  // The main checkout's branch is compared only with its upstream.
  const foreign = new Set(checkout.isMain ? [] : lines.foreignCommits(checkout, standing)?.commits);
  return standing.own.filter((commit) => !foreign.has(commit));
}

/** The word for a list. A new branch is merged too, but has nothing to show for it. */
export function mergedLabel({ base, ahead, behind, mergedInto }: Holdings): string | null {
  if (mergedInto === null || !(ahead || behind)) return null;
  return mergedInto === base || !ahead ? "merged" : `merged in ${mergedInto}`;
}

/** This process looks at the folder only once git has come back from it. */
async function filesOf(reader: Reader, checkout: Listed, signal?: AbortSignal): Promise<Partial<Holdings>> {
  const limit = AbortSignal.any([AbortSignal.timeout(GIVE_UP_MS), ...(signal ? [signal] : [])]);
  const names = await uncommittedIn(reader, checkout, limit).catch((error) => {
    if (error instanceof GitFailure || limit.aborted) return null;
    throw error;
  });
  if (limit.aborted) return { state: "unreachable" };
  if (trustedCheckoutAt(checkout.root)?.gitDirectory !== checkout.gitDirectory) return { state: "missing" };
  return names ? { changed: names.length } : { state: "unreadable" };
}
