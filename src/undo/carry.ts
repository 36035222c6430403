import { findSession } from "../session/session.ts";
import { childOf } from "../system/byte-paths.ts";
import { swallow } from "../system/errors.ts";
import { toBytes } from "../system/text.ts";
import { recordOwnCommand } from "./own-command.ts";

interface Carry {
  /** The roots of the two checkouts. */
  from: string;
  to: string;
  /** Bytes, relative to the roots. */
  names: string[];
  session: string | undefined;
  limit: number;
}

/**
 * Runs `carry`, which moves uncommitted files to another checkout, as one change of both timelines. The files then keep
 * their authors. Where the store cannot be written, as in a sandbox, it runs unrecorded, since it destroys nothing.
 */
export async function recordCarry<Result>(
  { from, to, names, session, limit }: Carry,
  carry: () => Result,
): Promise<Result> {
  const finish = await recordOwnCommand({
    session: session === undefined ? null : (findSession(session) ?? session),
    command: "worktree --carry",
    directory: to,
    carriedFrom: from,
    checkouts: [from, to],
    targets: [from, to].flatMap((root) =>
      names.map((name) => ({ path: childOf(toBytes(root), name), isNeeded: false })),
    ),
    limit,
    mayLose: true,
  }).catch(swallow);
  try {
    return carry();
  } finally {
    await finish?.();
  }
}
