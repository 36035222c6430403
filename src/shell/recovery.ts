import type { Start } from "../script/visits.ts";
import { wayOut } from "../script/way-out.ts";
import { sessionPosition } from "../session/directory.ts";
import { type Session, standInSession } from "../session/session.ts";
import { isDirectory } from "../system/files.ts";
import type { Call } from "./call.ts";

/**
 * Where a call starts although the session's directory is broken, or null if it must be refused. `known` is null when
 * the record itself is damaged.
 */
export function recoveryStart(call: Call, known: Session | null): Start | null {
  const workdir = call.workdir || process.env.CDSH_WORKDIR;
  const way =
    workdir?.startsWith("/") && isDirectory(workdir)
      ? { directory: workdir }
      : wayOut(call.script ?? "", placeOf(call, known));
  return way && { session: known ?? standInSession(call.identity), reason: "recovery", ...way };
}

/** Null when the record does not tell where the session was. */
function placeOf({ config }: Call, known: Session | null): string | null {
  return known && known.record.lost !== "damaged" ? sessionPosition(known.record, config).directory : null;
}
