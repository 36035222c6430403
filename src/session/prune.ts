import { writeAtomically } from "../system/atomic.ts";
import { factsOf, namesIn } from "../system/files.ts";
import { FILES, sessionsDirectory, stateDirectory } from "./locations.ts";
import { readRecordFile } from "./record.ts";
import { emptyFolder, withSessionLock } from "./store.ts";

const HOUR_MS = 3_600_000;
const UNUSED_MS = 30 * 24 * HOUR_MS;
const BUDGET_MS = 50;

/** At most once an hour, and briefly. Called when a session is first seen, which is what makes the store grow. */
export function pruneIfDue(): void {
  const marker = `${stateDirectory()}/pruned`;
  if (Date.now() - (factsOf(marker)?.modifiedAt ?? 0) < HOUR_MS) return;
  writeAtomically(marker, "");
  pruneSessions(BUDGET_MS);
}

/** Forgets sessions unused for 30 days, keeping their guards. */
export function pruneSessions(budgetMs: number = Number.POSITIVE_INFINITY): void {
  const root = sessionsDirectory();
  const names = namesIn(root);
  const deadline = performance.now() + budgetMs;
  // A random start lets runs that end early cover the whole store between them.
  const first = Math.floor(Math.random() * names.length);
  for (let step = 0; step < names.length && performance.now() < deadline; step++) {
    const folder = `${root}/${names[(first + step) % names.length]}`;
    if (isUnused(folder)) pruneFolder(folder);
  }
}

function isUnused(folder: string): boolean {
  const facts = factsOf(`${folder}/${FILES.record}`) ?? factsOf(folder);
  return facts !== null && Date.now() - facts.modifiedAt > UNUSED_MS;
}

function pruneFolder(folder: string): void {
  try {
    const record = readRecordFile(`${folder}/${FILES.record}`);
    withSessionLock(folder, 0, () => {
      if (record === null || isUnused(folder)) emptyFolder(folder, { keepGuard: true });
    });
  } catch {
    // In use, read-only, damaged or from a newer cdsh: not ours to remove.
  }
}
