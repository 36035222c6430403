import type { Difference } from "../scan/entry.ts";

// Decides which copies are deleted first when the store is full, as pure functions.

/** A version of a file that a recorded change refers to. */
export interface StoredVersion {
  id: string;
  bytes: number;
  /** When a file last had this content. */
  at: number;
  /** The file was rewritten again and again, and this version is not its first. */
  isRewritten: boolean;
  /** A path that had this content. */
  path: Difference["path"];
}

export interface VersionFacts {
  isInGit(version: StoredVersion): boolean;
  isIgnored(version: StoredVersion): boolean;
}

/** A file with this many changes is a build's output, a database or a log. */
const MIN_REWRITES = 3;
const TIERS = ["in git", "rewritten and ignored", "rewritten", "only copy"] as const;

/** Collects the versions on both sides of each step, by content id. `steps` are oldest first. */
export function versionsIn(steps: (Difference & { at: number })[]): Map<string, StoredVersion> {
  const versions = new Map<string, StoredVersion>();
  for (const [path, stepsOfPath] of Map.groupBy(steps, (step) => step.path)) {
    const firstId = stepsOfPath[0]?.before?.content;
    for (const { before, after, at } of stepsOfPath) {
      for (const { content: id, size } of [before, after].filter((entry) => entry !== null)) {
        if (id === undefined) continue;
        // A content that several paths had counts as rewritten only if it is so at all of them.
        const isRewritten =
          stepsOfPath.length >= MIN_REWRITES && id !== firstId && versions.get(id)?.isRewritten !== false;
        versions.set(id, { id, bytes: size, at: Math.max(at, versions.get(id)?.at ?? 0), isRewritten, path });
      }
    }
  }
  return versions;
}

/**
 * Sorts versions into tiers, least valuable first: what git still has; versions of ignored files that keep being
 * rewritten; the same of other files; the only copy of anything else. In a tier, the largest size × age comes first.
 */
export function evictionTiers(versions: StoredVersion[], facts: VersionFacts, now: number): StoredVersion[][] {
  const tierOf = (version: StoredVersion): (typeof TIERS)[number] => {
    if (facts.isInGit(version)) return "in git";
    if (!version.isRewritten) return "only copy";
    return facts.isIgnored(version) ? "rewritten and ignored" : "rewritten";
  };
  const weight = ({ bytes, at }: StoredVersion): number => bytes * (now - at + 1);
  const tiers = Map.groupBy(
    versions.toSorted((a, b) => weight(b) - weight(a)),
    tierOf,
  );
  return TIERS.map((tier) => tiers.get(tier) ?? []);
}
