import type { Config } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import { takeNews } from "../../session/news.ts";
import { isAlias, type Session } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import type { Adapter, CallContext } from "../contract.ts";
import { adapterState, hostRoot, keepState } from "../conversation/state.ts";
import type { Caller } from "../event.ts";
import { newsIn } from "./news.ts";
import { statusOf } from "./status.ts";
import { clearedNotice, noticeFor, openingSentence } from "./text.ts";

// A call lands where the model was last told that it is. This keeps track of what it has been told.

/** In place of the last notice, when the conversation may hold any or none. */
export const UNKNOWN = "unknown";

/** What the model has not seen of the notice, one line when it has been cleared, and otherwise nothing. */
export function unseenNotice(adapter: Adapter, caller: Caller, session: Session, config: Config): string[] {
  const status = statusOf(session, config);
  const notice = noticeFor(status, config, adapter.toolsInNotice);
  const state = adapterState(session);
  const toldDirectory = isAlias(session) ? status.directory : undefined;
  const isNews = notice !== (state.notice ?? "");
  if (!isNews && toldDirectory === state.toldDirectory) return [];
  const additions = adapter.addToNotice?.(status.directory, caller.directory ?? hostRoot(session)) ?? [];
  keepState(session, { notice, toldDirectory, additions });
  if (!isNews || adapter.holdsNotice) return [];
  const news = newsIn(notice, state.notice ?? "");
  const known = (news !== notice && state.additions) || [];
  return [news || clearedNotice(status), ...additions.filter((line) => !known.includes(line))];
}

/** Whether the model has all that is to be said of the session. */
export function hasSeenAll({ adapter, session, config }: CallContext): boolean {
  const { notice = "", remark } = adapterState(session);
  return !remark && notice === noticeFor(statusOf(session, config), config, adapter.toolsInNotice);
}

export function turnOpening(adapter: Adapter, caller: Caller, session: Session, config: Config): string[] {
  const news = takeNews(session.record.id).map((line) => `cdsh: ${line}`);
  return [...whereTurnOpens(adapter, caller, session, config), ...news];
}

/** A rewind or an undo has no event, and may have taken the last notice away, or brought an older one back. */
function whereTurnOpens(adapter: Adapter, caller: Caller, session: Session, config: Config): string[] {
  const unseen = unseenNotice(adapter, caller, session, config);
  if (unseen.length > 0 || adapter.holdsNotice) return unseen;
  const { workspace, previous, formerWorkspaces } = session.record;
  const { directory } = sessionPosition(session.record, config);
  const hasMoved = previous !== null || directory !== workspace || formerWorkspaces.length > 0;
  return hasMoved ? [openingSentence({ directory, workspace })] : [];
}

/** The next notice is then sent even if it has not changed. */
export function forgetNotice(session: Session): Session {
  return adapterState(session).notice ? keepState(session, { notice: UNKNOWN }) : session;
}

/** Stops one call that the model chose for a directory which others have moved it out of, as happens to an alias. */
export function refuseIfMovedUnseen({ adapter, event, session, config, directory }: CallContext): void {
  const { toldDirectory } = adapterState(session);
  if (toldDirectory === undefined || directory === null || toldDirectory === directory) return;
  unseenNotice(adapter, event, session, config);
  const status = statusOf(session, config);
  throw new CdshError(
    `the working directory has changed since this call was chosen. Repeat it if it is still right.\n${
      noticeFor(status, config, adapter.toolsInNotice) || openingSentence(status)
    }`,
  );
}
