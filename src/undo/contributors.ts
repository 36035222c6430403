import { filteredPaths, objectSizes } from "../checkout/files.ts";
import type { DirtyFile } from "../checkout/status.ts";
import { childOf } from "../system/byte-paths.ts";
import { toBytes } from "../system/text.ts";
import { type Authorship, type Step, stepsTo } from "./authors.ts";
import { blobIds } from "./destroyed.ts";
import { recordEndedCalls } from "./history.ts";

/** Null is somebody whom cdsh has not seen at work, which means the user. */
export type Contributor = Pick<Authorship, "session" | "owners"> | null;

/**
 * Everyone who has changed each file since it was last as git has it: in HEAD, or with `sinceIndex` in the index.
 * The last of them is not enough, since a session's edit may lie on top of the user's.
 */
export function contributorsTo(
  root: string,
  files: DirtyFile[],
  sinceIndex: boolean,
  limit: number,
): Map<DirtyFile, Contributor[]> {
  recordEndedCalls(root, limit);
  const top = toBytes(root);
  const steps = stepsTo(
    root,
    files.map(({ path }) => childOf(top, path)),
  );
  const trails = files.map((file) => ({
    file,
    ...trailOf(steps.get(childOf(top, file.path)) ?? [], sinceIndex ? file.inIndex : file.inHead),
  }));
  // HEAD may have moved meanwhile, so a trail also ends at any version that git has, but for one that is only staged.
  const unsure = trails.filter(({ trail, isWhole }) => trail.length > 0 && (!isWhole || hasSeveralAuthors(trail)));
  const asked = unsure.flatMap(({ trail }) => trail.flatMap(({ ids }) => ids));
  const known = asked.length > 0 ? objectSizes(root, asked) : null;
  // What a filter stores cannot be worked out here.
  const filtered =
    asked.length > 0
      ? filteredPaths(
          root,
          unsure.map(({ file }) => file.path),
        )
      : null;
  return new Map(
    trails.map(({ file, trail, isWhole }) => {
      const isKnown = (id: string): boolean => known?.has(id) === true && id !== file.inIndex;
      const end = trail.findIndex(({ ids }) => filtered?.has(file.path) || ids.some(isKnown));
      const authors = trail.slice(0, end < 0 ? undefined : end + 1).map(({ by }) => (by.session === null ? null : by));
      return [file, end < 0 && !isWhole ? [...authors, null] : authors];
    }),
  );
}

type Trail = { by: Authorship; ids: string[] }[];

/** The steps back to `base`, each with git's ids for what it found there. */
function trailOf(steps: Step[], base: string | undefined): { trail: Trail; isWhole: boolean } {
  const trail: Trail = [];
  for (const { by, before } of steps) {
    const ids = idsOf(before);
    trail.push({ by, ids });
    // Nothing was there, or nothing is known of it.
    if (ids.length === 0 || ids.includes(base ?? "")) return { trail, isWhole: true };
  }
  return { trail, isWhole: false };
}

function idsOf(entry: Step["before"]): string[] {
  try {
    return entry?.blob ? [entry.blob] : entry?.content ? blobIds(entry) : [];
  } catch {
    // The store has let that version go.
    return [];
  }
}

function hasSeveralAuthors(trail: Trail): boolean {
  return new Set(trail.map(({ by }) => by.session)).size > 1;
}
