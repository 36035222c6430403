import { unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { writeAtomically } from "../system/atomic.ts";
import { attempt, succeeds } from "../system/errors.ts";
import { readText, stat } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { type Cache, cacheKeyOf, contentHashOf, contentStampOf } from "./cache.ts";
import { type DirectoryContext, isSameRepository } from "./context.ts";
import type { SourcePlan } from "./plan.ts";
import type { Layer, Problem } from "./source.ts";

// What a command gets, and what it is told, when a file is blocked or fails.

/**
 * The project's environment as commands last had it, since the values outside the project may be production's. A file
 * that was loaded as it is now, and is no longer trusted, has been switched off by the user, and leaves none.
 */
export function fallbackLayer(
  context: DirectoryContext,
  step: SourcePlan,
  cache: Cache,
  problem: Problem | undefined,
): Layer | null {
  if (context.isUntrusted) return null;
  const { inherited } = step;
  const place = placeOf(context, step);
  const lastLoad = cache.lastLoad(place);
  const untrustedFile = problem?.isUntrusted && problem.file;
  const hasLostTrust = lastLoad?.trust?.some((record) => stat(record) === null);
  if (
    untrustedFile &&
    (hasLostTrust || lastLoad?.contents.includes(contentHashOf(untrustedFile)) || inherited?.hasLoaded?.(untrustedFile))
  ) {
    cache.saveLastLoad(place, { layer: null, contents: [] });
    return null;
  }
  if (lastLoad) return lastLoad.layer;
  const belongsToProject =
    inherited !== null &&
    (isSameRepository(findCheckout(inherited.directory), context.checkout) ||
      context.folders.includes(inherited.directory) ||
      isWithin(inherited.directory, dirname(step.files[0] ?? "")));
  return belongsToProject ? inherited : null;
}

/** A name for the folder of the step's files, which is the same in every checkout of the repository. */
export function placeOf(
  { checkout, main, isUntrusted }: DirectoryContext,
  { source, files: [file = ""] }: SourcePlan,
): string {
  const root = [checkout?.root, main].find((each) => each && isWithin(file, each));
  return cacheKeyOf(
    source.mark,
    root && !isUntrusted ? [checkout?.commonDirectory, dirname(file.slice(root.length))] : dirname(file),
  );
}

/** The line for a problem, unless it has been told since these files last worked or changed. */
export function newProblemLine(
  cache: Cache,
  files: string[],
  { cause, remedy }: Problem,
  fallback: Layer | null,
): string | null {
  const state = cacheKeyOf(cause, files.map(contentStampOf));
  const [name, sparePath] = marksOf(cache, files);
  if (cache.folder.readLine(name) === state || attempt(() => readText(sparePath)) === state) return null;
  // Where neither mark can be written, each command is told.
  if (!succeeds(() => cache.folder.write(name, `${state}\n`))) attempt(() => writeAtomically(sparePath, state));
  const outcome = fallback ? "keep the project's earlier environment" : "run without it";
  return `${cause}, so commands ${outcome}${remedy ? `. ${remedy}` : ""}`;
}

export function forgetProblem(cache: Cache, files: string[]): void {
  const [name, sparePath] = marksOf(cache, files);
  cache.folder.remove(name);
  attempt(() => unlinkSync(sparePath));
}

/**
 * The two places for the mark that a problem has been told. In a host's sandbox only the temporary folder can be
 * written, and a mark, which holds only a hash, may lie there.
 */
function marksOf({ folder }: Cache, [file]: string[]): [name: string, sparePath: string] {
  const name = `told-${cacheKeyOf(folder.path, file)}`;
  return [name, `${process.env.TMPDIR || "/tmp"}/.cdsh-${name}`];
}
