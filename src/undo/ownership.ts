import { findCheckout } from "../checkout/checkout.ts";
import { blobsAt, filteredPaths } from "../checkout/files.ts";
import { recentHeads } from "../checkout/refs.ts";
import { recordOf } from "../session/activity/presence.ts";
import { childOf } from "../system/byte-paths.ts";
import { attempt } from "../system/errors.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { kindIn, stampOf } from "../system/stamps.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import { hasToItself } from "./own-checkouts.ts";
import { type Entry, entryOf } from "./scan/entry.ts";
import { hashFile, idOf } from "./store/contents.ts";
import { ContentReader } from "./store/reader.ts";
import { Authors, type Authorship, type Verdict, verdictsOn } from "./timeline/authors.ts";
import { readRecords } from "./timeline/log.ts";
import type { StoredRecord } from "./timeline/record.ts";

// Works out whose uncommitted work a file holds, from the timeline's authors and from what git has committed.

export interface Version {
  path: ByteString;
  entry: Entry | null;
  /** Git's blob id for the version that the uncommitted edits started from, where that is known. */
  base?: string;
}

/** HEAD may have moved since the work began, so the versions in its most recent commits count as committed too. */
const RECENT_COMMITS = 20;
const MAX_GIT_LOOKUPS = 500;
const MAX_TEXT_BYTES = 4 << 20;

/** The paths among `versions` that changed while a call ran, but may as well be the user's work. */
export function pathsPossiblyByUser(root: string, versions: Version[]): ByteString[] {
  const inside = versions
    .filter(({ path }) => isWithin(path, toBytes(root)) && !path.includes("/.git/"))
    .slice(0, MAX_GIT_LOOKUPS);
  const owners = inside.length > 0 ? ownersOf(root, inside) : [];
  return inside.filter((_, index) => owners[index]?.[0]?.mayBeUsers).map(({ path }) => path);
}

export function versionOnDisk(path: ByteString, base?: string): Version {
  const stamp = attempt(() => stampOf(path));
  const kind = kindIn(stamp);
  const content = kind === "file" || kind === "link" ? (hashFile(path, kind === "link") ?? undefined) : undefined;
  return { path, base, entry: stamp && kind && entryOf({ stamp, content }) };
}

/** For each version, its authors, newest first. With `skipsCommitted`, a version that is committed has none. */
export function ownersOf(
  root: string,
  versions: Version[],
  { records = readRecords(root), skipsCommitted = false }: { records?: StoredRecord[]; skipsCommitted?: boolean } = {},
): Verdict[][] {
  const authors = new Authors(records);
  const bases = new Map(versions.map(({ path, base }) => [path, base]));
  const isBase = (path: ByteString, { content }: Entry): boolean =>
    content !== undefined && content === bases.get(path);
  let histories = versions.map(({ path, entry }) => authors.of(path, entry, isBase));
  const needingGit = versions.filter(
    ({ path }, index) => skipsCommitted || isMixed(histories[index] ?? []) || authors.hasChangedTwice(path),
  );
  if (needingGit.length > 0) {
    const steps = histories.filter(isMixed).flat();
    const paths = [
      ...new Set([...needingGit.map(({ path }) => path), ...steps.flatMap(({ found }) => found?.path ?? [])]),
    ];
    const wasCommitted = committedTest(root, paths.slice(0, MAX_GIT_LOOKUPS));
    const isCommitted = (path: ByteString, entry: Entry): boolean =>
      isBase(path, entry) || wasCommitted(path, entry, authors);
    histories = versions.map(({ path, entry }) =>
      skipsCommitted && entry && isCommitted(path, entry) ? [] : authors.of(path, entry, isCommitted),
    );
  }
  const aloneBySession = new Map<string, boolean>();
  const isAlone = (session: string): boolean => {
    if (!aloneBySession.has(session)) {
      const record = recordOf(session);
      aloneBySession.set(session, record !== null && hasToItself(record, root));
    }
    return aloneBySession.get(session) === true;
  };
  const beforeCarry = ownersBeforeCarries(root, histories.flat());
  return histories.map((history) =>
    verdictsOn(history, isAlone).flatMap((verdict, index) => beforeCarry.get(history[index]) ?? verdict),
  );
}

/** For each step that carried a file here, the owners that the file had in the checkout that it came from. */
function ownersBeforeCarries(root: string, steps: Authorship[]): Map<Authorship | undefined, Verdict[]> {
  const owners = new Map<Authorship | undefined, Verdict[]>();
  const carried = steps.filter(({ call }) => call?.carriedFrom && call.checkout === root);
  for (const ofCall of Map.groupBy(carried, ({ call }) => call?.name).values()) {
    const { carriedFrom = "", at = 0 } = ofCall[0]?.call ?? {};
    const versions = ofCall
      .flatMap(({ made }) => made ?? [])
      .map(({ path, after }) => ({
        path: childOf(toBytes(carriedFrom), pathBelow(path, toBytes(root))),
        entry: after,
      }));
    const records = readRecords(carriedFrom).filter((record) => (record.call ?? record).at < at);
    ownersOf(carriedFrom, versions, { records }).forEach((verdicts, index) => {
      owners.set(ofCall[index], verdicts);
    });
  }
  return owners;
}

/** Whether a file's history has several authors. A commit in between could then rule some of them out. */
function isMixed(history: Authorship[]): boolean {
  return history.length > 1;
}

/** Returns a test for whether a version of one of `paths` is in HEAD or in a commit that HEAD was recently at. */
function committedTest(
  root: string,
  paths: ByteString[],
): (path: ByteString, entry: Entry, authors: Authors) => boolean {
  const checkout = findCheckout(root);
  if (checkout?.root !== root) return () => false;
  const relativePath = (path: ByteString): ByteString => pathBelow(path, toBytes(root));
  const commits = [...new Set(["HEAD", ...recentHeads(checkout, RECENT_COMMITS)])];
  const blobs = blobsAt(root, commits, paths.map(relativePath));
  const filtered = filteredPaths(root, paths.map(relativePath));
  return (path, { content, size }, authors) => {
    const committedIds = blobs.get(relativePath(path));
    if (content === undefined || committedIds === undefined) return false;
    // What a git filter stores cannot be worked out here, so the timeline's first version counts as the committed one.
    if (filtered.has(relativePath(path))) return authors.firstVersionOf(path)?.content === content;
    if (committedIds.has(content)) return true;
    if (size > MAX_TEXT_BYTES) return false;
    // Git may have committed the file with its line endings converted.
    const bytes = new ContentReader([]).wholeOrNull(content);
    if (!bytes?.includes("\r\n")) return false;
    return committedIds.has(idOf(Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1")));
  };
}
