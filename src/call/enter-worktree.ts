import { resolve } from "node:path";
import { findTrustedCheckout } from "../checkout/checkout.ts";
import { type Config, loadConfig } from "../session/config.ts";
import { callerDirectory, canEnter, sessionPosition, whyBroken } from "../session/directory.ts";
import { isInsideCommand } from "../session/identity.ts";
import { type CdRequest, refuseAgentMove } from "../session/move/move.ts";
import { openSession } from "../session/session.ts";
import { readGuard } from "../session/store/guard-record.ts";
import type { Opening } from "../session/types.ts";
import { realPath } from "../system/native-files.ts";
import { pathBelow } from "../system/paths.ts";
import { prepareCheckout } from "../undo/end-call.ts";
import { markCreated } from "../undo/own-checkouts.ts";
import { type OpenedWorktree, openWorktree, type WorktreeRequest } from "../worktree/create/open.ts";
import type { PreparationRights } from "../worktree/prepare/prepare.ts";
import { type Moved, moveSession } from "./move.ts";

type Mover = Pick<CdRequest, "isFromOutside"> & PreparationRights;

/** Moves a session to a branch's worktree, which is made if need be. The CLI and the tools all come through here. */
export async function enterWorktree(
  opening: Opening,
  request: WorktreeRequest,
  mover: Mover,
): Promise<Moved & { root: string }> {
  const { byAgent, isFromOutside, mayRunPrograms } = mover;
  const config = loadConfig();
  const session = openSession(opening);
  if (byAgent) refuseAgentMove(session);
  const { record } = session;
  const { workspace, forkedIn } = record;
  const asker = {
    byAgent,
    mayRunPrograms,
    session: session.id,
    directory: whyBroken(record, config) === null ? sessionPosition(record, config).directory : workspace,
    began: forkedIn !== undefined && canEnter(forkedIn) ? forkedIn : workspace,
    heldTo: record.adapter.nestsWorktrees ? workspace : undefined,
    isGuarded: byAgent && readGuard(session.id) !== null,
  };
  const { root, isNew, remarks } = await openWorktree(request, asker, config);
  if (isNew) markCreated(record, root);
  const target = sameFolderIn(root, workspace);
  const result = await moveSession(opening, { byAgent, isFromOutside, target }, config);
  return { ...result, root, remarks: [...remarks, ...result.remarks] };
}

/** The folder in the worktree `root` that corresponds to `directory`, or `root` if the worktree has no such folder. */
export function sameFolderIn(root: string, directory: string): string {
  const [from, to] = [directory, root].map(findTrustedCheckout);
  if (!from || from.commonDirectory !== to?.commonDirectory) return root;
  const folder = resolve(root, pathBelow(directory, from.root));
  return realPath(folder) === folder && canEnter(folder) ? folder : root;
}

/** As `enterWorktree`, from the process directory, with no session to move. */
export async function openWorktreeHere(
  request: WorktreeRequest,
  config: Config = loadConfig(),
): Promise<OpenedWorktree> {
  const asker = { directory: callerDirectory(), byAgent: isInsideCommand(), mayRunPrograms: true };
  const opened = await openWorktree(request, asker, config);
  if (opened.isNew && config.undo) prepareCheckout(opened.root, config.undoLimit);
  return opened;
}
