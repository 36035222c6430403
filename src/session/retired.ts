import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { makePrivateDirectory, writeAtomically } from "../system/atomic.ts";
import { CdshError } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { FILES, retiredFile, sessionFolder } from "./locations.ts";
import { newRecord, readRecordFile, type SessionRecord } from "./record.ts";

// A forgotten id that comes back would start afresh wherever its caller is. Where that would be a surprise, a short
// record stays behind, outside the list of sessions.

export class ClosedAlias extends CdshError {}

/** What stayed behind of a session that has no record. Throws for a guarded alias that was closed. */
export function readRetired(id: string): SessionRecord | null {
  const record = readRecordFile(retiredFile(sessionFolder(id)));
  if (record?.lost !== "closed") return record;
  const name = suggestedWord(id);
  throw new ClosedAlias(
    `${printable(id)} was a guarded alias of ${printable(record.aliasOf ?? "")}, and has been closed.\n` +
      `To use the id again, run \`cdsh session alias ${name}\`, or \`cdsh session open\` or \`cdsh guard set\` with \`--session ${name}\`.`,
  );
}

/** Call with the session's lock held, before its record goes. */
export function retire(record: SessionRecord, cause: "pruned" | "closed"): void {
  const { id, host, workspace, formerWorkspaces, override, aliasOf } = record;
  const folder = sessionFolder(id);
  const isGuarded = stat(`${folder}/${FILES.guard}`) !== null;
  const hasMoved = override !== null || formerWorkspaces.length > 0 || record.lost !== undefined;
  const staysBehind = cause === "closed" ? isGuarded && aliasOf !== null : hasMoved || isGuarded || aliasOf !== null;
  if (!staysBehind) {
    forgetRetired(id);
    return;
  }
  const lost = cause === "closed" || hasMoved ? cause : undefined;
  const file = retiredFile(folder);
  makePrivateDirectory(dirname(file));
  writeAtomically(
    file,
    JSON.stringify({ ...newRecord(id, host, workspace), formerWorkspaces, override, aliasOf, lost }),
  );
}

export function forgetRetired(id: string): void {
  const file = retiredFile(sessionFolder(id));
  if (stat(file)) rmSync(file, { force: true });
}
