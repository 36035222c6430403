// Keeps memory low in long synchronous loops.

const FILES_PER_COLLECTION = 15_000;

let filesSinceCollection = 0;

/**
 * Counts files that were processed, and collects garbage after every so many. The runtime collects by itself only once
 * the garbage is several times what is in use, and a synchronous loop gives it no other chance.
 */
export function collectGarbageAfter(files = 1): void {
  filesSinceCollection += files;
  if (filesSinceCollection < FILES_PER_COLLECTION) return;
  filesSinceCollection = 0;
  Bun.gc(true);
}
