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

// When a file such as `.envrc` is blocked or fails: the environment that commands get instead, and the warning.

/**
 * Returns the project's last layer that loaded, from the cache or else from the host's environment. Without it,
 * commands would use the outer shell's values, which may point at production. If the user has revoked trust in the
 * file, that layer is erased from the cache, and the result is null.
 */
export function fallbackLayer(
  context: DirectoryContext,
  step: SourcePlan,
  cache: Cache,
  problem: Problem | undefined,
): Layer | null {
  if (context.isUntrusted) return null;
  const { inherited } = step;
  const key = lastLoadKeyOf(context, step);
  const lastLoad = cache.lastLoad(key);
  const untrustedFile = problem?.isUntrusted && problem.file;
  const hasLostTrust = lastLoad?.trust?.some((record) => stat(record) === null);
  // An edit also costs a file its trust. But if the same content has loaded before, the user must have revoked it.
  const hasLoadedUnedited = (file: string): boolean | undefined =>
    lastLoad?.contents.includes(contentHashOf(file)) || inherited?.hasLoaded?.(file);
  if (untrustedFile && (hasLostTrust || hasLoadedUnedited(untrustedFile))) {
    cache.saveLastLoad(key, { layer: null, contents: [] });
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

/** The cache key for a source and the folder of its nearest file. All trusted checkouts of a repository share it. */
export function lastLoadKeyOf(
  { checkout, main, isUntrusted }: DirectoryContext,
  { source, files: [file = ""] }: SourcePlan,
): string {
  const root = [checkout?.root, main].find((each) => each && isWithin(file, each));
  const folder = root && !isUntrusted ? [checkout?.commonDirectory, dirname(file.slice(root.length))] : dirname(file);
  return cacheKeyOf(source.mark, folder);
}

/**
 * Returns the warning for a problem, and records it as reported. Returns null if the same problem has been reported
 * since these files last loaded or changed.
 */
export function claimProblemMessage(
  cache: Cache,
  files: string[],
  { cause, remedy }: Problem,
  fallback: Layer | null,
): string | null {
  const fingerprint = cacheKeyOf(cause, files.map(contentStampOf));
  const [nameInCache, temporaryPath] = reportedFilesOf(cache, files);
  if (cache.folder.readLine(nameInCache) === fingerprint || attempt(() => readText(temporaryPath)) === fingerprint)
    return null;
  // If neither file can be written, every command gets the warning.
  if (!succeeds(() => cache.folder.write(nameInCache, `${fingerprint}\n`)))
    attempt(() => writeAtomically(temporaryPath, fingerprint));
  const outcome = fallback ? "keep the project's earlier environment" : "run without it";
  return `${cause}, so commands ${outcome}${remedy ? `. ${remedy}` : ""}`;
}

export function forgetProblem(cache: Cache, files: string[]): void {
  const [nameInCache, temporaryPath] = reportedFilesOf(cache, files);
  cache.folder.remove(nameInCache);
  attempt(() => unlinkSync(temporaryPath));
}

/**
 * The two files that can record that a problem has been reported. The second is for a host's sandbox, where only the
 * temporary folder is writable. The record holds only a hash, so it is safe there.
 */
function reportedFilesOf({ folder }: Cache, [file]: string[]): [nameInCache: string, temporaryPath: string] {
  const name = `told-${cacheKeyOf(folder.path, file)}`;
  return [name, `${process.env.TMPDIR || "/tmp"}/.cdsh-${name}`];
}
