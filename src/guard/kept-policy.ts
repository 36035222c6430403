import type { Guard } from "../session/guard-record.ts";
import { sessionFolder, stateDirectory } from "../session/locations.ts";
import { FORMAT_VERSION } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import { writeAtomically } from "../system/atomic.ts";
import { readText } from "../system/files.ts";
import type { Variables } from "../system/replace-process.ts";
import type { Policy } from "./policy.ts";

/** A policy worked out once, for shell mode's short cut. It is only a cache: removing it changes nothing. */
export interface KeptPolicy {
  version: typeof FORMAT_VERSION;
  /** Everything that the policy was derived from. */
  basis: string;
  policy: Policy;
  variables: Variables;
}

/** A policy that limits reading depends on more than the basis holds, and is not kept. */
export function keepPolicy(session: Session, guard: Guard, policy: Policy, variables: Variables): void {
  if (guard.read !== null) return;
  const basis = [JSON.stringify(guard), session.record.workspace, stateDirectory(), process.env.TMPDIR ?? ""].join(
    "\0",
  );
  const kept: KeptPolicy = { version: FORMAT_VERSION, basis, policy, variables };
  const path = `${sessionFolder(session.id)}/policy.json`;
  try {
    if (readText(path) !== JSON.stringify(kept)) writeAtomically(path, JSON.stringify(kept));
  } catch {
    // The general path serves without it.
  }
}
