// Keeps memory low in long synchronous loops.

const EVERY = 15_000;

let done = 0;

/**
 * For work on each of very many files. The runtime collects by itself only once the garbage is several times what is in
 * use, and a synchronous loop gives it no other chance.
 */
export function collectGarbageAfter(files = 1): void {
  done += files;
  if (done < EVERY) return;
  done = 0;
  Bun.gc(true);
}
