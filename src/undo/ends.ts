import type { Config } from "../session/config.ts";
import { sessionPosition } from "../session/directory.ts";
import type { Session } from "../session/session.ts";
import type { ProcessMark } from "../system/processes.ts";
import { closeCall, closeEnded, endingOf } from "./close.ts";
import { destructionNote } from "./destroyed.ts";
import { type HostCall, hostProcessOf, originOf } from "./keep.ts";
import { type Keeper, quietly, rootToKeep } from "./keeper.ts";
import { addCheckout, hasEnded, newCall, type OpenCall, openCalls, saveCall } from "./open-call.ts";

// The events that end a session's open calls. None may fail: a call that cannot be closed stays open, with its copies.

/**
 * The host says that the call with this token has ended. Returns what the model has to learn of it. A call that was
 * sent twice is open twice.
 */
export function endCall(session: string, { token, id }: HostCall, limit: number): string | null {
  const open = openCalls(session).filter(({ endedAt }) => endedAt === undefined);
  const calls = open.filter((call) => call.token === token);
  if (calls.length === 0 && !open.some(hasEnded)) return null;
  // With no id, the end may be that of any of them, and another may not have begun.
  const ending = id === undefined && calls.length > 1 ? "running" : "ended";
  return quietly(limit, (keeper) => {
    const changes = calls.map((call) => closeCall(keeper, call, ending, { isReported: true }));
    closeEnded(keeper, session, []);
    const [call] = calls;
    if (call?.leavesRunning)
      for (const { root } of call.checkouts) watch(keeper, call, root, `after: ${call.command}`, call.process);
    const change = changes.find(Boolean);
    return change ? destructionNote(change, call?.discards === true, "that") : null;
  });
}

/** Gets large checkouts scanned while the model thinks, and keeps the workspace's while the session is in another. */
export function beginTurn(session: Session, config: Config): void {
  const { workspace } = session.record;
  const [home, here] = [workspace, sessionPosition(session.record, config).directory].map((each) =>
    rootToKeep(each, workspace),
  );
  closeCalls(session.id, config.undoLimit);
  quietly(config.undoLimit, (keeper) => {
    if (here) keeper.prepare(here);
    if (!home || home === here) return;
    keeper.prepare(home);
    if (!keeper.isBeingPrepared(home))
      watch(keeper, originOf(session), home, "while the session was in another checkout", hostProcessOf(session));
  });
}

/** A call that is still open by now was refused or interrupted. */
export function closeCalls(session: string, limit: number): void {
  const calls = openCalls(session).filter(({ endedAt }) => endedAt === undefined);
  if (calls.length === 0) return;
  quietly(limit, (keeper) => {
    // What a watch sees is first offered to the calls.
    for (const call of calls.sort((a, b) => Number(a.isWatch ?? false) - Number(b.isWatch ?? false)))
      closeCall(keeper, call, call.token ? "unended" : call.isWatch ? "ended" : endingOf(call));
  });
}

function watch(
  keeper: Keeper,
  { session, owners }: Pick<OpenCall, "session" | "owners">,
  root: string,
  command: string,
  process: ProcessMark | null,
): void {
  if (openCalls(session ?? "").some((call) => call.isWatch && !call.endedAt && call.directory === root)) return;
  const call = newCall({ session, owners, command, directory: root }, process, true);
  addCheckout(call, keeper, root, false);
  saveCall(call);
}
