import type { Session } from "../session/types.ts";
import { withRealParent } from "../system/byte-paths.ts";
import { processMark } from "../system/processes.ts";
import { toBytes } from "../system/text.ts";
import { tryCheckpoint } from "./end-call.ts";
import { openCall, originOf } from "./open-call.ts";
import type { Target } from "./targets.ts";
import type { Origin } from "./timeline/record.ts";

// Records cdsh's own commands, so that they can be undone like an agent's.

/** A cdsh command that changes files, such as a removal, a landing or an undo. */
export interface RecordedCommand
  extends Pick<Origin, "command" | "directory" | "steps" | "losses" | "landing" | "carriedFrom" | "undoes"> {
  /** Null for the user. */
  session: Session | string | null;
  /** The paths that the command deletes or replaces, each with all below it. */
  targets?: Target[];
  /** The checkouts in which the command runs git. */
  checkouts?: string[];
  /** Other timelines that the command works in. Their folders may be gone, or may be no checkouts. */
  roots?: string[];
  /** The checkout and repository under which the change is listed, if not those of `directory`. */
  place?: Pick<Origin, "checkout" | "repository">;
  /** The most bytes that the store may take. */
  limit: number;
  /** Goes ahead with what fits, where it would otherwise throw `NotSaved`. */
  mayLose?: boolean;
}

export interface CommandEnd {
  /** A checkout that has been moved away to be deleted, and where it is now. */
  moved?: { root: string; to: string };
  /** The command was cut short, or did only a part of its work. */
  isPartial?: boolean;
}

/** The target for a path that the command deletes. */
export function deleted(path: string): Target {
  return { path: withRealParent(toBytes(path)), isNeeded: true };
}

/**
 * Takes the checkpoints before the command. Returns a function to call afterwards, which takes the closing checkpoints
 * and gives the id of the command's change. If this process dies first, the next checkpoint closes the call.
 */
export async function recordOwnCommand(own: RecordedCommand): Promise<(ending?: CommandEnd) => Promise<number | null>> {
  const { session, command, directory, targets = [], checkouts = [], limit, mayLose = false } = own;
  const { place, steps, losses, landing, carriedFrom, undoes } = own;
  const origin = { ...originOf(session, command, directory), ...place, steps, losses, landing, carriedFrom, undoes };
  const usesGit = checkouts.length > 0;
  const roots = await openCall(
    {
      origin,
      ends: "process",
      process: processMark(process.pid),
      reach: usesGit ? "git" : "targets",
      targets,
      mentions: [],
      writable: null,
      traits: usesGit ? ["git", "moves-refs"] : undoes ? [] : ["only-deletes"],
      home: null,
      roots: [...checkouts, ...(own.roots ?? [])],
      workspace: null,
    },
    { limit, mayLose },
  );
  return async ({ moved, isPartial } = {}) => {
    let id: number | null = null;
    for (const root of roots) {
      const movedTo = moved?.root === root ? moved.to : undefined;
      const ending = isPartial ? "stopped" : "reported";
      id = (await tryCheckpoint({ root, limit, end: [origin.name], ending, movedTo }))?.id ?? id;
    }
    return id;
  };
}
