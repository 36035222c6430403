import type { Difference } from "../scan/entry.ts";

// Which copies go first when the store is full. Pure.

/** A content that only changes still refer to. */
export interface Version {
  id: string;
  bytes: number;
  /** When it was last in a file. */
  at: number;
  /** Its file was made anew again and again, and this is not what it held at first. */
  isRewritten: boolean;
  /** One of its paths. */
  path: Difference["path"];
}

export interface Facts {
  isInGit(version: Version): boolean;
  isIgnored(version: Version): boolean;
}

/** A file with so many changes is a build's output, a database or a log. */
const REWRITES = 3;

/** `steps` are oldest first. */
export function versionsIn(steps: (Difference & { at: number })[]): Map<string, Version> {
  const versions = new Map<string, Version>();
  for (const [path, own] of Map.groupBy(steps, (step) => step.path)) {
    const first = own[0]?.before?.content;
    for (const { before, after, at } of own) {
      for (const { content: id, size } of [before, after].filter((entry) => entry !== null)) {
        if (id === undefined) continue;
        const isRewritten = own.length >= REWRITES && id !== first && versions.get(id)?.isRewritten !== false;
        versions.set(id, { id, bytes: size, at: Math.max(at, versions.get(id)?.at ?? 0), isRewritten, path });
      }
    }
  }
  return versions;
}

/**
 * In tiers, the least valuable first: what git still has; older versions of ignored files that keep being rewritten; the
 * same of other files; and the only copy of anything else. In each, what frees the most and is the oldest goes first.
 */
export function evictionTiers(versions: Version[], facts: Facts, now: number): Version[][] {
  const tierOf = (version: Version): number =>
    facts.isInGit(version) ? 0 : !version.isRewritten ? 3 : facts.isIgnored(version) ? 1 : 2;
  const weight = ({ bytes, at }: Version): number => bytes * (now - at + 1);
  const tiers = Map.groupBy(
    versions.toSorted((a, b) => weight(b) - weight(a)),
    tierOf,
  );
  return [0, 1, 2, 3].map((tier) => tiers.get(tier) ?? []);
}
