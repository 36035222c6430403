import type { Guard } from "../session/guard-record.ts";
import type { Session } from "../session/session.ts";
import { makePrivateDirectory } from "../system/atomic.ts";
import { CdshError } from "../system/errors.ts";
import { isDirectory, realPath } from "../system/files.ts";
import { isLinux } from "../system/libc.ts";
import type { Variables } from "../system/replace-process.ts";
import { landlockFault, restrictWithLandlock } from "./landlock.ts";
import { type Policy, policyFor } from "./policy.ts";
import { seatbeltFault, seatbeltPrefix } from "./seatbelt.ts";

export const BACK_END: string = isLinux ? "Landlock" : "Seatbelt";

/** For whoever switches the fence on. */
export const BACK_END_LIMIT: string | null = isLinux
  ? null
  : "macOS cannot put the fence inside a host's own sandbox, so commands in a worktree are refused while that is on.";

/** Why a guard cannot be enforced on this machine, with the remedy; null when it can. */
export function backEndFault(): string | null {
  return isLinux ? landlockFault() : seatbeltFault();
}

export interface Confinement {
  /** The words that a program must be started with. Empty where this process is itself confined. */
  prefix: string[];
  variables: Variables;
}

/** Holds all that this process starts from now on to the guard. `hostFiles` are what a host's wrapper must reach. */
export function confine(
  session: Session,
  guard: Guard,
  program: string,
  hostFiles?: { read: string[]; write: string[] },
): Confinement {
  const fault = backEndFault();
  if (fault) throw new CdshError(`the guard cannot be enforced: ${fault}, or run \`cdsh guard clear\` from outside.`);
  const policy = policyFor(session, guard);
  policy.write.push(...(hostFiles?.write ?? []));
  policy.read?.push(realPath(program) ?? program, ...(hostFiles?.read ?? []));
  makeOwnFolders(policy);
  // zsh puts here-documents under TMPPREFIX, whatever TMPDIR says.
  const variables: Variables = policy.temporary
    ? { TMPDIR: policy.temporary, TMPPREFIX: `${policy.temporary}/zsh` }
    : {};
  if (isLinux) restrictWithLandlock(policy);
  return { prefix: isLinux ? [] : seatbeltPrefix(policy), variables };
}

/** Adapters call it too, when the shell will start inside a host's sandbox that cannot make them. */
export function makeOwnFolders({ ownFolders }: Policy): void {
  for (const folder of ownFolders) {
    try {
      if (!isDirectory(folder)) makePrivateDirectory(folder);
    } catch {
      // With read-only state the guard still holds; a `cd` will say that it was not saved.
    }
  }
}
