import { settingAt } from "../../install/json-settings.ts";
import { runningOn } from "../../relocate/host-processes.ts";
import { projectMemory, settingsByPath } from "../../relocate/project-data.ts";
import { renamedPath } from "../../relocate/records.ts";
import {
  cachedInBatch,
  onlyCopy,
  type ProjectData,
  type RelocationRoute,
  type Rename,
  readEach,
  type Storage,
  type StoredConversation,
  type StoredFiles,
} from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { isFile, namesIn, readText, stat } from "../../system/files.ts";
import { isAbsolutePath, isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { isLinux } from "../../system/libc.ts";
import { lineBreakAfter, linesWith } from "../../system/lines.ts";
import { realPathOrGiven } from "../../system/native-files.ts";
import { isWithin } from "../../system/paths.ts";
import { namespaceOf, processStart, processTable } from "../../system/processes.ts";
import { respelled } from "../../system/resolve-links.ts";
import { printable } from "../../system/text.ts";
import { readForEditing, readSettingsText } from "../../system/user-files.ts";
import { renamedGrants } from "./grants.ts";
import { CLAUDE, claudeHome, KEY_LIMIT, possibleKeys, projectAround, projectKey, stateFile } from "./home.ts";

// A conversation is projects/KEY/ID.jsonl, with its subagents and long outputs in projects/KEY/ID/. A relocation does
// what the host's own /cd does: it files both under the new key and appends one line. No earlier line changes.

/** Linux gives the initial pid namespace, which sees every process, this fixed inode. */
const INITIAL_PID_NAMESPACE = "pid:[4026531836]";
const EXTENSION = ".jsonl";

export const storage: Storage = {
  title: CLAUDE.title,
  sandbox: "optional",
  stagingRoot: claudeHome,
  locate: (id, hint) => find(id, hint)?.workspace ?? null,
  list,
  inUse,
  describe,
  projectData,
};

const projects = (): string => `${claudeHome()}/projects`;
const logFile = (key: string, id: string): string => `${projects()}/${key}/${id}${EXTENSION}`;

/** A folder that CLAUDE_CODE_PROJECT_DIR_NAME has named holds conversations of any directory. */
const isCustomKey = (key: string): boolean => !key.startsWith("-");

function keysByLog(): Map<string, { key: string }[]> {
  const logs = namesIn(projects()).flatMap((key) => namesIn(`${projects()}/${key}`).map((name) => ({ key, name })));
  return Map.groupBy(logs, ({ name }) => name);
}

function find(id: string, hint: string | null): { key: string; workspace: string } | null {
  if (/[/\0]/.test(id)) return null;
  const keys = (cachedInBatch("claude", keysByLog).get(id + EXTENSION) ?? [])
    .map(({ key }) => key)
    .filter((key) => isFile(logFile(key, id)));
  const [key] = keys;
  if (key === undefined) return null;
  onlyCopy(keys.map((each) => logFile(each, id)));
  const workspace = workspaceOf(key, id) ?? (hint !== null && projectKey(hint) === key ? hint : null);
  if (workspace !== null) return { key, workspace: respelled(workspace, hint ?? realPathOrGiven(workspace)) };
  throw new CdshError(
    `${printable(logFile(key, id))} does not say which directory it belongs to.\nResume it once, and try again.`,
  );
}

/** Reads the workspace from the log, as a key cannot be decoded: the last relocation, else where it began. */
function workspaceOf(key: string, id: string): string | null {
  let relocatedTo: unknown;
  for (const line of linesWith(logFile(key, id), '"relocatedCwd"')) {
    if (line.type === "relocated") relocatedTo = line.relocatedCwd;
  }
  if (isAbsolutePath(relocatedTo) && (isCustomKey(key) || projectKey(relocatedTo) === key)) return relocatedTo;
  for (const { cwd } of linesWith(logFile(key, id), '"cwd"')) {
    if (!isAbsolutePath(cwd)) continue;
    const workspace = isCustomKey(key) ? cwd : projectAround(cwd, key);
    if (workspace !== null) return workspace;
  }
  return null;
}

function list(root: string, onUnreadable: (error: unknown) => void, keys = namesIn(projects())): StoredConversation[] {
  const prefixes = possibleKeys(root).map((key) => key.slice(0, KEY_LIMIT));
  const mayBeInRoot = (key: string): boolean => prefixes.some((prefix) => `${key}-`.startsWith(`${prefix}-`));
  const read = (key: string, name: string): StoredConversation | null => {
    const id = name.slice(0, -EXTENSION.length);
    if (!name.endsWith(EXTENSION) || name.startsWith("agent-")) return null;
    const workspace = workspaceOf(key, id);
    if (workspace !== null) return { id, workspace: respelled(workspace, root) };
    // The host also leaves files that hold only a summary or a setting.
    if (isStub(logFile(key, id))) return null;
    throw new CdshError(`${printable(logFile(key, id))} does not say which directory it belongs to.`);
  };
  const readFolder = (key: string): StoredConversation[] =>
    readEach(namesIn(`${projects()}/${key}`), (name) => read(key, name), mayBeInRoot(key) ? onUnreadable : undefined);
  return keys
    .filter((key) => prefixes.some((prefix) => key.startsWith(prefix)) || isCustomKey(key))
    .flatMap(readFolder);
}

function isStub(log: string): boolean {
  const [first] = linesWith(log, '"type"');
  const [prompt] = linesWith(log, '"type":"user"');
  return stat(log)?.size === 0 || (first !== undefined && prompt === undefined);
}

function describe({ id, from, to }: RelocationRoute): StoredFiles {
  const source = find(id, from)?.key ?? projectKey(from);
  const target = isCustomKey(source) ? source : projectKey(to);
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

/**
 * A running Claude Code says in sessions/PID.json which conversation it has open. A process with no such file counts
 * if it runs in the conversation's directory. An empty `id` asks about the whole project.
 */
function inUse({ id, from, to }: RelocationRoute): string | null {
  const folder = `${claudeHome()}/sessions`;
  for (const name of namesIn(folder).filter((each) => each.endsWith(".json"))) {
    const entry = parseObject(readText(`${folder}/${name}`) ?? "");
    if (entry?.sessionId !== id) continue;
    if (isInOtherPidNamespace(entry)) {
      return `${CLAUDE.title} has the conversation open in another container or machine; if it has crashed, remove ${printable(`${folder}/${name}`)}`;
    }
    if (isRunning(entry)) return `${CLAUDE.title} has the conversation open (process ${entry.pid})`;
  }
  return runningOn(claudeHome(), CLAUDE, ({ pid, directory }) =>
    id === ""
      ? [from, to].some((root) => isWithin(directory ?? "/", root))
      : directory === from && !stat(`${folder}/${pid}.json`),
  );
}

/** Whether the entry was written in a process namespace that may still exist, where its pid means nothing here. */
function isInOtherPidNamespace({ pidDomain }: JsonObject): boolean {
  const own = namespaceOf("self");
  if (own === undefined || typeof pidDomain !== "string" || pidDomain.endsWith(own)) return false;
  const machine = readText("/etc/machine-id")?.trim();
  const seesEverything = own === INITIAL_PID_NAMESPACE && machine && pidDomain.includes(`:${machine}:`);
  const isInDomain = (pid: number): boolean => pidDomain.endsWith(namespaceOf(pid) ?? "\0");
  return !seesEverything || processTable.pids().some(isInDomain);
}

function isRunning({ pid, procStart }: JsonObject): boolean {
  const start = processStart(Number(pid));
  return start !== null && (!isLinux || procStart === undefined || String(procStart) === start);
}

/** The directories that have conversations under one storage key. */
function projectsUnder(key: string): string[] {
  return list("/", () => {}, [key]).map(({ workspace }) => workspace);
}

function projectData(rename: Rename): ProjectData[] {
  const table = settingAt(readSettingsText(stateFile(), 64 << 20), ["projects"]);
  const known = Object.keys(isObject(table) ? table : {});
  const isRenamed = (project: string): boolean => renamedPath(project, rename) !== project;
  const memoryOf = (project: string): string => `${claudeHome()}/projects/${projectKey(project)}/memory`;
  const memories = [...new Set([...rename.projects, ...known.filter(isRenamed)])].flatMap((project): ProjectData[] => {
    const key = projectKey(project);
    const route = { from: memoryOf(project), to: memoryOf(renamedPath(project, rename)) };
    return projectMemory("claude", project, route, () =>
      [...known, ...projectsUnder(key)].find((other) => other !== project && projectKey(other) === key),
    );
  });
  const settings = settingsByPath("claude: trust, allowed tools and MCP servers", stateFile(), ["projects"], rename);
  return [...memories, ...promptHistory(rename), ...settings, ...renamedGrants(rename)];
}

function promptHistory(rename: Rename): ProjectData[] {
  const path = `${claudeHome()}/history.jsonl`;
  const renamedLine = (line: string): string => {
    const entry = parseObject(line);
    const project = typeof entry?.project === "string" ? renamedPath(entry.project, rename) : undefined;
    return project === undefined || project === entry?.project ? line : JSON.stringify({ ...entry, project });
  };
  const apply = (text: string | null): string | null => text?.split("\n").map(renamedLine).join("\n") ?? null;
  const text = readForEditing(path);
  return apply(text) === text ? [] : [{ what: "claude: the prompt history follows", edits: [{ path, apply }] }];
}
