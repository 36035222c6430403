import { stat } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";

/** Marks a pull request's worktree, and lists the files that wait for a filter. In git's entry, which no commit can change. */
export function untrustedFile({ gitDirectory }: Pick<Checkout, "gitDirectory">): string {
  return `${gitDirectory}/cdsh-untrusted`;
}

/** Whether a worktree holds a stranger's code, which gets nothing of the user's. */
export function isUntrusted(checkout: Pick<Checkout, "gitDirectory">): boolean {
  return stat(untrustedFile(checkout)) !== null;
}
