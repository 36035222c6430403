import { type Guard, readGuard } from "../session/guard-record.ts";
import type { Session } from "../session/session.ts";
import { CdshError } from "../system/errors.ts";
import { linkTarget, realPath } from "../system/files.ts";
import { dirname, resolve } from "../system/path-text.ts";
import { isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { allowance } from "./denial.ts";
import { policyFor } from "./policy.ts";

export type Access = "read" | "write";

const LINK_LIMIT = 40;

/** Throws when the session's guard forbids this access to an absolute path, or is damaged. */
export function checkAccess(session: Session, access: Access, path: string): void {
  const guard = readGuard(session.id);
  if (guard === null) return;
  const { write, devices, read } = policyFor(session, guard);
  if (access === "read" && read === null) return;
  const roots = [...write, ...devices, ...(access === "read" ? (read ?? []) : [])];
  // Some tools fold `link/..` before opening a path and some leave it to the kernel, so both must pass.
  for (const real of new Set([landingPath(path), landingPath(resolve(path))])) {
    if (!roots.some((root) => isWithin(real, root))) throw refusal(guard, access, real);
  }
}

/** Where opening a path would really land, although its tail may not exist and a link in it may dangle. */
export function landingPath(path: string): string {
  const whole = realPath(path);
  if (whole !== null) return whole;
  const pending = path.split("/").reverse();
  let landed = "/";
  for (let links = 0, name = pending.pop(); name !== undefined; name = pending.pop()) {
    const next = name === ".." ? dirname(landed) : resolve(landed, name);
    const target = linkTarget(next);
    if (target === null) {
      landed = next;
      continue;
    }
    if (++links > LINK_LIMIT) throw new CdshError(`too many levels of links in ${printable(path)}`);
    if (target.startsWith("/")) landed = "/";
    pending.push(...target.split("/").reverse());
  }
  return landed;
}

function refusal(guard: Guard, access: Access, path: string): CdshError {
  const cause = `the guard does not allow ${access === "read" ? "reading" : "writing"} ${printable(path)}.`;
  // The innermost checkout, since one may lie inside another.
  const [checkout] = guard.otherCheckouts.filter((root) => isWithin(path, root)).sort((a, b) => b.length - a.length);
  if (guard.worktree && checkout) {
    const meant = guard.worktree + path.slice(checkout.length);
    return new CdshError(`${cause}\nThat is another checkout. In this session's worktree it is ${printable(meant)}`);
  }
  return new CdshError(`${cause}\n${allowance(guard, access)}`);
}
