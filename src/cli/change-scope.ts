import { callerDirectory, fromCaller } from "../session/directory.ts";
import { findIdentity } from "../session/identity.ts";
import { withRealParent } from "../system/byte-paths.ts";
import { CdshError } from "../system/errors.ts";
import { isDirectory } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { type ByteString, toBytes, toText } from "../system/text.ts";
import { scopeAround } from "../undo/history.ts";
import type { AgentAccess } from "../undo/show/agent-access.ts";
import type { Change, HistoryScope } from "../undo/timeline/changes.ts";

// Which changes `changes` and `undo` are about.

/** The session's changes, or with no session those of the caller's repository or folder. */
export function scopeOf(sessionOption: string | undefined): HistoryScope {
  const identity = findIdentity(sessionOption);
  return identity ? { session: identity.id } : scopeAround(callerDirectory());
}

export function noChangesMessage(scope: HistoryScope): string {
  if ("session" in scope) return "this session has no changes. `cdsh changes --all` lists the whole repository's.";
  return `no changes are kept for this ${"repository" in scope ? "repository" : "folder"}.`;
}

/**
 * The project below `folder` that a change is confined to, if any. Such a change is undone from that project. A project
 * that has been deleted does not count, since the user can no longer go there.
 */
export function projectBelow(folder: string, { roots, repositories, differences }: Change): string | undefined {
  const projects = roots.filter(
    (root) => root !== folder && isWithin(root, folder) && !repositories.includes(root) && isDirectory(root),
  );
  const isConfined = differences.every(({ path }) =>
    [...projects, ...repositories].some((root) => isWithin(toText(path), root)),
  );
  return isConfined ? projects[0] : undefined;
}

export function pathArgument(path: string): ByteString {
  return withRealParent(toBytes(fromCaller(path)));
}

/** Returns the change, or throws when the caller is an agent that may not see it. */
export function accessibleChange(change: Change, access: AgentAccess): Change {
  if (access.includes(change)) return change;
  throw new CdshError(
    `change ${change.id} is of another project, which an agent's command does not reach.\nAsk the user.`,
  );
}
