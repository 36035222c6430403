import type { Database } from "bun:sqlite";
import { basename, dirname, relative } from "node:path";
import { findCheckout, trustedCheckoutAt } from "../../checkout/checkout.ts";
import { withDatabase } from "../../relocate/database.ts";
import { type HostSignature, programOf, runningOn } from "../../relocate/host-processes.ts";
import type { Storage, StoredConversation } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn, readText } from "../../system/files.ts";
import { printable } from "../../system/text.ts";
import { type Brand, databaseFile, OPENCODE, settingOf } from "./home.ts";

/** The columns of `session` that say where it is. */
interface Placement {
  id: string;
  project_id: string;
  directory: string;
  path: string | null;
}

const NO_PROJECT = "global";

const signatureOf = (brand: Brand): HostSignature => ({
  title: brand.title,
  isHost: (argv) => basename(programOf(argv)).replace(/^\.|\.exe$/g, "") === brand.name,
  homeOf: ({ env }) => databaseFile(brand, env),
});

export const storageFor = (brand: Brand): Storage => ({
  title: brand.title,
  stagingRoot: () => dirname(databaseFile(brand)),
  locate: (id) =>
    withDatabase(databaseOf(brand, id), "read", (database) => placementOf(database, id)?.directory) ?? null,
  list() {
    const query = "SELECT id, directory AS workspace FROM session WHERE parent_id IS NULL";
    const read = (database: Database): StoredConversation[] => database.query<StoredConversation, []>(query).all();
    return databaseFiles(brand).flatMap((file) => withDatabase(file, "read", read) ?? []);
  },
  // A single process can serve every project, and lists the sessions of its own from the database.
  inUse: () => runningOn(databaseFile(brand), signatureOf(brand)),
  describe: ({ id, to }) =>
    withDatabase(databaseOf(brand, id), "read", (database) => {
      // Called only to throw early, for a directory that cannot take the session.
      placementFor(brand, database, to);
      return { transfers: [], followers: descendantsOf(database, id) };
    }) ?? { transfers: [] },
  commit({ id, followers, to }) {
    const before = withDatabase(databaseOf(brand, id), "write", (database) => {
      const rows = [id, ...followers].map((each) => placementOf(database, each)).filter((row) => row !== null);
      const place = placementFor(brand, database, to);
      if (place.project_id === NO_PROJECT) addGlobalProject(database);
      const placed = rows.map((row) => ({ ...row, ...place }));
      store(database, placed);
      return rows;
    });
    return () => withDatabase(databaseOf(brand, id), "write", (database) => store(database, before ?? []));
  },
});

export const storage: Storage = storageFor(OPENCODE);

/** A build from another release channel has a database of its own, beside the usual one. */
function databaseFiles(brand: Brand): string[] {
  const folder = dirname(databaseFile(brand));
  const channels = settingOf(brand, "DB")
    ? []
    : namesIn(folder).filter((name) => name.startsWith(`${brand.name}-`) && name.endsWith(".db"));
  return [databaseFile(brand), ...channels.sort().map((name) => `${folder}/${name}`)];
}

function databaseOf(brand: Brand, id: string): string {
  const holds = (file: string): unknown => withDatabase(file, "read", (database) => placementOf(database, id));
  return databaseFiles(brand).find(holds) ?? databaseFile(brand);
}

function placementOf(database: Database, id: string): Placement | null {
  return database
    .query<Placement, [string]>("SELECT id, project_id, directory, path FROM session WHERE id = ?")
    .get(id);
}

function descendantsOf(database: Database, id: string): string[] {
  const query = `WITH RECURSIVE family(id) AS (SELECT id FROM session WHERE parent_id = ?
    UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id) SELECT id FROM family`;
  return database
    .query<{ id: string }, [string]>(query)
    .all(id)
    .map((row) => row.id);
}

function store(database: Database, rows: Placement[]): void {
  const update = "UPDATE session SET project_id = ?, directory = ?, path = ? WHERE id = ?";
  for (const { id, project_id, directory, path } of rows) database.run(update, [project_id, directory, path, id]);
}

/**
 * OpenCode records a repository's project id in its git directory. When it first opens one, it adopts the sessions
 * without a project that lie at the checkout's top, so the id need not be worked out here.
 */
function placementFor(brand: Brand, database: Database, directory: string): Omit<Placement, "id"> {
  const root = findCheckout(directory)?.root;
  if (root === undefined) return { project_id: NO_PROJECT, directory, path: directory.slice(1) };
  const common = trustedCheckoutAt(root)?.commonDirectory ?? null;
  const recorded = common && readText(`${common}/${brand.name}`)?.trim();
  const isKnown = recorded && database.query("SELECT 1 FROM project WHERE id = ?").get(recorded) !== null;
  if (isKnown) return { project_id: recorded, directory, path: relative(root, directory) };
  if (directory === root) return { project_id: NO_PROJECT, directory, path: "" };
  throw new CdshError(
    `${brand.title} has never opened the repository ${printable(root)}.\nStart it there once, or relocate to that top folder.`,
  );
}

function addGlobalProject(database: Database): void {
  const insert =
    "INSERT INTO project (id, worktree, sandboxes, time_created, time_updated) VALUES (?1, '/', '[]', ?2, ?2) ON CONFLICT (id) DO NOTHING";
  database.run(insert, [NO_PROJECT, Date.now()]);
}
