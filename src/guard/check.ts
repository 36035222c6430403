import type { Effect } from "../script/effects.ts";
import { effectsOfKind } from "../script/effects.ts";
import { loadConfig } from "../session/config.ts";
import { type Guard, readGuard } from "../session/guard-record.ts";
import type { Session } from "../session/session.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { landingPath } from "../system/landing.ts";
import { isWithin, resolve } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { guardInForce } from "./fence.ts";
import { policyFor } from "./policy.ts";

export type Access = "read" | "write";

/** Throws when the session's guard or fence forbids this access to an absolute path, or is damaged. */
export function checkAccess(session: Session, access: Access, path: string): void {
  const guard = access === "read" ? readGuard(session.id) : guardInForce(session, loadConfig());
  if (guard === null) return;
  const { write, devices, read } = policyFor(session, guard);
  if (access === "read" && read === null) return;
  const roots = [...write, ...devices, ...(access === "read" ? (read ?? []) : [])];
  // Some tools fold `link/..` before opening a path and some leave it to the kernel, so both must pass.
  for (const real of new Set([landingPath(path), landingPath(resolve(path))])) {
    if (!roots.some((root) => isWithin(real, root))) throw refusal(guard, access, real);
  }
}

function refusal(guard: Guard, access: Access, path: string): CdshError {
  const cause = `the ${nameOfGuard(guard)} does not allow ${access === "read" ? "reading" : "writing"} ${printable(path)}.`;
  // The innermost checkout, since one may lie inside another.
  const [checkout] = guard.otherCheckouts.filter((root) => isWithin(path, root)).sort((a, b) => b.length - a.length);
  if (guard.worktree && checkout) {
    const meant = guard.worktree + path.slice(checkout.length);
    return new CdshError(`${cause}\nThat is another checkout. In this session's worktree it is ${printable(meant)}`);
  }
  return new CdshError(`${cause}\n${allowance(guard, access)}`);
}

/** How programs report the kernel's refusal. A link or a rename that Landlock denies gives EXDEV. */
const REFUSAL = /permission denied|operation not permitted|cross-device link|\b(EACCES|EPERM|EXDEV)\b/i;

export function showsRefusal(output: string): boolean {
  return REFUSAL.test(output);
}

/** The kernel gives a guard's refusal the same error as a file's mode, so a reader is told of the guard. */
export function denialHint(guard: Guard, output: string[]): string | null {
  if (!output.some(showsRefusal)) return null;
  if (guard.isFence)
    return `The refusal in this output may come from the session's fence, which a cd out of the worktree lifts. ${allowance(guard, "write")}`;
  const reads = guard.read ? ` ${allowance(guard, "read")}` : "";
  return `The refusal in this output may come from the session's guard, which only the user can change. ${allowance(guard, "write")}${reads}`;
}

export function allowance(guard: Guard, access: "read" | "write"): string {
  const allowed = access === "read" ? [...(guard.read ?? []), ...guard.write] : guard.write;
  return `This session may ${access} ${allowed.map(printable).join(", ") || "only temporary files"}.`;
}

export function nameOfGuard({ isFence }: Guard): string {
  return isFence ? "fence" : "guard";
}

const PATHS_FORESEEN = 50;

/** The kernel says only "Permission denied", and cdsh is gone by then. So a write that the text shows is explained first. */
export function foreseenDenial(session: Session, effects: Effect[]): string | null {
  const writes = effectsOfKind(effects, "write", "delete").filter(({ hidesErrors }) => !hidesErrors);
  try {
    for (const { path } of writes.slice(0, PATHS_FORESEEN)) checkAccess(session, "write", path);
    return null;
  } catch (error) {
    return errorMessage(error).replace("\n", " ");
  }
}

/** The kernel cannot stop this: every checkout's HEAD and index lie in the git directory that they share. */
export function refuseStrayGit(guard: Guard, effects: Effect[]): void {
  for (const { program, checkouts } of guard.worktree === null ? [] : effectsOfKind(effects, "change-checkout")) {
    const other = checkouts.find((root) => guard.otherCheckouts.includes(root));
    if (other === undefined) continue;
    const wayOut = guard.isFence ? ` If that is meant, first run \`cd ${suggestedWord(other)}\` on its own.` : "";
    throw new CdshError(
      `the ${nameOfGuard(guard)} does not allow \`${printable(program)}\` in another checkout, ${printable(other)}.\n` +
        `This session's worktree is ${printable(guard.worktree ?? "")}.${wayOut}`,
    );
  }
}
