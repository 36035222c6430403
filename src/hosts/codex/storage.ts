import type { Database } from "bun:sqlite";
import { withDatabase } from "../../relocate/database.ts";
import { runningOn } from "../../relocate/host-processes.ts";
import { relocatedPath } from "../../relocate/records.ts";
import {
  cachedInBatch,
  type FileRoute,
  type RelocationRoute,
  readEach,
  type Storage,
  type StoredConversation,
  type Transfer,
} from "../../relocate/storage.ts";
import { attempt, CdshError } from "../../system/errors.ts";
import { isDirectory, namesIn } from "../../system/files.ts";
import { isAbsolutePath, isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { firstLine, lineBreakAfter, linesWith, readRange } from "../../system/lines.ts";
import { realPath } from "../../system/native-files.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { projectTrust } from "./config-file.ts";
import { CODEX, codexHome } from "./home.ts";

// Codex's databases hold byte offsets into a thread's rollout, so no line of one changes. A relocation appends a copy
// of the last two records that name the directory, with the new one.

const HEADER_LIMIT = 1 << 20;
const ID_LENGTH = 36;

export const storage: Storage = {
  title: CODEX.title,
  sandbox: "default",
  stagingRoot: () => codexHome(),
  locate(id) {
    const file = rolloutOf(id);
    return file === undefined ? null : workspaceOf(file);
  },
  list,
  inUse: ({ from, to }) => runningOn(codexHome(), CODEX, ({ directory }) => directory === (realPath(from) ?? to)),
  describe(route) {
    const followers = descendantsOf(route.id);
    const ids = [route.id, ...followers];
    const transfers = ids.flatMap((id) => rolloutOf(id) ?? []).map((file) => transferOf(file, route));
    return { transfers, followers, locks: ids.map((id) => `${codexHome()}/thread-writer-locks/${id}.lock`) };
  },
  commit(route) {
    setListedDirectory(route, route.to);
    return () => setListedDirectory(route, route.from);
  },
  projectData: projectTrust,
};

function rollouts(ending = "jsonl"): string[] {
  const folders = ["sessions", "archived_sessions"].map((name) => `${codexHome()}/${name}`).filter(isDirectory);
  return folders.flatMap((cwd) => [...new Bun.Glob(`**/rollout-*.${ending}`).scanSync({ cwd, absolute: true })].sort());
}

const idOf = (file: string): string => file.slice(0, -".jsonl".length).slice(-ID_LENGTH);

function rolloutOf(id: string): string | undefined {
  const filesById = cachedInBatch("codex", () => Map.groupBy(rollouts(), idOf));
  return filesById.get(id)?.at(-1);
}

function headerOf(file: string): JsonObject {
  const { payload } = parseObject(firstLine(file, HEADER_LIMIT)?.toString() ?? "") ?? {};
  if (isObject(payload) && isAbsolutePath(payload.cwd)) return payload;
  throw new CdshError(`${printable(file)} does not start with a thread's header.`);
}

function list(root: string, onUnreadable: (error: unknown) => void): StoredConversation[] {
  for (const file of rollouts("jsonl.zst")) {
    const id = idOf(file.slice(0, -".zst".length));
    const rows = inDatabases("read", (database) =>
      database.query<{ cwd: string }, [string]>("SELECT cwd FROM threads WHERE id = ?").get(id),
    );
    if (rolloutOf(id) === undefined && rows.some((row) => row && isWithin(row.cwd, root)))
      onUnreadable(
        new CdshError(`${printable(file)} is compressed. Resume it there with \`codex -C DIR resume ${id}\`.`),
      );
  }
  const read = (file: string): StoredConversation | null =>
    headerOf(file).parent_thread_id ? null : { id: idOf(file), workspace: workspaceOf(file) };
  // Threads are filed by date, so only a damaged one's text can tell which project it belongs to.
  return readEach(rollouts(), read, (error, file) => mayMention(file, root) && onUnreadable(error));
}

function mayMention(file: string, root: string): boolean {
  return attempt(() => readRange(file, 0, HEADER_LIMIT).includes(JSON.stringify(root).slice(0, -1))) ?? true;
}

function descendantsOf(id: string): string[] {
  const parentOf = (file: string): unknown => readEach([file], headerOf)[0]?.parent_thread_id;
  const children = cachedInBatch("codex parents", () => Map.groupBy(rollouts(), parentOf));
  const family = new Set([id]);
  for (const parent of family) for (const file of children.get(parent) ?? []) family.add(idOf(file));
  return [...family].slice(1);
}

/** The last record of each of the two kinds that name the directory, in the file's order. */
function lastSettingsRecords(file: string): JsonObject[] {
  const last = new Map<unknown, JsonObject>();
  for (const record of linesWith(file, '"cwd"')) {
    const kind = record.type === "event_msg" && isObject(record.payload) ? record.payload.type : record.type;
    if (kind !== "turn_context" && kind !== "thread_settings_applied") continue;
    // Deleting the key first moves it to the end of the map's order.
    last.delete(kind);
    last.set(kind, record);
  }
  return [...last.values()];
}

function workspaceOf(file: string): string {
  const { payload } = lastSettingsRecords(file).at(-1) ?? {};
  const settings = isObject(payload) && isObject(payload.thread_settings) ? payload.thread_settings : payload;
  return isObject(settings) && isAbsolutePath(settings.cwd) ? settings.cwd : String(headerOf(file).cwd);
}

function transferOf(file: string, { from, to }: RelocationRoute): Transfer {
  const records = lastSettingsRecords(file);
  if (records.length === 0)
    throw new CdshError(`${printable(file)} holds no turn yet.\nResume it once, and try again.`);
  let lastOrdinal: unknown;
  for (const { ordinal } of linesWith(file, '"ordinal"')) lastOrdinal = ordinal ?? lastOrdinal;
  // The sandbox's roots are among these paths.
  const replacer = (_key: string, value: unknown): unknown =>
    isAbsolutePath(value) ? relocatedPath(value, { from, to, renamed: true }) : value;
  const lines = records.map((record, index) => {
    const ordinal = typeof lastOrdinal === "number" ? lastOrdinal + 1 + index : undefined;
    return `${JSON.stringify({ ...record, ordinal }, replacer)}\n`;
  });
  return { from: file, to: file, rewrites: { [file]: { tail: Buffer.from(lineBreakAfter(file) + lines.join("")) } } };
}

/** Updates the list that the picker of `codex resume` reads. */
function setListedDirectory({ id, followers }: FileRoute, directory: string): void {
  const update = "UPDATE threads SET cwd = ? WHERE id IN (SELECT value FROM json_each(?))";
  inDatabases("write", (database) => database.run(update, [directory, JSON.stringify([id, ...followers])]));
}

function inDatabases<Result>(access: "read" | "write", work: (database: Database) => Result): (Result | undefined)[] {
  const names = namesIn(codexHome()).filter((name) => /^state_\d+\.sqlite$/.test(name));
  return names.map((name) => withDatabase(`${codexHome()}/${name}`, access, work));
}
