import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { hashedName } from "../../session/store/locations.ts";
import { folderOf, isFileAt, isPlainFolder, lstatIn, pathIn } from "../names.ts";
import { freeNamesIn } from "./ignored.ts";
import { ensureWorkFolder, removeWorkFolder } from "./plan.ts";
import type { SetupRecord } from "./setup-record.ts";
import { SET_ASIDE_PREFIX, UNFINISHED_FOLDER } from "./unfinished.ts";

// Brings back local files as the set-up left them. The main checkout's copies would name its database.

/** Writes those of `names` that the worktree lacks, and returns them. */
export function restoreMissingFiles(root: string, { files }: SetupRecord, names: string[]): string[] {
  const missing = freeNamesIn(root, names);
  for (const name of missing) {
    mkdirSync(pathIn(root, folderOf(name)), { recursive: true });
    writeFileSync(pathIn(root, name), files[name] ?? "", { encoding: "base64", mode: 0o600, flag: "wx" });
  }
  return missing;
}

/** Runs `work` while the files that the set-up changed are as it left them. The present ones come back afterwards. */
export async function withSetupFiles<Result>(
  root: string,
  record: SetupRecord,
  work: () => Promise<Result>,
): Promise<Result> {
  putBackSetAsideFiles(root, record);
  try {
    for (const name of record.changed.filter((each) => isFileAt(root, each))) {
      ensureWorkFolder(root);
      renameSync(pathIn(root, name), pathIn(root, setAsideName(name)));
    }
    const written = restoreMissingFiles(root, record, record.changed);
    try {
      return await work();
    } finally {
      for (const name of written) if (isFileAt(root, name)) rmSync(pathIn(root, name));
    }
  } finally {
    putBackSetAsideFiles(root, record);
  }
}

/** Also finishes a `withSetupFiles` that was killed. */
export function putBackSetAsideFiles(root: string, { changed }: SetupRecord): void {
  const names = changed.filter((name) => lstatIn(root, setAsideName(name)) && isPlainFolder(root, folderOf(name)));
  if (names.length === 0) return;
  ensureWorkFolder(root);
  for (const name of names) renameSync(pathIn(root, setAsideName(name)), pathIn(root, name));
  removeWorkFolder(root);
}

function setAsideName(name: string): string {
  return `${UNFINISHED_FOLDER}/${SET_ASIDE_PREFIX}${hashedName(name)}`;
}
