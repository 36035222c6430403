import { Database } from "bun:sqlite";
import { CdshError, errorMessage } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { printable } from "../system/text.ts";

/** Works on a host's SQLite file, in one transaction. Undefined when there is no database. */
export function withDatabase<Result>(
  file: string,
  access: "read" | "write",
  work: (database: Database) => Result,
): Result | undefined {
  if (stat(file) === null) return undefined;
  try {
    using database = new Database(file, access === "read" ? { readonly: true } : { readwrite: true });
    database.run("PRAGMA busy_timeout = 3000");
    database.run("PRAGMA foreign_keys = ON");
    const transaction = database.transaction(() => work(database));
    return access === "read" ? transaction() : transaction.immediate();
  } catch (error) {
    if (error instanceof CdshError) throw error;
    throw new CdshError(
      `cannot ${access} ${printable(file)}: ${errorMessage(error)}.\nIt may be damaged, or from a version that this cdsh does not know.`,
    );
  }
}
