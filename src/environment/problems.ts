import { dirname } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { writeAtomically } from "../system/atomic.ts";
import { readText, stat } from "../system/files.ts";
import { cString, libc } from "../system/libc.ts";
import { isWithin } from "../system/paths.ts";
import { type Cache, contentOf, keyOf, stampOf } from "./cache.ts";
import type { Step } from "./plan.ts";
import { isSameRepository, type Site } from "./site.ts";
import type { Layer, Problem } from "./source.ts";

// What a command gets, and what it is told, when a file is blocked or fails.

/**
 * The project's environment as commands last had it, since the values outside the project may be production's. A file
 * that was loaded as it is now, and is no longer trusted, has been switched off by the user, and leaves none.
 */
export function earlierLayer(site: Site, step: Step, cache: Cache, problem: Problem | undefined): Layer | null {
  if (site.isUntrusted) return null;
  const { inherited } = step;
  const place = placeOf(site, step);
  const last = cache.lastLoad(place);
  const file = problem?.isOfTrust && problem.file;
  const hasLostTrust = last?.trust?.some((record) => stat(record) === null);
  if (file && (hasLostTrust || last?.contents.includes(contentOf(file)) || inherited?.hasLoaded?.(file))) {
    cache.saveLastLoad(place, { layer: null, contents: [] });
    return null;
  }
  if (last) return last.layer;
  const isProjects =
    inherited !== null &&
    (isSameRepository(findCheckout(inherited.directory), site.checkout) ||
      site.folders.includes(inherited.directory) ||
      isWithin(inherited.directory, dirname(step.files[0] ?? "")));
  return isProjects ? inherited : null;
}

/** A name for the folder of the step's files, which is the same in every checkout of the repository. */
export function placeOf({ checkout, main, isUntrusted }: Site, { source, files: [file = ""] }: Step): string {
  const root = [checkout?.root, main].find((each) => each && isWithin(file, each));
  return keyOf(
    source.mark,
    root && !isUntrusted ? [checkout?.commonDirectory, dirname(file.slice(root.length))] : dirname(file),
  );
}

/** The line for a problem, unless it has been told since these files last worked or changed. */
export function untoldLine(
  cache: Cache,
  files: string[],
  { cause, remedy }: Problem,
  isCovered: boolean,
): string | null {
  const outcome = isCovered ? "keep the project's earlier environment" : "run without it";
  return isUntold(cache, files, cause) ? `${cause}, so commands ${outcome}${remedy ? `. ${remedy}` : ""}` : null;
}

/** True only the first time for these files, as they are now. */
export function isUntold(cache: Cache, files: string[], cause: string): boolean {
  const state = keyOf(cause, files.map(safeStamp));
  const [name, spare] = marksOf(cache, files);
  if (cache.folder.readLine(name) === state || safeText(spare) === state) return false;
  try {
    cache.folder.write(name, `${state}\n`);
  } catch {
    try {
      writeAtomically(spare, state);
    } catch {
      // Nothing can be written, so each command is told.
    }
  }
  return true;
}

export function forgetProblem(cache: Cache, files: string[]): void {
  const [name, spare] = marksOf(cache, files);
  cache.folder.remove(name);
  libc.unlink(cString(spare));
}

/** In a host's sandbox only its temporary folder can be written. A mark holds only a hash, so it may lie there. */
function marksOf({ folder }: Cache, [file]: string[]): [name: string, spare: string] {
  const name = `told-${keyOf(folder.path, file)}`;
  return [name, `${process.env.TMPDIR || "/tmp"}/.cdsh-${name}`];
}

function safeStamp(path: string): string {
  try {
    return stampOf(path);
  } catch {
    return "unreadable";
  }
}

function safeText(path: string): string | null {
  try {
    return readText(path);
  } catch {
    return null;
  }
}
