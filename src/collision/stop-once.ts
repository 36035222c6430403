import type { Config } from "../session/config.ts";
import { hashedName, sessionFile } from "../session/locations.ts";
import type { Session } from "../session/session.ts";
import { CdshError } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { removeNote, touchNote } from "../system/notes.ts";

const REMEMBERED_MS = 30 * 60_000;

/**
 * Throws the first time that a call collides, where a model reads why. Otherwise it returns the line to say, or null
 * when the same call has been stopped before. A `lasting` call is then let through from there on.
 */
export function stopOnce(
  session: Session,
  config: Config,
  call: string,
  message: string,
  lasting = false,
): string | null {
  const mode = config.collisions ?? (session.record.adapter.root === undefined ? "tell" : "stop");
  if (mode === "tell") return message;
  const mark = `${sessionFile(session.id, "git")}/stopped-${hashedName(call)}`;
  const wasStopped = Date.now() - (stat(mark)?.modifiedAt ?? 0) < REMEMBERED_MS;
  if (!wasStopped || !lasting) removeNote(mark);
  if (wasStopped) return null;
  // A stop that cannot be remembered would be for good.
  if (!touchNote(mark)) return message;
  throw new CdshError(`${message}\nIf this is meant, the same call again will run.`);
}
