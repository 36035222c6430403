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
import { trailingWords } from "./command.ts";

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
 * If all of a change's files lie in projects below `folder`, or in their git directories, returns the first of those
 * projects. A project is a checkout or a workspace. A deleted one does not count, since the user cannot undo from there.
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

/** The paths given with `--path`, or after `--` as for git. Null when there are none. */
export function selectedPaths(options: { path?: string[] }): ByteString[] | null {
  const paths = [...(options.path ?? []), ...trailingWords(options)];
  return paths.length > 0 ? paths.map(resolvePathArgument) : null;
}

export function resolvePathArgument(path: string): ByteString {
  return withRealParent(toBytes(fromCaller(path)));
}

/** Returns the change, or throws when the caller is an agent that may not see it. */
export function accessibleChange(change: Change, access: AgentAccess): Change {
  if (access.includes(change)) return change;
  throw new CdshError(
    `change ${change.id} belongs to another project, which an agent's command cannot access.\nAsk the user.`,
  );
}
