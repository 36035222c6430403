import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";

/** Runs a check in a temporary folder, which it removes afterwards. */
export async function inScratchFolder<Result>(check: (folder: string) => Result | Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(`${tmpdir()}/cdsh-doctor-`));
  try {
    return await check(folder);
  } finally {
    // A background cdsh that the check has started may still be writing there.
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
