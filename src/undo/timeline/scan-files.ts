import { findCheckout } from "../../checkout/checkout.ts";
import { parentOf, upwardsFrom, withRealParent } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { kindIn, type Stamp, stampOf } from "../../system/stamps.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";
import { Coverage, firstQuota, isReviewDue } from "../scan/coverage.ts";
import type { Difference, SkipReason } from "../scan/entry.ts";
import { GeneratedFolders, isRepositoryFolder } from "../scan/generated.ts";
import { type Amount, exceeds, measure } from "../scan/measure.ts";
import { Saver } from "../scan/save.ts";
import { Scan, type ScanRules } from "../scan/scan.ts";
import { dropUnreachable, foldersFrom, pathIn, skippedItemsIn, TOP_PATHS, type Tree } from "../scan/tree.ts";
import type { CheckpointContext } from "./context.ts";
import type { CheckpointRequest } from "./request.ts";
import type { Snapshot } from "./snapshot.ts";

// Brings the snapshot of a checkout, or of the named paths, up to date.

export interface Scanned {
  differences: Difference[];
  /** How much was read, from which `Snapshot.saveIfWorthwhile` decides whether to save the snapshot. */
  bytesRead: number;
  failure: string | null;
}

/** The most that is copied of a named path which the call does not destroy, such as a folder that it moves. */
const OPTIONAL_COPY_LIMIT: Amount = { files: 5000, bytes: 32 << 20 };
const MAX_NAMED_FILES = 200_000;

/** Scans a checkout. With a `focus`, only those paths need to be scanned. `targets` are scanned in any case. */
export function scanCheckout(
  snapshot: Snapshot,
  { limit, movedTo }: Pick<CheckpointRequest, "limit" | "movedTo">,
  focus: ByteString[] | null,
  targets: ByteString[],
  context: CheckpointContext,
): Scanned {
  const { root, head, tree } = snapshot;
  const top = toBytes(root);
  const checkout = findCheckout(root);
  const coverage = new Coverage(root, head.quota ?? firstQuota(limit), limit, context.onProgress);
  const saver = new Saver(limit / 2, checkout?.root === root ? checkout.commonDirectory : null, context.onProgress);
  const suspects = movedTo ? null : context.suspectsIn(snapshot);
  // A recorder whose hints are not reliable yet scans everything despite a focus, so that they are from then on.
  const isWhole = suspects === null && (focus === null || context.hints !== null || snapshot.isEmpty);
  const nestedRepositories = new Set<string>();
  let scan!: Scan;
  context.watching(snapshot, isWhole, (hooks) => {
    scan = new Scan(tree, {
      ...hooks,
      reasonToSkip: collectingRepositories(nestedRepositories, (path, stamp, known) =>
        coverage.reasonToSkip(path, stamp, known),
      ),
      save: (files) => saver.save(files),
      locate: movedTo === undefined ? undefined : (path) => (toBytes(movedTo) + path.slice(top.length)) as ByteString,
    });
    // A review decides anew which files fit in the store's limit.
    const needsReview = !movedTo && isReviewDue(coverage.quota, limit);
    scan.scanTops([top], head.tops, needsReview);
    scan.scanFolders(isWhole ? tree.keys() : [...(suspects ?? []), ...foldersAround(tree, focus ?? targets)]);
    if (scan.hasNewHardLink && suspects !== null) scan.scanFolders(tree.keys());
    const hasNewRules = scan.differences().some(({ path }) => path.endsWith("/.gitignore"));
    const rechecksSkipped = needsReview || hasNewRules || (coverage.isReviewed && head.quota);
    if (movedTo || !rechecksSkipped) return;
    coverage.renew();
    scan.scanFolders(
      tree.keys().filter((folder) => skippedItemsIn(tree.get(folder)).length > 0),
      true,
    );
  });
  const repositories = [...new Set([...head.repositories, ...nestedRepositories])];
  const hasUnloggedChanges =
    scan.hasUnlistedChanges || coverage.quota.at !== head.quota?.at || repositories.length > head.repositories.length;
  Object.assign(head, { tops: [top], quota: coverage.quota, repositories });
  if (saver.failure) context.scanWholeNextTime(snapshot);
  return outcomeOf(scan, saver, hasUnloggedChanges);
}

/** Scans `tops`, the paths outside checkouts that open calls name. `needed` are those that a call will destroy. */
export function scanNamed(
  snapshot: Snapshot,
  { limit, needed = [] }: CheckpointRequest,
  tops: ByteString[],
  context: CheckpointContext,
): Scanned {
  const { head, tree } = snapshot;
  const generated = new GeneratedFolders();
  const nestedRepositories = new Set<string>();
  const topPaths = new Set(tops);
  const neededPaths = new Set(needed);
  const budgets = {
    needed: { files: MAX_NAMED_FILES, bytes: limit },
    others: { ...OPTIONAL_COPY_LIMIT, bytes: Math.min(OPTIONAL_COPY_LIMIT.bytes, limit) },
  };
  const reasonToSkip: ScanRules["reasonToSkip"] = (path, stamp) => {
    const reason = reasonForNamed(path, stamp, topPaths.has(path), generated);
    if (reason || !topPaths.has(path)) return reason;
    const budget = neededPaths.has(path) ? budgets.needed : budgets.others;
    const amount = measure(path, {
      most: budget,
      maxFileBytes: Number.POSITIVE_INFINITY,
      generated,
      onProgress: context.onProgress,
    });
    if (exceeds(amount, budget)) return "large";
    budget.files -= amount.files;
    budget.bytes -= amount.bytes;
    return undefined;
  };
  const saver = new Saver(limit, null, context.onProgress);
  const scan = new Scan(tree, {
    reasonToSkip: collectingRepositories(nestedRepositories, reasonToSkip),
    save: (files) => saver.save(files),
    // What is reached through a link that has appeared since is another file.
    isHidden: (path) => topPaths.has(path) && withRealParent(path) !== path,
    onVisit: context.onProgress,
  });
  // The known tops are scanned first, since a new top above one of them would hide its differences.
  scan.scanTops(
    head.tops.filter((path) => topPaths.has(path)),
    head.tops,
    false,
  );
  dropUnreachable(tree);
  scan.scanFolders(tree.keys());
  scan.scanTops(tops, head.tops, true);
  Object.assign(head, { tops, repositories: [...new Set([...head.repositories, ...nestedRepositories])] });
  return outcomeOf(scan, saver, true);
}

function reasonForNamed(
  path: ByteString,
  stamp: Stamp,
  isTop: boolean,
  generated: GeneratedFolders,
): SkipReason | undefined {
  if (kindIn(stamp) !== "folder") return undefined;
  if (isRepositoryFolder(path)) return "repository";
  return generated.has(path) || (isTop && generated.surrounds(path)) ? "remade" : undefined;
}

function collectingRepositories(
  repositories: Set<string>,
  reasonToSkip: ScanRules["reasonToSkip"],
): ScanRules["reasonToSkip"] {
  return (path, stamp, known) => {
    const reason = reasonToSkip(path, stamp, known);
    if (reason === "repository") repositories.add(toText(path));
    return reason;
  };
}

function outcomeOf(scan: Scan, { bytesRead, failure }: Saver, hasUnloggedChanges: boolean): Scanned {
  const differences = scan.differences();
  return {
    differences,
    failure,
    bytesRead: hasUnloggedChanges ? Number.POSITIVE_INFINITY : bytesRead + differences.length * 256,
  };
}

/** The folders whose listings say what is at and below these paths. */
function foldersAround(tree: Tree, paths: ByteString[]): Set<ByteString> {
  const folders = new Set(paths.flatMap((path) => [...foldersFrom(tree, path)]));
  for (const parent of new Set(paths.map(parentOf))) {
    for (const folder of upwardsFrom(parent).filter((each) => tree.has(each))) {
      folders.add(folder);
      if (kindIn(attempt(() => stampOf(folder))) === "folder") break;
    }
  }
  return folders;
}

/** What has no copy at, above or below these paths. A skipped folder above a path is reported as the path itself. */
export function skippedAt(tree: Tree, paths: ByteString[]): { path: ByteString; reason: SkipReason }[] {
  const decoded = new Map<ByteString, Map<ByteString, SkipReason>>();
  const skippedIn = (folder: ByteString): Map<ByteString, SkipReason> => {
    if (!decoded.has(folder)) {
      const items = skippedItemsIn(tree.get(folder));
      decoded.set(folder, new Map(items.map(({ name, skipped }) => [pathIn(folder, name), skipped as SkipReason])));
    }
    return decoded.get(folder) as Map<ByteString, SkipReason>;
  };
  return paths.flatMap((path) => {
    if (tree.has(path))
      return [...foldersFrom(tree, path)].flatMap((folder) =>
        [...skippedIn(folder)].map(([below, reason]) => ({ path: below, reason })),
      );
    const reasons = upwardsFrom(path).map(
      (each) => skippedIn(parentOf(each)).get(each) ?? skippedIn(TOP_PATHS).get(each),
    );
    const reason = reasons.find(Boolean);
    return reason ? { path, reason } : [];
  });
}
