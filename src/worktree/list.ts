import { trustedCheckoutAt } from "../checkout/checkout.ts";
import { distancesTo } from "../checkout/distances.ts";
import { GitFailure, git } from "../checkout/git.ts";
import { branchIn, type Listed, type Operation, tipOf } from "../checkout/listing.ts";
import { Reader } from "../checkout/reader.ts";
import { diffSince, uncommittedIn } from "../checkout/uncommitted.ts";
import { stateDirectory } from "../session/locations.ts";
import { CdshError } from "../system/errors.ts";
import { printable } from "../system/text.ts";

/** What a checkout holds. A number is null while it is not known. */
export interface Holdings {
  /** Uncommitted files. */
  changed: number | null;
  /** In commits, from the main checkout's branch. */
  ahead: number | null;
  behind: number | null;
  merged: boolean;
  /** `unreachable`: its folder does not answer. `unreadable`: git fails there. */
  state: Operation | "missing" | "unreachable" | "unreadable" | "locked" | null;
}

const AT_ONCE = 6;
/** After this long, the next checkout is asked without waiting for a slow one. */
const PATIENCE_MS = 500;
const GIVE_UP_MS = 10_000;

export function readerOf(commonDirectory: string): Reader {
  return new Reader(commonDirectory, `${stateDirectory()}/scratch`);
}

/** What is known without git. */
export function firstHoldings({ operation, isLocked }: Listed): Holdings {
  return { changed: null, ahead: null, behind: null, merged: false, state: operation ?? (isLocked ? "locked" : null) };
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
    const target = branchIn(first.commonDirectory);
    const distances = await distancesTo(reader, targetOf(first), checkouts.map(tipOf));
    for (const [index, checkout] of checkouts.entries()) {
      const { ahead = null, behind = null, merged = false } = distances[index] ?? {};
      const isTarget = checkout.isMain || (target !== null && checkout.branch === target);
      learn(checkout, { ahead, behind, merged: merged && !isTarget });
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
  await Promise.all([measure(), ...Array.from({ length: AT_ONCE }, look)]);
  await Promise.all(asked);
  return [...known.values()];
}

/** All that a checkout holds beyond the commit where it left the main checkout's branch. `flags` are `git diff`'s. */
export async function diffOf(checkout: Listed, flags: string[] = []): Promise<Buffer> {
  using reader = readerOf(checkout.commonDirectory);
  const { changed, state } = await filesOf(reader, checkout);
  if (changed === null) throw new CdshError(`${printable(checkout.root)} is ${state}.\nSee \`cdsh worktree list\`.`);
  // In the middle of a rebase, the files stand on another commit than the branch does.
  const [distance] = await distancesTo(reader, targetOf(checkout), [tipOf({ ...checkout, branch: null })]);
  const base = distance?.base ?? git(checkout.commonDirectory, ["hash-object", "-t", "tree", "--stdin"]).trim();
  return Buffer.from(await diffSince(reader, checkout, base, flags), "latin1");
}

function targetOf(checkout: Listed): string {
  return tipOf({ ...checkout, isMain: true, branch: branchIn(checkout.commonDirectory) });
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
