import type { Config } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import { isAlias } from "../../session/session.ts";
import type { AdapterState } from "../../session/store/record.ts";
import type { Session } from "../../session/types.ts";
import { CdshError } from "../../system/errors.ts";
import type { Adapter, CallContext } from "../contract.ts";
import { adapterState, hostRoot, saveState } from "../conversation/state.ts";
import type { Caller } from "../event.ts";
import { type Notice, noticeText, noticeUpdate } from "./notice.ts";
import { statusOf } from "./status.ts";
import { clearedNotice, noticeFor, noticeOf, openingSentence } from "./text.ts";

// The notice is the text that tells the model where its session works. A call must run where the model was last told
// that it is, so this file tracks what the model has been told.

/** Stored in place of the last notice, when the conversation may hold any notice or none. */
export const UNKNOWN_NOTICE = "unknown";

/** What the model has not seen of the notice, or one line when it has been cleared. Records it as seen. */
export function unseenNotice(adapter: Adapter, caller: Caller, session: Session, config: Config): string[] {
  const status = statusOf(session, config);
  const notice = noticeOf(status, config, adapter.toolsInNotice);
  const state = adapterState(session);
  // Only an alias needs this, as its owner can move it between two calls. See `refuseIfMovedUnseen`.
  const toldDirectory = isAlias(session) ? status.directory : undefined;
  if (isSeen(notice, state) && toldDirectory === state.toldDirectory) return [];
  const additions = adapter.addToNotice?.(status.directory, caller.directory ?? hostRoot(session)) ?? [];
  const text = noticeText(notice);
  saveState(session, { notice: text, noticeFacts: notice.facts.map(({ id }) => id), toldDirectory, additions });
  if (isSeen(notice, state)) return [];
  const update = noticeUpdate(notice, state.noticeFacts ?? []);
  if (update === null) return [text || clearedNotice(status), ...additions];
  return [update, ...additions.filter((line) => !state.additions?.includes(line))];
}

/** Whether the model has seen the current notice, and no remark is waiting for it. */
export function hasSeenNotice({ adapter, session, config }: CallContext): boolean {
  const state = adapterState(session);
  return !state.remark && isSeen(noticeOf(statusOf(session, config), config, adapter.toolsInNotice), state);
}

function isSeen(notice: Notice, state: AdapterState): boolean {
  return noticeText(notice) === (state.notice ?? "");
}

/**
 * As `unseenNotice`, but a session that has moved always gets at least its directory. The user may have rewound the
 * conversation, which sends no event, and can remove the last notice or bring back an older one.
 */
export function noticeAtTurnStart(adapter: Adapter, caller: Caller, session: Session, config: Config): string[] {
  const unseen = unseenNotice(adapter, caller, session, config);
  if (unseen.length > 0) return unseen;
  const { workspace, previous, formerWorkspaces } = session.record;
  const { directory } = sessionPosition(session.record, config);
  const hasMoved = previous !== null || directory !== workspace || formerWorkspaces.length > 0;
  return hasMoved ? [openingSentence({ directory, workspace })] : [];
}

/** Marks the last notice as unknown, so that the next is sent even if it has not changed. */
export function forgetNotice(session: Session): Session {
  return adapterState(session).notice
    ? saveState(session, { notice: UNKNOWN_NOTICE, noticeFacts: undefined })
    : session;
}

/** Refuses one call if the session has moved since the model was told its directory, as can happen to an alias. */
export function refuseIfMovedUnseen({ adapter, event, session, config, directory }: CallContext): void {
  const { toldDirectory } = adapterState(session);
  if (toldDirectory === undefined || directory === null || toldDirectory === directory) return;
  // Records the notice as seen, since the error below carries it.
  unseenNotice(adapter, event, session, config);
  const status = statusOf(session, config);
  const notice = noticeFor(status, config, adapter.toolsInNotice) || openingSentence(status);
  throw new CdshError(
    `the working directory has changed since this call was chosen. Repeat it if it is still right.\n${notice}`,
  );
}
