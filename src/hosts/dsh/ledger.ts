import { basename } from "node:path";
import { valueAt } from "../../adapter/settings.ts";
import type { FileRoute, TextEdit } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";

// Edits the files in which dsh lists its workspaces, and the sessions in each. The main one is the ledger.

interface Workspace {
  path: string;
  title: string;
  sessionIds: string[];
  createdAt: string;
  updatedAt: string;
}

interface Ledger {
  global: { initialized: boolean; workspaceIds: string[]; pendingMutation?: unknown };
  tables: { workspaces: Record<string, Workspace> };
}

const LEDGER_VERSION = 2;

/**
 * Lists each session under its target's workspace, and under no other. With no ledger, dsh builds one from the logs.
 */
export function ledgerEdit(home: string, routes: FileRoute[]): TextEdit {
  const path = `${home}/storages/workspace.json`;
  return jsonEdit(path, (document) => {
    const fault = ledgerFault(document);
    if (fault) throw new CdshError(`${printable(path)} ${fault}.\nStart dsh to check it, or restore the file.`);
    const ledger = document as unknown as Ledger;
    if (!ledger.global.initialized) return;
    const now = new Date().toISOString();
    for (const [to, arriving] of Map.groupBy(routes, (route) => route.to)) {
      const target = ensureWorkspace(ledger, to, now);
      const ids = new Set(arriving.map(({ id }) => id)).difference(new Set(target.sessionIds));
      for (const workspace of Object.values(ledger.tables.workspaces)) {
        const rest = workspace.sessionIds.filter((id) => !ids.has(id));
        const sessionIds = workspace === target ? [...ids, ...rest] : rest;
        if (sessionIds.length !== workspace.sessionIds.length) Object.assign(workspace, { sessionIds, updatedAt: now });
      }
    }
  });
}

function ensureWorkspace({ global, tables }: Ledger, path: string, now: string): Workspace {
  const known = Object.values(tables.workspaces).find((workspace) => workspace.path === path);
  if (known) return known;
  const key = crypto.randomUUID();
  global.workspaceIds.unshift(key);
  tables.workspaces[key] = { path, title: basename(path), sessionIds: [], createdAt: now, updatedAt: now };
  return tables.workspaces[key];
}

/** The faults that stop dsh from starting. */
function ledgerFault({ unit, global, tables }: JsonObject): string | null {
  if (!isObject(unit) || unit.name !== "workspace") return "is damaged: it is not a workspace ledger";
  if (unit.version !== LEDGER_VERSION) return `has version ${JSON.stringify(unit.version)}, which cdsh does not know`;
  if (!isObject(global) || typeof global.initialized !== "boolean") return "is damaged: `global` has the wrong shape";
  if (global.pendingMutation !== undefined) return "holds a change that dsh has not finished";
  if (!global.initialized) return null;
  const table = isObject(tables) ? tables.workspaces : null;
  const workspaces = isObject(table) ? Object.values(table) : [];
  if (!isObject(table) || !isTextList(global.workspaceIds) || !workspaces.every(isWorkspace)) {
    return "is damaged: a field has the wrong type";
  }
  if (!Bun.deepEquals(global.workspaceIds.toSorted(), Object.keys(table).sort())) {
    return "is damaged: `workspaceIds` does not match the workspaces";
  }
  if (hasRepeats(workspaces.map(({ path }) => path))) return "is damaged: two workspaces have one path";
  return hasRepeats(workspaces.flatMap(({ sessionIds }) => sessionIds))
    ? "is damaged: a session is listed twice"
    : null;
}

function isWorkspace(value: unknown): value is Workspace {
  return (
    isObject(value) &&
    isTextList([value.path, value.title, value.createdAt, value.updatedAt]) &&
    isTextList(value.sessionIds)
  );
}

function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

function hasRepeats(items: string[]): boolean {
  return new Set(items).size < items.length;
}

/** dsh ignores a session's title and ratings unless the directory filed with them is the header's. */
export function sideFileEdits(home: string, routes: FileRoute[]): TextEdit[] {
  const sessions = routes.flatMap(({ id, followers, to }) => [id, ...followers].map((each) => ({ id: each, to })));
  return [
    jsonEdit(`${home}/storages/session_projcache.json`, (document) => {
      for (const { id, to } of sessions) setCachedDirectory(valueAt(document, "tables", "sessions", id), to);
    }),
    jsonEdit(`${home}/storages/message_feedback.json`, (document) => {
      for (const { id, to } of sessions) setDirectory(valueAt(document, "tables", "sessions", id, "session"), to);
    }),
    ...sessions
      .filter(({ id }) => !id.includes("/"))
      .map(({ id, to }) =>
        jsonEdit(`${home}/storages/session_projcache/sessions/${id}.json`, (document) =>
          setCachedDirectory(document.record, to),
        ),
      ),
  ];
}

function setCachedDirectory(record: unknown, to: string): void {
  const rows = valueAt(record, "rows");
  // Seeded from the old header, this row would bring the old directory back.
  if (setDirectory(valueAt(record, "identity"), to) && isObject(rows)) delete rows.workingDirectory;
}

function setDirectory(holder: unknown, to: string): boolean {
  if (!isObject(holder) || holder.cwd === to) return false;
  holder.cwd = to;
  return true;
}

function jsonEdit(path: string, change: (document: JsonObject) => void): TextEdit {
  const apply = (text: string | null): string | null => {
    if (text === null) return null;
    const document = parseObject(text);
    if (document === null)
      throw new CdshError(`${printable(path)} is damaged: it is not a JSON object.\nRestore the file.`);
    const before = JSON.stringify(document);
    change(document);
    return JSON.stringify(document) === before ? text : `${JSON.stringify(document, null, 2)}\n`;
  };
  return { path, apply };
}
