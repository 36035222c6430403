import { type RunningProcess, runningOn } from "../../relocate/presence.ts";
import type { Cargo, Conversation, Route, Storage } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { factsOf, linkTarget, namesIn, readText } from "../../system/files.ts";
import { isAbsolutePath, type JsonObject, parseObject } from "../../system/json.ts";
import { isLinux } from "../../system/libc.ts";
import { isWithin } from "../../system/paths.ts";
import { processStart } from "../../system/processes.ts";
import { printable } from "../../system/text.ts";
import { claudeHome, isClaude, KEY_LIMIT, projectAround, projectKey } from "./home.ts";
import { linesWith, readRange } from "./transcript.ts";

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
};

const projects = (): string => `${claudeHome()}/projects`;
const logFile = (key: string, id: string): string => `${projects()}/${key}/${id}${EXTENSION}`;

function find(id: string, hint: string | null): { key: string; workspace: string } | null {
  if (/[/\0]/.test(id)) return null;
  const keys = namesIn(projects()).filter((key) => factsOf(logFile(key, id))?.kind === "file");
  const [key] = keys;
  if (key === undefined) return null;
  if (keys.length > 1) {
    const copies = keys.map((each) => printable(logFile(each, id))).join(" and ");
    throw new CdshError(`the conversation is stored more than once: ${copies}.\nKeep one, and try again.`);
  }
  const workspace = workspaceOf(key, id) ?? (hint !== null && projectKey(hint) === key ? hint : null);
  if (workspace !== null) return { key, workspace };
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
  if (isAbsolutePath(moved) && projectKey(moved) === key) return moved;
  for (const { cwd } of linesWith(logFile(key, id), '"cwd"')) {
    const workspace = isAbsolutePath(cwd) ? projectAround(cwd, key) : null;
    if (workspace !== null) return workspace;
  }
  return null;
}

function list(root: string): Conversation[] {
  const prefix = projectKey(root).slice(0, KEY_LIMIT);
  return namesIn(projects())
    .filter((key) => key.startsWith(prefix))
    .flatMap((key) =>
      namesIn(`${projects()}/${key}`).flatMap((name) => {
        const id = name.slice(0, -EXTENSION.length);
        const isLog =
          name.endsWith(EXTENSION) && !name.startsWith("agent-") && factsOf(logFile(key, id))?.kind === "file";
        const workspace = isLog ? workspaceOf(key, id) : null;
        return workspace !== null && isWithin(workspace, root) ? [{ id, workspace }] : [];
      }),
    );
}

function describe({ id, from, to }: Route): Cargo {
  const [source, target] = [projectKey(from), projectKey(to)];
  const log = logFile(source, id);
  const size = factsOf(log)?.size ?? 0;
  // A line torn by a crash must not swallow the new one.
  const separator = size === 0 || readRange(log, size - 1, size) === "\n" ? "" : "\n";
  const tail = Buffer.from(`${separator}${JSON.stringify({ type: "relocated", sessionId: id, relocatedCwd: to })}\n`);
  const folder = (key: string): string => `${projects()}/${key}/${id}`;
  const hasFolder = source !== target && factsOf(folder(source)) !== null;
  return {
    transfers: [
      { from: log, to: logFile(target, id), rewrites: { [log]: { tail } } },
      ...(hasFolder ? [{ from: folder(source), to: folder(target) }] : []),
    ],
  };
}

/** Each running host says in sessions/PID.json which conversation it has open. One that does not is known by its directory. */
function inUse({ id, from }: Route): string | null {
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
  return runningOn(
    claudeHome(),
    signature,
    ({ pid, directory }) => directory === from && !factsOf(`${folder}/${pid}.json`),
  );
}

/** Whether it was written in a process namespace that may still exist, where its pid means nothing here. */
function isElsewhere({ pidDomain }: JsonObject): boolean {
  const own = linkTarget("/proc/self/ns/pid");
  if (own === null || typeof pidDomain !== "string" || pidDomain.endsWith(own)) return false;
  const machine = readText("/etc/machine-id")?.trim();
  const seesEverything = own === FIRST_PID_NAMESPACE && machine && pidDomain.includes(`:${machine}:`);
  const isInDomain = (pid: string): boolean => pidDomain.endsWith(linkTarget(`/proc/${pid}/ns/pid`) ?? "\0");
  return !seesEverything || namesIn("/proc").some(isInDomain);
}

function isRunning({ pid, procStart }: JsonObject): boolean {
  const start = processStart(Number(pid));
  return start !== null && (!isLinux || procStart === undefined || String(procStart) === start);
}
