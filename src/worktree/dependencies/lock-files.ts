import { toBytes, toText } from "../../system/text.ts";
import { contentOf, folderOf } from "../names.ts";
import type { Installed, Mismatch } from "./installed.ts";
import { compareBun, compareNpm, comparePnpm, compareYarn } from "./node-locks.ts";
import { comparePipenv, comparePython, compareRequirements, distributionsIn } from "./python-locks.ts";

// Compares an install with its lock file. An install may rightly lack packages, such as those for another platform or
// for development, and may have more. So a package counts only if its version differs, or it is missing and required.

const COMPARISONS: Record<string, (lock: string, installed: Installed) => Mismatch> = {
  "package-lock.json": compareNpm,
  "npm-shrinkwrap.json": compareNpm,
  "pnpm-lock.yaml": comparePnpm,
  "yarn.lock": compareYarn,
  "bun.lock": compareBun,
  "uv.lock": comparePython,
  "poetry.lock": comparePython,
  "pdm.lock": comparePython,
  "Pipfile.lock": comparePipenv,
  "requirements.txt": compareRequirements,
};

/** `folder` holds what was installed from `lock`. Both are relative to `root`, in the form that names.ts describes. */
export function mismatchOf(root: string, folder: string, lock: string): Mismatch {
  const read = (name: string): string | null => {
    const content = contentOf(root, name);
    if (!content) return content;
    const withoutBom = toText(content).replace(/^\ufeff/, "");
    return withoutBom.replaceAll("\r\n", "\n");
  };
  const lockFolder = folderOf(lock);
  const installed: Installed = {
    read: (name) => read(folder + toBytes(name)),
    readBeside: (name) => read(lockFolder + toBytes(name)),
    distributions: () => distributionsIn(root, folder),
  };
  try {
    const mismatch = COMPARISONS[lock.slice(lockFolder.length)]?.(read(lock) ?? "", installed) ?? "unknown";
    return mismatch === "unknown" ? mismatch : [...new Set(mismatch)].map(toBytes);
  } catch (error) {
    // A lock file in the middle of a conflict, or in a format that is not known.
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
    return "unknown";
  }
}
