import { CdshError, EXIT } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { listSessions } from "./lifecycle.ts";
import { sessionFile } from "./store/locations.ts";

// Lists abbreviate the ids that hosts generate, and `--session` takes them back. A name that a person chose is never
// abbreviated, so a new name is never taken for a part of another.

export const SHORT_ID_LENGTH = 8;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const RANDOM_UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-4/;
const GENERATED_ENDING = /[-_]([0-9a-f]{12}|[0-9A-Za-z]{20,})$/;

/** Only a random UUID is told apart by its start. Other ids start with a clock, or with a word. */
export function shortId(id: string): string {
  if (UUID.test(id) && RANDOM_UUID.test(id)) return id.slice(0, SHORT_ID_LENGTH);
  return GENERATED_ENDING.test(id) ? id.slice(-SHORT_ID_LENGTH) : id;
}

/** The id of the conversation whose short id is `given`, or whose UUID starts with it. Otherwise `given` itself. */
export function fullSessionId(given: string): string {
  const mayBeAbbreviated = given.length === SHORT_ID_LENGTH || /^[0-9a-f]{8}-[0-9a-f-]{0,26}$/.test(given);
  if (!mayBeAbbreviated || stat(sessionFile(given, "record")) !== null) return given;
  const isAbbreviationOf = (id: string): boolean => shortId(id) === given || (UUID.test(id) && id.startsWith(given));
  const ids = listSessions()
    .filter(({ own }) => own.host !== null && isAbbreviationOf(own.id))
    .map(({ own }) => own.id);
  if (ids.length <= 1) return ids[0] ?? given;
  throw new CdshError(
    `${printable(given)} is short for ${ids.length} sessions.\nGive the whole id, which \`cdsh session list\` shows.`,
    EXIT.usage,
  );
}
