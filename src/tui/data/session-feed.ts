import { guardStatusOf } from "../../adapter/notice/status.ts";
import { activityOf, isSubagent } from "../../session/activity/presence.ts";
import type { Config } from "../../session/config.ts";
import { isInsideCommand } from "../../session/identity.ts";
import { readListed } from "../../session/lifecycle.ts";
import { FILES, sessionFolder, sessionsDirectory } from "../../session/store/locations.ts";
import { errorMessage } from "../../system/errors.ts";
import { namesIn, stat } from "../../system/files.ts";
import { absolutePath } from "../../system/paths.ts";
import type { SessionList, SessionSummary } from "../state/state.ts";

const CLOCK_GRAIN_MS = 1000;
const RECENT_SESSIONS = 60;
const OLDER_SESSIONS_PER_POLL = 250;

interface Entry {
  folder: string;
  usedAt: number;
  /** Differs when one of the session's files has changed. Null until the folder is first read. */
  fingerprint: string | null;
  session: SessionSummary | null;
  fault: string | null;
}

/**
 * Polls the stored sessions for changes: each poll checks the recent sessions, and the next few hundred others.
 * Watching instead would take a kernel watch for every session. The feed never touches a session's working directory,
 * which may be on a dead mount.
 */
export class SessionFeed {
  private readonly config: Config;
  private readonly root = sessionsDirectory();
  private entries: Entry[] = [];
  /** The older sessions that are still to be looked at in this round. */
  private sweep: Entry[] = [];
  private hasUnreportedChange = false;
  /** The modification time of `root` when it was last listed. */
  private listedMtime: number | undefined;

  constructor(config: Config) {
    this.config = config;
  }

  /** Null when nothing has changed. The sessions in `watched` are looked at however old they are. */
  poll(watched: string[]): SessionList | null {
    const isFirst = this.listedMtime === undefined;
    const haveFoldersChanged = this.relist();
    if (this.sweep.length === 0) this.sweep = this.entries.slice();
    const folders = new Set(watched.map(sessionFolder));
    const urgent = this.entries.filter(({ folder }, index) => index < RECENT_SESSIONS || folders.has(folder));
    const hasChanged = this.refreshAll(urgent) || haveFoldersChanged || isFirst;
    if (!isFirst && this.refreshAll(this.sweep.splice(0, OLDER_SESSIONS_PER_POLL))) this.hasUnreportedChange = true;
    // Each listing causes a redraw, so older sessions are reported only once all of them have been read.
    const hasUnread = this.entries.some(({ fingerprint }) => fingerprint === null);
    if (!hasChanged && (!this.hasUnreportedChange || hasUnread)) return null;
    this.hasUnreportedChange = false;
    return this.listing();
  }

  private refreshAll(entries: Entry[]): boolean {
    return entries.filter((entry) => this.refresh(entry)).length > 0;
  }

  /** True when folders came or went. */
  private relist(): boolean {
    const modifiedAt = stat(this.root)?.mtimeMs ?? 0;
    // File times are coarse, so a very recent time may hide a second change.
    if (modifiedAt === this.listedMtime && Math.abs(Date.now() - modifiedAt) > CLOCK_GRAIN_MS) return false;
    this.listedMtime = modifiedAt;
    const folders = new Set(namesIn(this.root).map((name) => `${this.root}/${name}`));
    const countBefore = this.entries.length;
    // Deleting the known folders leaves only the new ones in `folders`.
    const remaining = this.entries.filter(({ folder }) => folders.delete(folder));
    const added = [...folders].map((folder): Entry => {
      const usedAt = (stat(`${folder}/${FILES.record}`) ?? stat(folder))?.mtimeMs ?? 0;
      return { folder, usedAt, fingerprint: null, session: null, fault: null };
    });
    this.entries = [...remaining, ...added].sort(newestFirst);
    return added.length > 0 || remaining.length < countBefore;
  }

  /** True when the entry has changed. */
  private refresh(entry: Entry): boolean {
    const fingerprint = fingerprintOf(entry.folder);
    // An alias, a live session and an unreadable one can change with no write to their own folder.
    const isLive = entry.session !== null && entry.session.activity !== "ended";
    const mayChangeWithoutWrite = entry.fault !== null || entry.session?.isAlias || isLive;
    if (fingerprint === entry.fingerprint && !mayChangeWithoutWrite) return false;
    const before = { ...entry };
    try {
      const session = this.read(entry.folder);
      // Rows are cached for as long as their session is the same object.
      if (!Bun.deepEquals(session, entry.session)) entry.session = session;
      entry.usedAt = entry.session?.usedAt ?? entry.usedAt;
      entry.fault = null;
    } catch (error) {
      entry.session = null;
      entry.fault = errorMessage(error);
    }
    entry.fingerprint = fingerprint;
    return !Bun.deepEquals(before, entry);
  }

  private read(folder: string): SessionSummary | null {
    const listed = readListed(folder);
    if (listed === null) return null;
    const { own, usedAt } = listed;
    const { id: owner, workspace, override, previous, relocation, waitingMove } = listed.session.record;
    const fallback = this.config.defaultDir ?? (process.env._DEFAULT_WORKING_DIR || workspace);
    return {
      id: own.id,
      owner,
      host: own.host,
      parent: own.aliasOf ?? own.parent,
      isAlias: own.aliasOf !== null,
      workspace,
      directory: override?.directory ?? absolutePath(fallback, () => workspace),
      previous,
      relocation,
      guard: guardStatusOf(own.id),
      // A title is the start of a prompt, which is not for another agent to read.
      title: isInsideCommand() ? null : (own.adapter.title ?? null),
      activity: activityOf(own),
      isSubagent: isSubagent(own),
      waitingMove: waitingMove?.to.directory ?? null,
      usedAt,
    };
  }

  private listing(): SessionList {
    const listing: SessionList = { sessions: [], faults: new Map(), unread: 0 };
    for (const { folder, session, fault, fingerprint } of this.entries.sort(newestFirst)) {
      if (session) listing.sessions.push(session);
      else if (fault !== null) listing.faults.set(folder, fault);
      else if (fingerprint === null) listing.unread++;
    }
    return listing;
  }
}

function fingerprintOf(folder: string): string {
  return [FILES.record, FILES.guard, FILES.inbox]
    .map((name) => stat(`${folder}/${name}`))
    .map((stats) => stats && `${stats.ino}:${stats.birthtimeMs}:${stats.mtimeMs}`)
    .join();
}

function newestFirst(a: Entry, b: Entry): number {
  return b.usedAt - a.usedAt;
}
