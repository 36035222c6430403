import { stat } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";

/**
 * The file that marks a pull request's worktree as untrusted, and lists the files whose filters have not run yet. It
 * lies in the git directory, which no commit can change.
 */
export function untrustedFile({ gitDirectory }: Pick<Checkout, "gitDirectory">): string {
  return `${gitDirectory}/cdsh-untrusted`;
}

/** Whether a worktree is marked as holding a pull request's untrusted code. */
export function isUntrusted(checkout: Pick<Checkout, "gitDirectory">): boolean {
  return stat(untrustedFile(checkout)) !== null;
}
