import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { askGit } from "../../checkout/git.ts";
import { attempt } from "../../system/errors.ts";

// Takes one change out of a text file and keeps the later edits, by a three-way merge.

export const MAX_MERGED_BYTES = 8 << 20;

/** Returns `now` with the edit from `before` to `after` taken out. Null on a conflict, and for a binary file. */
export function mergeBack(now: Buffer, after: Buffer, before: Buffer): Buffer | null {
  const texts = { now, after, before };
  if (Object.values(texts).some((bytes) => bytes.includes(0))) return null;
  const folder = attempt(() => mkdtempSync(`${process.env.TMPDIR || "/tmp"}/cdsh-merge-`));
  if (folder === null) return null;
  try {
    for (const [name, bytes] of Object.entries(texts)) writeFileSync(`${folder}/${name}`, bytes);
    const variables = { GIT_CEILING_DIRECTORIES: folder };
    const isClean = askGit(folder, ["merge-file", "--quiet", "now", "after", "before"], { variables }) !== null;
    return isClean ? readFileSync(`${folder}/now`) : null;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
