import { listSessions } from "../session/lifecycle.ts";
import { sessionFile } from "../session/locations.ts";
import { SHORT_ID_LENGTH } from "../session/record.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { printable } from "../system/text.ts";

/**
 * Expands an id that a list has shown shortened. Lists shorten only the id of a conversation with a title, so a
 * script's new id is never taken for the start of another.
 */
export function fullSessionId(given: string): string {
  if (given.length !== SHORT_ID_LENGTH || stat(sessionFile(given, "record")) !== null) return given;
  const ids = listSessions()
    .filter(({ own }) => own.adapter.title && own.id.startsWith(given))
    .map(({ own }) => own.id);
  if (ids.length <= 1) return ids[0] ?? given;
  throw new CdshError(
    `${ids.length} sessions begin with ${printable(given)}.\nGive the whole id, which \`cdsh session list\` shows.`,
    EXIT.usage,
  );
}
