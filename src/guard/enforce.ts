import type { Effect } from "../script/effects.ts";
import type { Guard } from "../session/store/guard-record.ts";
import type { Session } from "../session/types.ts";
import { makePrivateDirectory } from "../system/atomic.ts";
import { debug } from "../system/debug.ts";
import { attempt, CdshError } from "../system/errors.ts";
import { isDirectory } from "../system/files.ts";
import { isLinux } from "../system/libc.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { homeDirectory } from "../system/paths.ts";
import type { Variables } from "../system/replace-process.ts";
import { foldersAboveClosed } from "./fence.ts";
import { nameOfGuard, restrictedParent } from "./fence-check.ts";
import { landlockAbi, landlockFault, restrictWithLandlock } from "./landlock.ts";
import { makeToolFolders } from "./package-caches.ts";
import { fenceBounds, type Policy, policyFor } from "./policy.ts";
import { seatbeltFault, seatbeltPrefix } from "./seatbelt.ts";

// Has the kernel enforce a guard, which limits the paths that a session's commands may write and read. The fence is a
// guard that cdsh derives by itself: it keeps a session in a worktree from writing the repository's other checkouts.

export const BACK_END: string = isLinux ? "Landlock" : "Seatbelt";

/** Why a guard cannot be enforced on this machine, with the remedy; null when it can. */
export function whyGuardIsUnavailable(): string | null {
  return isLinux ? landlockFault() : seatbeltFault();
}

/** How far the kernel can enforce the fence here. `limit` tells the user who switches it on what is not covered. */
export function fenceSupport(): { level: "whole" | "no-renames" | "none"; limit: string | null } {
  const byText = "it stops only file tools, and what a command's text shows";
  if (!isLinux) {
    const limit = `inside a host's own sandbox macOS cannot enforce the fence, so there ${byText}`;
    return { level: seatbeltFault() === null ? "whole" : "none", limit };
  }
  if (landlockAbi() < 1) return { level: "none", limit: `this kernel has no Landlock for the fence, so ${byText}` };
  if (landlockAbi() > 1) return { level: "whole", limit: null };
  const limit =
    "before Linux 5.19, a program behind the fence cannot move or link a file to another folder, which breaks some builds, such as Rust's";
  return { level: "no-renames", limit };
}

/**
 * Whether the kernel should enforce the fence on a command. A command whose text shows all its writes has been checked
 * already, so it runs unconfined if the kernel would block a write that the fence allows.
 */
function fenceNeedsKernel(fence: Guard, effects: Effect[] | undefined): boolean {
  const { level } = fenceSupport();
  if (level === "none" || fence.otherCheckouts.length === 0) return false;
  if (effects === undefined || effects.some(({ kind }) => kind === "unknown" || kind === "unproven")) return true;
  const wouldBlockAllowedWrite = level !== "whole" || restrictedParent(fenceBounds(fence), effects) !== undefined;
  return !wouldBlockAllowedWrite;
}

export interface Confinement {
  /** The sandbox command to put before a program. Empty where this process is itself confined. */
  prefix: string[];
  variables: Variables;
}

/** Enforces the guard on all that this process starts from now on. `hostFiles` are those that a host's wrapper uses. */
export function confine(
  session: Session,
  guard: Guard,
  program: string,
  hostFiles?: { read: string[]; write: string[] },
  effects?: Effect[],
): Confinement {
  if (guard.isFence && !fenceNeedsKernel(guard, effects)) {
    debug?.("guard", "the fence is checked by the command's text alone");
    return { prefix: [], variables: {} };
  }
  const fault = guard.isFence ? null : whyGuardIsUnavailable();
  if (fault) throw new CdshError(`the guard cannot be enforced: ${fault}, or run \`cdsh guard clear\` from outside.`);
  const policy = policyFor(session, guard);
  policy.write.push(...(hostFiles?.write ?? []));
  policy.read?.push(realPathOrGiven(program), ...(hostFiles?.read ?? []));
  debug?.("guard", `${BACK_END} enforces the ${nameOfGuard(guard)}; writable: ${policy.write.join(", ")}`);
  makeOwnFolders(policy);
  const onlyReads = effects?.length === 0;
  if (!onlyReads && blocksNewFoldersInHome(guard)) makeToolFolders(guard.worktree ?? homeDirectory());
  // zsh puts here-documents under TMPPREFIX, whatever TMPDIR says.
  const variables: Variables = policy.temporary
    ? { TMPDIR: policy.temporary, TMPPREFIX: `${policy.temporary}/zsh` }
    : {};
  if (isLinux) restrictWithLandlock(policy);
  return { prefix: isLinux ? [] : seatbeltPrefix(policy), variables };
}

/** Landlock lets nothing be made directly in a folder that lies above a checkout which the fence closes. */
function blocksNewFoldersInHome(guard: Guard): boolean {
  return isLinux && guard.isFence === true && foldersAboveClosed(fenceBounds(guard)).includes(homeDirectory());
}

/** Makes cdsh's folders that a policy grants. Adapters do so too, for a shell in a host's sandbox, which cannot. */
export function makeOwnFolders({ ownFolders }: Policy): void {
  // With read-only state the guard still holds, and a `cd` will say that it was not saved.
  for (const folder of ownFolders) if (!isDirectory(folder)) attempt(() => makePrivateDirectory(folder));
}
