import { loadConfig } from "../session/config.ts";
import { type Guard, readGuard } from "../session/guard-record.ts";
import type { Session } from "../session/session.ts";
import { CdshError } from "../system/errors.ts";
import { landingPath } from "../system/landing.ts";
import { isWithin, resolve } from "../system/paths.ts";
import { printable } from "../system/text.ts";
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
export function denialNote(guard: Guard, output: string[]): string | null {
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
