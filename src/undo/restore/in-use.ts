import { lstatSync, readlinkSync } from "node:fs";
import { isPresent } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { namesIn } from "../../system/files.ts";
import { processTable } from "../../system/processes.ts";
import type { ByteString } from "../../system/text.ts";

// A program that has a file open goes on writing to it after undo has put another in its place, and that is then lost.

/** The suffixes of the files beside a SQLite database. Restoring only some of them would damage it. */
const JOURNALS = ["-journal", "-wal", "-shm"];

/** The paths in `replaced` that belong to a database which is open, or of which another file stays as it is. */
export function databasesInUse(replaced: Set<ByteString>, staying: Set<ByteString>): ByteString[] {
  return [...replaced].filter((path) => {
    const journal = JOURNALS.find((suffix) => path.endsWith(suffix));
    const database = (journal ? path.slice(0, -journal.length) : path) as ByteString;
    if (journal && staying.has(database)) return true;
    // The last connection to close removes the -shm.
    return JOURNALS.some((suffix) => {
      const file = (database + suffix) as ByteString;
      return (suffix === "-shm" || !replaced.has(file)) && isPresent(file);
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
