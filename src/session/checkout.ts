import { dirname } from "node:path";
import { factsOf, readText } from "../system/files.ts";

/** The `.git` entry that a directory lay under when the session went there. */
export interface Checkout {
  root: string;
  identity: string;
}

export function findCheckout(directory: string): Checkout | null {
  for (let root = directory; ; root = dirname(root)) {
    const identity = gitEntryIdentity(root);
    if (identity !== null) return { root, identity };
    if (root === "/") return null;
  }
}

/** A worktree's `.git` file is known by where it points, so one that is removed and added again comes back. */
export function gitEntryIdentity(root: string): string | null {
  const entry = `${root}/.git`;
  const facts = factsOf(entry);
  if (facts?.kind !== "file") return facts?.identity ?? null;
  try {
    return readText(entry, 8192)?.trim() ?? null;
  } catch {
    return facts.identity;
  }
}
