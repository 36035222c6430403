import { readText, realPath, stat } from "../system/files.ts";
import { dirname } from "../system/paths.ts";

/** The `.git` entry that a directory lay under when the session went there. */
export interface Checkout {
  root: string;
  identity: string;
}

export function findCheckout(directory: string): Checkout | null {
  for (let root = directory; ; root = dirname(root)) {
    const identity = gitEntryIdentity(root);
    if (identity !== null && !isPlaceholder(root)) return { root, identity };
    if (root === "/") return null;
  }
}

/** What has become of the `.git` entry since the session went there; null when nothing has. */
export function checkoutFate({ root, identity }: Checkout): "is gone" | "has been replaced" | null {
  const now = gitEntryIdentity(root);
  if (now === identity) return null;
  const facts = stat(`${root}/.git`);
  // Under a read guard a `.git` file cannot be read, then or now, and is known only by its inode.
  if (facts?.kind === "file" && (facts.identity === identity || (facts.identity === now && isPointer(identity))))
    return null;
  // Older records took a placeholder for a checkout, and do not say so. At a temporary folder's top it is little else.
  if (!isPointer(identity) && [process.env.TMPDIR || "/tmp", "/tmp"].map(realPath).includes(root)) return null;
  return isPlaceholder(root) ? "is gone" : "has been replaced";
}

/** A worktree's `.git` file is known by where it points, so one that is removed and added again comes back. */
function gitEntryIdentity(root: string): string | null {
  const entry = `${root}/.git`;
  const facts = stat(entry);
  if (facts?.kind !== "file") return facts?.identity ?? null;
  try {
    return readText(entry, 8192)?.trim() ?? null;
  } catch {
    return facts.identity;
  }
}

/** A sandbox puts an empty `.git` in each folder that it may write, for as long as a command runs. */
function isPlaceholder(root: string): boolean {
  const facts = stat(`${root}/.git`);
  return facts?.kind === "directory" ? stat(`${root}/.git/HEAD`) === null : !facts?.size;
}

function isPointer(identity: string): boolean {
  return identity.startsWith("gitdir:");
}
