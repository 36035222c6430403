import { loadConfig } from "../session/config.ts";
import { type Guard, readGuard } from "../session/guard-record.ts";
import type { Session } from "../session/session.ts";
import { CdshError } from "../system/errors.ts";
import { landingPath } from "../system/landing.ts";
import { resolve } from "../system/path-text.ts";
import { isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { allowance, nameOfGuard } from "./denial.ts";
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
