import { callerDirectory, fromCaller } from "../session/directory.ts";
import { findIdentity } from "../session/identity.ts";
import { withRealParent } from "../system/byte-paths.ts";
import { CdshError } from "../system/errors.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import { scopeAround } from "../undo/history.ts";
import type { Reach } from "../undo/show/reach.ts";
import type { Change, Scope } from "../undo/timeline/changes.ts";

// Which changes `changes` and `undo` are about.

/** `flag` is the value of `--session`. */
export function scopeOf(flag: string | undefined, isEverybodys = false): Scope {
  const identity = isEverybodys ? null : findIdentity(flag);
  return identity ? { session: identity.id } : scopeAround(callerDirectory());
}

export function noChanges(scope: Scope): string {
  if ("session" in scope) return "this session has no changes. `cdsh changes --all` lists the whole repository's.";
  return `no changes are kept for this ${"repository" in scope ? "repository" : "folder"}.`;
}

export function pathArgument(path: string): ByteString {
  return withRealParent(toBytes(fromCaller(path)));
}

export function changeInReach(change: Change, reach: Reach): Change {
  if (reach.includes(change)) return change;
  throw new CdshError(
    `change ${change.id} is of another project, which an agent's command does not reach.\nAsk the user.`,
  );
}
