import { resolve } from "node:path";
import type { Command } from "../script/command.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { loadConfig } from "../session/config.ts";
import { type Guard, readGuard } from "../session/store/guard-record.ts";
import type { Session } from "../session/types.ts";
import { CdshError, errorMessage, swallow } from "../system/errors.ts";
import { isWithin } from "../system/paths.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { printable } from "../system/text.ts";
import { closedCheckout, guardInForce } from "./fence.ts";
import { nameOfGuard, refuseGitInOthers, refuseWritesToOthers, suggestOwnPath } from "./fence-check.ts";
import { fenceBounds, policyFor } from "./policy.ts";

// Checks paths and commands against a guard or fence in cdsh itself, for file tools and for clearer refusals.

export type Access = "read" | "write";

/** Throws when the session's guard or fence forbids this access to an absolute path, or is damaged. */
export function checkAccess(session: Session, access: Access, path: string): void {
  const guard = access === "read" ? readGuard(session.id) : guardInForce(session, loadConfig());
  if (guard === null) return;
  const { write, devices, read, closed } = policyFor(session, guard);
  if (access === "read" && read === null) return;
  const roots = [...write, ...devices, ...(access === "read" ? (read ?? []) : [])];
  // A tool may fold `link/..` before it opens a path, or leave that to the kernel, so both readings must pass.
  for (const real of new Set([resolveLinks(path), resolveLinks(resolve(path))])) {
    const isDenied = closed ? closedCheckout({ closed, write }, real) : !roots.some((root) => isWithin(real, root));
    if (isDenied) throw refusal(guard, access, real);
  }
}

function refusal(guard: Guard, access: Access, path: string): CdshError {
  const cause = `the ${nameOfGuard(guard)} does not allow ${access === "read" ? "reading" : "writing"} ${printable(path)}.`;
  const checkout = closedCheckout({ closed: guard.otherCheckouts, write: [] }, path);
  return new CdshError(
    `${cause}\n${checkout ? suggestOwnPath(guard, checkout, path) : describeAllowed(guard, access)}`,
  );
}

/** How programs report the kernel's refusal in their output. A link or a rename that Landlock denies gives EXDEV. */
const KERNEL_REFUSAL =
  /permission denied|operation not permitted|cross-device link|no new privileges|\b(EACCES|EPERM|EXDEV)\b/i;

export function showsRefusal(output: string): boolean {
  return KERNEL_REFUSAL.test(output);
}

export function describeAllowed(guard: Guard, access: "read" | "write"): string {
  const allowed = access === "read" ? [...(guard.read ?? []), ...guard.write] : guard.write;
  return `This session may ${access} ${allowed.map(printable).join(", ") || "only temporary files"}.`;
}

/** Throws if a command's text shows a forbidden action. May return a warning of what the kernel will deny. */
export function checkCommand(
  session: Session,
  guard: Guard,
  command: Command | null,
  effects: Effect[],
): string | null {
  if (effects.length === 0) return null;
  refuseGitInOthers(guard, command, effects);
  if (!guard.isFence) return predictedDenial(session, effects);
  refuseWritesToOthers(guard, fenceBounds(guard), effects);
  return null;
}

const PATH_COUNT_LIMIT = 50;

/** Explains a denied write beforehand. The kernel says only "Permission denied", and by then cdsh has exec'd. */
export function predictedDenial(session: Session, effects: Effect[]): string | null {
  const writes = effectsOfKind(effects, "write", "delete").filter(({ hidesErrors }) => !hidesErrors);
  try {
    for (const { path } of writes.slice(0, PATH_COUNT_LIMIT)) checkAccess(session, "write", path);
    return null;
  } catch (error) {
    swallow(error);
    return errorMessage(error).replace("\n", " ");
  }
}
