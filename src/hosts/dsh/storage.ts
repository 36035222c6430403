import { basename, dirname } from "node:path";
import { type HostSignature, runningOn } from "../../relocate/host-processes.ts";
import { type FileRewrite, readEach, type Storage, type Transfer } from "../../relocate/storage.ts";
import { CdshError } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { isAbsolutePath } from "../../system/json.ts";
import { realPathOrGiven } from "../../system/native-files.ts";
import { printable } from "../../system/text.ts";
import { dshHome, projectKey, sessionFolderName } from "./home.ts";
import { ledgerEdit, sideFileEdits } from "./ledger.ts";
import { findDirectoryEvent, type Log, readLog, withDirectory } from "./log.ts";
import {
  findStored,
  isSubagent,
  logsIn,
  readStored,
  type StoredSession,
  sessionFolders,
  sessionsRoot,
  subagentsOf,
} from "./stored-sessions.ts";

const NEWEST_FORMAT = 4;

const DSH: HostSignature = {
  title: "dsh",
  isHost([program = "", ...rest]) {
    const candidates = /^(node|nodejs|bun)$/.test(basename(program)) ? rest : [program];
    return candidates.some((word) => /(^|\/)dsh$|(^|\/)dsh\/lib\/bin\.js$/.test(word));
  },
  homeOf: ({ env, directory }) => dshHome(env, directory ?? "/"),
};

export const storage: Storage = {
  title: "dsh",
  relocatesLive: true,
  sandbox: "default",

  // A copy anywhere below `sessions/`, even a hidden one, stops dsh from starting.
  stagingRoot: () => dirname(realPathOrGiven(sessionsRoot())),

  locate(id) {
    const database = `${sessionsRoot()}/.segments/sessions.sqlite`;
    if (stat(database)) {
      throw new CdshError(`dsh keeps its sessions in SQLite, ${printable(database)}, which cdsh cannot relocate.`);
    }
    const log = findStored(id)?.log;
    if (log === undefined) return null;
    if (isAbsolutePath(log.header.cwd)) return log.header.cwd;
    throw new CdshError(`the header of ${printable(log.path)} names no directory to relocate it from.`);
  },

  list(root, onUnreadable) {
    // For a damaged log, only its folder's name tells which project it belongs to.
    const isNear = (folder: string): boolean => basename(dirname(folder)).startsWith(projectKey(root).slice(0, -1));
    const stored = readEach(sessionFolders(), readStored, (error, folder) => isNear(folder) && onUnreadable(error));
    return stored.flatMap((session) => {
      const { cwd } = session.log.header;
      return !isSubagent(session) && isAbsolutePath(cwd) ? { id: session.id, workspace: cwd } : [];
    });
  },

  // Even an idle dsh would write its own copy of the ledger over ours.
  inUse: () => runningOn(dshHome(), DSH),

  async describe({ id, to }) {
    const session = findStored(id);
    if (session === null) throw new CdshError(`dsh has no stored conversation ${printable(id)}.`);
    if (isSubagent(session)) {
      const parent = printable(String(session.log.header.parentSession));
      throw new CdshError(`${printable(id)} is a subagent, and is relocated only with its parent, ${parent}.`);
    }
    const children = subagentsOf(id);
    const transfers: Transfer[] = [];
    for (const each of [session, ...children]) transfers.push(await transferOf(each, to));
    return {
      transfers,
      followers: children.map((child) => child.id),
      locks: transfers.map(({ from }) => `${from}/session.lock`),
    };
  },

  edits: (routes) => [ledgerEdit(dshHome(), routes), ...sideFileEdits(dshHome(), routes)],
  batchesEdits: true,
};

/** A folder has a log for each format version (generation). All are rewritten, as an older dsh reads an older one. */
async function transferOf({ folder }: StoredSession, to: string): Promise<Transfer> {
  const rewrites: Record<string, FileRewrite> = {};
  for (const { path, generation } of logsIn(folder)) {
    const log = readLog(path);
    await checkLog(log, generation, folder, to);
    rewrites[path] = await withDirectory(log, to);
  }
  return { from: folder, to: `${sessionsRoot()}/${projectKey(to)}/${basename(folder)}`, rewrites };
}

async function checkLog(log: Log, generation: number, folder: string, to: string): Promise<void> {
  const { version, id } = log.header;
  const name = printable(log.path);
  if (version !== generation || generation > NEWEST_FORMAT) {
    throw new CdshError(
      `${name} has format version ${JSON.stringify(version)}, which cdsh does not know there.\nUpgrade cdsh.`,
    );
  }
  if (sessionFolderName(id as string) !== basename(folder)) throw new CdshError(`${name} is another session's log.`);
  const event = generation === NEWEST_FORMAT ? await findDirectoryEvent(log) : null;
  if (event && event.cwd !== to) {
    throw new CdshError(
      `${name} holds a ${event.type} event, which would override the relocation.\nGo to ${printable(to)} in dsh first, as with /cd.`,
    );
  }
}
