import type { Config } from "../session/config.ts";
import { FILES, hashedName } from "../session/locations.ts";
import { hasAdapter } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import { folderOfSession } from "../session/state-folder.ts";
import { CdshError } from "../system/errors.ts";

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
  const mode = config.collisions ?? (hasAdapter(session.record) ? "stop" : "tell");
  if (mode === "tell") return message;
  const [marks, mark] = [folderOfSession(session.id, FILES.git), `stopped-${hashedName(call)}`];
  const wasStopped = Date.now() - (marks.modifiedAt(mark) ?? 0) < REMEMBERED_MS;
  if (!wasStopped || !lasting) marks.remove(mark);
  if (wasStopped) return null;
  // A stop that cannot be remembered would be for good.
  if (!marks.touch(mark)) return message;
  throw new CdshError(`${message}\nIf this is meant, the same call again will run.`);
}
