import { constants, copyFileSync, linkSync } from "node:fs";
import { errorCode } from "./errors.ts";

const CANNOT_LINK_CODES = ["EXDEV", "EPERM", "EACCES", "EMLINK", "ENOTSUP", "EOPNOTSUPP", "ENOSYS"];

export function linkOrCopy(from: string | Buffer, to: string | Buffer): "linked" | "copied" {
  try {
    linkSync(from, to);
    return "linked";
  } catch (error) {
    if (!cannotLink(error)) throw error;
    copyFileSync(from, to, constants.COPYFILE_EXCL);
    return "copied";
  }
}

/** A link fails across two mounts, for another user's file, at a file's limit of links, and on some file systems. */
export function cannotLink(error: unknown): boolean {
  return CANNOT_LINK_CODES.includes(errorCode(error) ?? "");
}
