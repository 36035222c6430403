import { listedOnce } from "../../relocate/batch.ts";
import { type RunningProcess, runningOn } from "../../relocate/presence.ts";
import type { Cargo, Conversation, Route, Storage } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn, readText, realPath, stat } from "../../system/files.ts";
import { isAbsolutePath, type JsonObject, parseObject } from "../../system/json.ts";
import { respelled } from "../../system/landing.ts";
import { isLinux } from "../../system/libc.ts";
import { lineBreakAfter, linesWith } from "../../system/lines.ts";
import { isWithin } from "../../system/paths.ts";
import { namespaceOf, processStart, processTable } from "../../system/processes.ts";
import { printable } from "../../system/text.ts";
import { belongingsOf } from "./belongings.ts";
import { claudeHome, isClaude, KEY_LIMIT, possibleKeys, projectAround, projectKey } from "./home.ts";

// A conversation is projects/KEY/ID.jsonl, with its subagents and long outputs in projects/KEY/ID/. A move does what
// the host's own /cd does: it files both under the new key and appends one line. No earlier line changes.

const TITLE = "Claude Code";
const FIRST_PID_NAMESPACE = "pid:[4026531836]";
const EXTENSION = ".jsonl";

export const storage: Storage = {
  title: TITLE,
  stagingRoot: claudeHome,
  locate: (id, hint) => find(id, hint)?.workspace ?? null,
  list,
  inUse,
  describe,
  belongings: (rename) => belongingsOf(rename, (key) => list("/", () => {}, [key]).map(({ workspace }) => workspace)),
};

const projects = (): string => `${claudeHome()}/projects`;
const logFile = (key: string, id: string): string => `${projects()}/${key}/${id}${EXTENSION}`;

/** A folder that CLAUDE_CODE_PROJECT_DIR_NAME has named. It holds conversations of any directory. */
const isNamed = (key: string): boolean => !key.startsWith("-");

function keysByLog(): Map<string, { key: string }[]> {
  const logs = namesIn(projects()).flatMap((key) => namesIn(`${projects()}/${key}`).map((name) => ({ key, name })));
  return Map.groupBy(logs, ({ name }) => name);
}

function find(id: string, hint: string | null): { key: string; workspace: string } | null {
  if (/[/\0]/.test(id)) return null;
  const keys = (listedOnce("claude", keysByLog).get(id + EXTENSION) ?? [])
    .map(({ key }) => key)
    .filter((key) => stat(logFile(key, id))?.kind === "file");
  const [key] = keys;
  if (key === undefined) return null;
  if (keys.length > 1) {
    const copies = keys.map((each) => printable(logFile(each, id))).join(" and ");
    throw new CdshError(`the conversation is stored more than once: ${copies}.\nKeep one, and try again.`);
  }
  const workspace = workspaceOf(key, id) ?? (hint !== null && projectKey(hint) === key ? hint : null);
  if (workspace !== null) return { key, workspace: respelled(workspace, hint ?? realPath(workspace) ?? workspace) };
  throw new CdshError(
    `${printable(logFile(key, id))} does not say which directory it belongs to.\nResume it once, and try again.`,
  );
}

/** A key cannot be turned back into a path, so the lines are asked: the last move, else where it began. */
function workspaceOf(key: string, id: string): string | null {
  let moved: unknown;
  for (const line of linesWith(logFile(key, id), '"relocatedCwd"')) {
    if (line.type === "relocated") moved = line.relocatedCwd;
  }
  if (isAbsolutePath(moved) && (isNamed(key) || projectKey(moved) === key)) return moved;
  for (const { cwd } of linesWith(logFile(key, id), '"cwd"')) {
    const workspace = isAbsolutePath(cwd) ? (isNamed(key) ? cwd : projectAround(cwd, key)) : null;
    if (workspace !== null) return workspace;
  }
  return null;
}

function list(root: string, onUnreadable: (error: unknown) => void, keys = namesIn(projects())): Conversation[] {
  const prefixes = possibleKeys(root).map((key) => key.slice(0, KEY_LIMIT));
  const read = (key: string, name: string): Conversation[] => {
    const id = name.slice(0, -EXTENSION.length);
    if (!name.endsWith(EXTENSION) || name.startsWith("agent-")) return [];
    try {
      const workspace = workspaceOf(key, id);
      // The host also leaves files that hold only a summary or a setting.
      if (workspace === null && !isStub(logFile(key, id)))
        throw new CdshError(`${printable(logFile(key, id))} does not say which directory it belongs to.`);
      const spelled = workspace && respelled(workspace, root);
      return spelled && isWithin(spelled, root) ? [{ id, workspace: spelled }] : [];
    } catch (error) {
      if (prefixes.some((prefix) => `${key}-`.startsWith(`${prefix}-`))) onUnreadable(error);
      return [];
    }
  };
  return keys
    .filter((key) => prefixes.some((prefix) => key.startsWith(prefix)) || isNamed(key))
    .flatMap((key) => namesIn(`${projects()}/${key}`).flatMap((name) => read(key, name)));
}

function isStub(log: string): boolean {
  const [first] = linesWith(log, '"type"');
  const [prompt] = linesWith(log, '"type":"user"');
  return stat(log)?.size === 0 || (first !== undefined && prompt === undefined);
}

function describe({ id, from, to }: Route): Cargo {
  const source = find(id, from)?.key ?? projectKey(from);
  const target = isNamed(source) ? source : projectKey(to);
  const log = logFile(source, id);
  const line = JSON.stringify({ type: "relocated", sessionId: id, relocatedCwd: to });
  const tail = Buffer.from(`${lineBreakAfter(log)}${line}\n`);
  const folder = (key: string): string => `${projects()}/${key}/${id}`;
  const hasFolder = source !== target && stat(folder(source)) !== null;
  return {
    transfers: [
      { from: log, to: logFile(target, id), rewrites: { [log]: { tail } } },
      ...(hasFolder ? [{ from: folder(source), to: folder(target) }] : []),
    ],
  };
}

/** Each running host says in sessions/PID.json which conversation it has open. One that does not is known by its directory. */
function inUse({ id, from, to }: Route): string | null {
  const folder = `${claudeHome()}/sessions`;
  for (const name of namesIn(folder).filter((each) => each.endsWith(".json"))) {
    const entry = parseObject(readText(`${folder}/${name}`) ?? "");
    if (entry?.sessionId !== id) continue;
    if (isElsewhere(entry)) {
      return `${TITLE} has the conversation open in another container or machine; if it has crashed, remove ${printable(`${folder}/${name}`)}`;
    }
    if (isRunning(entry)) return `${TITLE} has the conversation open (process ${entry.pid})`;
  }
  const signature = { title: TITLE, isHost: isClaude, homeOf: ({ env }: RunningProcess) => claudeHome(env) };
  return runningOn(claudeHome(), signature, ({ pid, directory }) =>
    id === ""
      ? [from, to].some((root) => isWithin(directory ?? "/", root))
      : directory === from && !stat(`${folder}/${pid}.json`),
  );
}

/** Whether it was written in a process namespace that may still exist, where its pid means nothing here. */
function isElsewhere({ pidDomain }: JsonObject): boolean {
  const own = namespaceOf("self");
  if (own === undefined || typeof pidDomain !== "string" || pidDomain.endsWith(own)) return false;
  const machine = readText("/etc/machine-id")?.trim();
  const seesEverything = own === FIRST_PID_NAMESPACE && machine && pidDomain.includes(`:${machine}:`);
  const isInDomain = (pid: number): boolean => pidDomain.endsWith(namespaceOf(pid) ?? "\0");
  return !seesEverything || processTable.pids().some(isInDomain);
}

function isRunning({ pid, procStart }: JsonObject): boolean {
  const start = processStart(Number(pid));
  return start !== null && (!isLinux || procStart === undefined || String(procStart) === start);
}
