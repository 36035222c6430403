import { rmSync } from "node:fs";
import { writeAtomically } from "../../system/atomic.ts";
import { CdshError } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { FILES, sessionFolder, tombstoneFile } from "./locations.ts";
import { newRecord, readRecordFile, type SessionRecord } from "./record.ts";

// A forgotten id that comes back would start afresh wherever its caller is. Where that would be a surprise, a short
// record, the tombstone, stays behind outside the list of sessions.

export class ClosedAlias extends CdshError {}

/** The tombstone of a session that has no record. Throws for a guarded alias that was closed. */
export function readTombstone(id: string): SessionRecord | null {
  const record = readRecordFile(tombstoneFile(sessionFolder(id)));
  if (record?.lost !== "closed") return record;
  const name = suggestedWord(id);
  throw new ClosedAlias(
    `${printable(id)} was a guarded alias of ${printable(record.aliasOf ?? "")}, and has been closed.\n` +
      `To use the id again, run \`cdsh session alias ${name}\`, or \`cdsh session open\` or \`cdsh guard set\` with \`--session ${name}\`.`,
  );
}

/** Call with the session's lock held, before its record goes. */
export function writeTombstone(record: SessionRecord, cause: "pruned" | "closed"): void {
  const { id, host, workspace, formerWorkspaces, override, aliasOf } = record;
  const folder = sessionFolder(id);
  const isGuarded = stat(`${folder}/${FILES.guard}`) !== null;
  const hasMoved = override !== null || formerWorkspaces.length > 0 || record.lost !== undefined;
  const needsTombstone = cause === "closed" ? isGuarded && aliasOf !== null : hasMoved || isGuarded || aliasOf !== null;
  if (!needsTombstone) {
    removeTombstone(id);
    return;
  }
  const lost = cause === "closed" || hasMoved ? cause : undefined;
  const tombstone = { ...newRecord(id, host, workspace), formerWorkspaces, override, aliasOf, lost };
  writeAtomically(tombstoneFile(folder), JSON.stringify(tombstone), { parents: "make" });
}

export function removeTombstone(id: string): void {
  const file = tombstoneFile(sessionFolder(id));
  if (stat(file)) rmSync(file, { force: true });
}
