import { resolve } from "node:path";
import { isDirectory } from "../system/files.ts";
import { firstNamesIn } from "../system/native-files.ts";
import { print } from "../system/stdio.ts";
import { findCheckout, mainCheckout } from "./checkout.ts";
import { describeHead } from "./repository.ts";

// A helper process describes directories for the terminal interface, so that a dead mount cannot freeze that.

export interface DirectoryReport {
  exists: boolean;
  /** The root of the git checkout that the directory lies in. */
  checkout: string | null;
  /** Names the repository, alike for all its checkouts: the main checkout, or a git directory that lies apart. */
  repository?: string;
  commonDirectory?: string;
  /** A short commit id when HEAD is detached. */
  branch: string | null;
  /** The folders in it, if it was named with a slash at the end. */
  folders?: string[];
}

const NAME_LIMIT = 5000;

/** The helper process of the `Surveyor`: one line of JSON for each directory. */
export function printDirectoryReports(directories: string[]): void {
  for (const directory of directories) print(JSON.stringify(surveyDirectory(directory)));
}

function surveyDirectory(directory: string): DirectoryReport {
  if (!isDirectory(directory)) return { exists: false, checkout: null, branch: null };
  const listing = directory.endsWith("/") && { folders: foldersIn(directory) };
  const checkout = findCheckout(resolve(directory));
  if (checkout === null) return { exists: true, checkout: null, branch: null, ...listing };
  const { root, commonDirectory } = checkout;
  const repository = mainCheckout(commonDirectory) ?? commonDirectory;
  return { exists: true, checkout: root, repository, commonDirectory, branch: describeHead(checkout), ...listing };
}

function foldersIn(directory: string): string[] {
  return firstNamesIn(directory, NAME_LIMIT)
    .filter((name) => isDirectory(directory + name))
    .sort();
}
