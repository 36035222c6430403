import { lstatSync, readlinkSync } from "node:fs";
import { isPresent } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { namesIn } from "../../system/files.ts";
import { processTable } from "../../system/processes.ts";
import type { ByteString } from "../../system/text.ts";

// Finds files that are unsafe to replace. A program with a file open keeps writing to the old one, and loses that data.

/** The suffixes of the files beside a SQLite database. Restoring only some of them would damage it. */
const JOURNALS = ["-journal", "-wal", "-shm"];

/** The paths in `replaced` whose SQLite database is open, or has another file that the undo would leave as it is. */
export function databasesInUse(replaced: Set<ByteString>, staying: Set<ByteString>): ByteString[] {
  return [...replaced].filter((path) => {
    const journalSuffix = JOURNALS.find((suffix) => path.endsWith(suffix));
    const database = (journalSuffix ? path.slice(0, -journalSuffix.length) : path) as ByteString;
    if (journalSuffix && staying.has(database)) return true;
    return JOURNALS.some((suffix) => {
      const file = (database + suffix) as ByteString;
      // The last connection to close removes the -shm file.
      const meansOpen = suffix === "-shm";
      const isLeftAsItIs = !replaced.has(file);
      return (meansOpen || isLeftAsItIs) && isPresent(file);
    });
  });
}

export function isJournal(path: ByteString): boolean {
  return JOURNALS.some((suffix) => path.endsWith(suffix));
}

/** The files that other processes have open for writing, as far as `/proc` shows them. */
export function openForWriting(): Set<ByteString> {
  const found = new Set<ByteString>();
  for (const pid of processTable.pids())
    for (const name of pid === process.pid ? [] : namesIn(`/proc/${pid}/fd`)) {
      const link = `/proc/${pid}/fd/${name}`;
      // The link's own mode shows how the file was opened.
      const path = attempt(() => (lstatSync(link).mode & 0o200 ? readlinkSync(link, "latin1") : null));
      if (path) found.add(path as ByteString);
    }
  return found;
}
