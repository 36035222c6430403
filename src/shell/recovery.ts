import type { Start } from "../script/visits.ts";
import { wayOut } from "../script/way-out.ts";
import { sessionPosition } from "../session/directory.ts";
import { firstRecord, type Session, sessionOf } from "../session/session.ts";
import { isDirectory } from "../system/files.ts";
import type { Call } from "./call.ts";

/**
 * Where a call starts although the session's directory is broken, or null if it must be refused. `known` is null when
 * the record itself is damaged.
 */
export function recoveryStart(call: Call, known: Session | null): Start | null {
  const session = known ?? sessionOf(firstRecord(call.identity));
  const workdir = call.workdir || process.env.CDSH_WORKDIR;
  if (workdir?.startsWith("/") && isDirectory(workdir)) return { session, directory: workdir, reason: "recovery" };
  const way = wayOut(call.script ?? "", known && sessionPosition(known.record, call.config).directory);
  return way && { session, reason: "recovery", ...way };
}
