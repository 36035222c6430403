import { withdrawMessages } from "../../session/activity/messages.ts";
import { describeStateError, withStateErrors } from "../../session/store/errors.ts";
import type { Session } from "../../session/types.ts";
import { parentOf } from "../../system/byte-paths.ts";
import { CdshError, errorMessage, isSystemError } from "../../system/errors.ts";
import { takeLock } from "../../system/lock.ts";
import { type ByteString, printable, toText } from "../../system/text.ts";
import { NotSaved } from "../open-call.ts";
import { recordOwnCommand } from "../own-command.ts";
import { DamagedContent } from "../store/contents.ts";
import { canWriteStore } from "../store/files.ts";
import { inStore } from "../store/layout.ts";
import type { Change } from "../timeline/changes.ts";
import { rootsOfKind } from "../timeline/log.ts";
import { applyPlan } from "./apply.ts";
import { restoreGitSide, runSteps } from "./git-side.ts";
import type { UndoPlan } from "./plan.ts";

export interface UndoOptions {
  /** Null for the user. */
  session: Session | string | null;
  limit: number;
  /** Goes ahead although what is there now cannot be saved. */
  force: boolean;
  onProgress?(done: number, total: number): void;
}

export interface Undone {
  /** The id of the undo's own change. Null inside a sandbox, where the call around the undo records it. */
  id: number | null;
  /** The files that somebody saved while the undo ran, and that it therefore left alone. */
  spared: ByteString[];
}

const LOCK_WAIT_MS = 30_000;

/**
 * Carries out a plan, as a change of its own. All that it replaces is saved first. So if it is cut short, running
 * the same undo again finishes it, and the part that was done can itself be undone.
 */
export async function performUndo(plan: UndoPlan, options: UndoOptions): Promise<Undone> {
  if (!canWriteStore()) {
    requireCopies(plan);
    return { id: null, spared: restore(plan, options) };
  }
  using lock = withStateErrors(() => takeLock(inStore("locks", "restoring"), LOCK_WAIT_MS));
  if (lock === null) throw new CdshError("another undo is still running.\nTry again when it has ended.");
  const finish = await recordStart(plan, options);
  let spared: ByteString[] | undefined;
  try {
    spared = restore(plan, options);
  } finally {
    if (spared === undefined) await finish({ isPartial: true });
  }
  // A queued note may still advise the session to undo these changes.
  for (const { id, session } of plan.changes) if (session !== null) withdrawMessages(session, String(id));
  return { id: await finish({ isPartial: plan.isPartial || spared.length > 0 }), spared };
}

async function recordStart(
  { changes, paths }: UndoPlan,
  { session, limit, force }: UndoOptions,
): ReturnType<typeof recordOwnCommand> {
  const undoes = changes.map(({ id }) => id);
  const newest = changes[0] as Change;
  const restoredPaths = new Set(paths.map(({ path }) => path));
  const moved = new Set(paths.map(({ movedTo }) => movedTo));
  const fileRoots = new Set(rootsOfKind("files"));
  const roots = [...new Set(changes.flatMap((change) => change.roots))].filter((root) => fileRoots.has(root));
  try {
    return await recordOwnCommand({
      session,
      command: `undo ${undoes.join(" ")}`,
      directory: newest.directory,
      undoes,
      targets: paths
        .filter(({ path }) => !restoredPaths.has(parentOf(path)))
        .map(({ path, before, after }) => ({
          path,
          isNeeded: !moved.has(path) && !(before?.kind === "folder" && after?.kind === "folder"),
        })),
      roots,
      place: { checkout: newest.checkout, repository: newest.repositories[0] ?? null },
      limit,
      mayLose: force,
    });
  } catch (error) {
    if (error instanceof NotSaved)
      throw new CdshError(`${error.message}\nNothing was undone. --force goes ahead without a copy.`);
    throw isSystemError(error) ? new CdshError(`nothing was undone: ${describeStateError(error)}`) : error;
  }
}

/** Throws unless the store already has all that the undo replaces. Nothing can be saved from inside a sandbox. */
function requireCopies({ paths, reader }: UndoPlan): void {
  const moved = new Set(paths.map(({ movedTo }) => movedTo));
  const replaced = paths.filter(({ path, before }) => before && before.kind !== "folder" && !moved.has(path));
  const missing = reader.missingAmong(replaced.flatMap(({ before }) => before?.content ?? []));
  const unsaved = replaced.find(({ before }) => !before?.content || missing.has(before.content));
  if (unsaved)
    throw new CdshError(
      `no copy of ${printable(toText(unsaved.path))} can be made from inside this sandbox, so nothing was undone.\nAsk the user to run it.`,
    );
}

function restore(plan: UndoPlan, { onProgress }: UndoOptions): ByteString[] {
  try {
    runSteps(plan);
    const spared = applyPlan(plan, onProgress);
    restoreGitSide(plan);
    return spared;
  } catch (error) {
    const cause = errorMessage(error).replace(/\.$/, "");
    const wayOut = [error, (error as Error).cause].some((each) => each instanceof DamagedContent)
      ? "That version cannot be restored. Run `cdsh doctor`, and then the same undo again for the other files."
      : "What it has replaced so far is saved. Once that is mended, the same undo again will finish it.";
    throw new CdshError(`the undo stopped: ${cause}.\n${wayOut}`);
  }
}
