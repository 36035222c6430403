import { copyFileSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { isFile } from "../../system/files.ts";
import { realPath } from "../../system/native-files.ts";
import { toText } from "../../system/text.ts";
import { trackedFilesIn } from "../dependencies/installs.ts";
import { folderOf, isFileAt, isPlainFolder, lstatIn, pathIn } from "../names.ts";
import { freeNamesIn } from "./ignored.ts";
import { localFilesIn } from "./local-files.ts";
import { ensureWorkFolder, removeWorkFolder } from "./plan.ts";
import type { SetupRecord } from "./setup-record.ts";
import { SET_ASIDE_FOLDER, UNFINISHED_FOLDER } from "./unfinished.ts";

// The local files that a set-up and its teardown work with. The main checkout's copies would name its database.

/** Writes those of `names` that the worktree lacks, and returns them. */
export function restoreMissingFiles(root: string, { files }: SetupRecord, names: string[]): string[] {
  const missing = freeNamesIn(root, names);
  for (const name of missing) {
    mkdirSync(pathIn(root, folderOf(name)), { recursive: true });
    writeFileSync(pathIn(root, name), files[name] ?? "", { encoding: "base64", mode: 0o600, flag: "wx" });
  }
  return missing;
}

/** Replaces each local file that is a link to an untracked file by a copy, so that a set-up writes only its own. */
export function copyLinkedFiles(root: string, source: string | null): void {
  const links = localFilesIn(root, source).filter((name) => lstatIn(root, name)?.isSymbolicLink());
  if (links.length === 0) return;
  const tracked = new Set(trackedFilesIn(root).map((name) => `${root}/${toText(name)}`));
  for (const name of links) {
    // A link to an ignored file leads nowhere in the worktree, so the source's is read.
    const target = realPath(`${root}/${toText(name)}`) ?? (source && realPath(`${source}/${toText(name)}`));
    if (!target || tracked.has(target) || !isFile(target)) continue;
    const temporary = `${ensureWorkFolder(root)}/link.new`;
    rmSync(temporary, { force: true });
    copyFileSync(target, temporary);
    renameSync(temporary, pathIn(root, name));
  }
}

/**
 * Runs `work` while the files that the set-up changed are as it left them, and later local files are absent. The present
 * ones come back afterwards.
 */
export async function withSetupFiles<Result>(
  root: string,
  record: SetupRecord,
  work: () => Promise<Result>,
): Promise<Result> {
  putBackSetAsideFiles(root);
  try {
    const later = localFilesIn(root, record.source).filter((name) => !record.names.includes(name));
    for (const name of [...record.changed, ...later].filter((each) => isFileAt(root, each))) {
      const setAside = `${ensureWorkFolder(root)}/${SET_ASIDE_FOLDER}`;
      mkdirSync(pathIn(setAside, folderOf(name)), { recursive: true });
      renameSync(pathIn(root, name), pathIn(setAside, name));
    }
    const written = restoreMissingFiles(root, record, record.changed);
    try {
      return await work();
    } finally {
      for (const name of written) if (isFileAt(root, name)) rmSync(pathIn(root, name));
    }
  } finally {
    putBackSetAsideFiles(root);
  }
}

/** Also finishes a `withSetupFiles` that was killed. */
export function putBackSetAsideFiles(root: string): void {
  const setAside = `${UNFINISHED_FOLDER}/${SET_ASIDE_FOLDER}/`;
  if (!isPlainFolder(root, setAside)) return;
  const putBack = (folder: string): void => {
    for (const entry of readdirSync(pathIn(root, setAside + folder), "latin1")) {
      const name = folder + entry;
      if (isPlainFolder(root, `${setAside}${name}/`) && isPlainFolder(root, `${name}/`)) putBack(`${name}/`);
      else renameSync(pathIn(root, setAside + name), pathIn(root, name));
    }
    rmdirSync(pathIn(root, setAside + folder));
  };
  putBack("");
  removeWorkFolder(root);
}
