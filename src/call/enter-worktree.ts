import { findTrustedCheckout } from "../checkout/checkout.ts";
import { type Config, loadConfig } from "../session/config.ts";
import { faultOf, sessionPosition } from "../session/directory.ts";
import { readGuard } from "../session/guard-record.ts";
import { type CdRequest, refuseIfHeld } from "../session/move.ts";
import { type Opening, openSession, type Session } from "../session/session.ts";
import { CdshError } from "../system/errors.ts";
import { printable } from "../system/text.ts";
import { checkBranchName, sourceOf } from "../worktree/branches.ts";
import { findWorktree, makeWorktree, type Worktree, type WorktreeRequest } from "../worktree/make.ts";
import { nestedPool, poolOf } from "../worktree/pool.ts";
import type { Moved } from "./move.ts";
import { moveSession } from "./move.ts";

type Asker = Pick<CdRequest, "byAgent" | "isFromOutside">;

/** Every surface's way to a branch's worktree, which is made if need be. */
export async function enterWorktree(opening: Opening, request: WorktreeRequest, asker: Asker): Promise<Moved> {
  const config = loadConfig();
  const session = openSession(opening);
  if (asker.byAgent) refuseIfHeld(session);
  const { root, remarks } = worktreeFor(session, request, asker, config);
  const result = await moveSession(opening, { ...asker, target: root }, config);
  return { ...result, remarks: [...remarks, ...result.remarks] };
}

function worktreeFor(session: Session, request: WorktreeRequest, { byAgent }: Asker, config: Config): Worktree {
  const { record } = session;
  const here = faultOf(record, config) === null ? sessionPosition(record, config).directory : record.workspace;
  const checkout = findTrustedCheckout(here);
  if (checkout === null) throw new CdshError(`${printable(here)} is not in a git checkout.\nGo to one first.`);
  const { branch, from } = request;
  checkBranchName(checkout.root, branch);
  const found = findWorktree(checkout, branch);
  const isOld = found !== null || !sourceOf(checkout.root, branch, from).isNewBranch;
  const remarks = isOld && from !== undefined ? [`${printable(branch)} exists, so it was not started afresh`] : [];
  if (found) return { root: found, remarks };
  if (byAgent && readGuard(session.id))
    throw new CdshError("a guarded session cannot make a worktree.\nAsk the user to run `cdsh worktree` for it.");

  const project = findTrustedCheckout(record.workspace);
  const isNested = record.adapter.nestsWorktrees && project?.commonDirectory === checkout.commonDirectory;
  const made = makeWorktree(checkout, request, isNested ? nestedPool(project.root) : poolOf(checkout, config));
  return { ...made, remarks: [...remarks, ...made.remarks] };
}
