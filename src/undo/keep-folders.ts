import type { Session } from "../session/session.ts";
import { withRealParent } from "../system/byte-paths.ts";
import { processMark } from "../system/processes.ts";
import { toBytes } from "../system/text.ts";
import type { Change, Step } from "./changes.ts";
import { closeCall, closeEnded } from "./close.ts";
import { originOf } from "./keep.ts";
import { withKeeper } from "./keeper.ts";
import { addTargets, newCall, saveCall } from "./open-call.ts";
import { keepTargets } from "./targets.ts";

export interface Removal {
  /** Null for the user. */
  session: Session | null;
  /** As `changes` shows it. */
  command: string;
  /** Where it is done from. It must outlast the removal. */
  directory: string;
  /** Each is kept with all that it holds, `.git` included, but for what a build remakes. */
  paths: string[];
  /** What undo does before it restores the files. */
  steps?: Step[];
  limit: number;
  /** Goes ahead with what fits, where it would otherwise throw `CannotKeep`. */
  mayLose?: boolean;
}

/**
 * For cdsh's own removals. Call the result once the paths are gone, and it records them as one change. If this process
 * dies first, the next look at the changes does.
 */
export function keepFolders({
  session,
  command,
  directory,
  paths,
  steps = [],
  limit,
  mayLose = false,
}: Removal): () => Change | null {
  const origin = session ? originOf(session) : { session: null, owners: [] };
  const call = withKeeper(limit, true, (keeper) => {
    closeEnded(keeper, origin.session, paths);
    const open = { ...newCall({ ...origin, command, directory }, processMark(process.pid)), steps };
    const aims = paths.map((path) => ({ path: withRealParent(toBytes(path)), isDeep: true, isNeeded: true }));
    addTargets(open, keepTargets(aims, { limit, mayLose }));
    saveCall(open);
    return open;
  });
  return () => withKeeper(limit, false, (keeper) => closeCall(keeper, call, "ended"));
}
