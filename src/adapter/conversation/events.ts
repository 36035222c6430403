import { checkpointTurnEnd, checkpointTurnStart, closeCalls } from "../../call/checkpoint.ts";
import { relocateAfterExit } from "../../relocate/requests.ts";
import { takeMessages } from "../../session/activity/messages.ts";
import { markPresent } from "../../session/activity/presence.ts";
import { endTurn, isMidTurn, markOpenIn, startTurn } from "../../session/activity/turn.ts";
import { type Config, loadConfig } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import { bindName } from "../../session/identity.ts";
import { closeSession } from "../../session/lifecycle.ts";
import { movedTo } from "../../session/move/move.ts";
import { findSession, isAlias } from "../../session/session.ts";
import { ifWritable } from "../../session/store/errors.ts";
import { FILES } from "../../session/store/locations.ts";
import { folderOfSession } from "../../session/store/state-folder.ts";
import type { Session } from "../../session/types.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { adoptAtStart } from "../../worktree/prepare/host-made.ts";
import type { Adapter } from "../contract.ts";
import type { Answer, HostEvent } from "../event.ts";
import { forgetNotice, noticeAtTurnStart, unseenNotice } from "../notice/delivery.ts";
import { guardStatusOf } from "../notice/status.ts";
import { syncWithHost } from "./host-directory.ts";
import { lastInProcess, saveLastInProcess } from "./inherit.ts";
import { callerId, conversationId } from "./names.ts";
import { openCaller } from "./sessions.ts";
import { adapterState, saveState, updateSession } from "./state.ts";
import { asTitle, saveTitle } from "./title.ts";

// Handles the start and end of a conversation, a turn or a subagent.

type ConversationEvent = Exclude<HostEvent, { kind: "before-tool" | "after-tool" | "cd-tool" | "user-cd" }>;

export async function onConversationEvent(adapter: Adapter, event: ConversationEvent): Promise<Answer> {
  switch (event.kind) {
    case "start":
      return onStart(adapter, event);
    case "turn-start":
      return onTurnStart(adapter, event);
    case "turn-end":
      return onTurnEnd(adapter, event);
    case "subagent-start": {
      const config = loadConfig();
      const session = syncWithHost(adapter, event, await openCaller(adapter, event), config);
      await adoptAtStart(session.record, adapter.name);
      const notice = unseenNotice(adapter, event, session, config);
      return { context: notice, notice };
    }
    case "asking":
      return onAsking(adapter, event);
    case "subagent-end":
      if (event.subagent !== undefined) await closeCalls(callerId(adapter, event));
      return onSubagentEnd(adapter, event);
    case "close":
      await closeCalls(conversationId(event));
      return onClose(event);
  }
}

async function onStart(adapter: Adapter, event: HostEvent & { kind: "start" }): Promise<Answer> {
  const config = loadConfig();
  // Hosts also send a start for a subagent, and after a compaction.
  const opensConversation = event.subagent === undefined && event.cause !== "compact";
  const replacesAnother = opensConversation && lastInProcess(adapter, event) !== null;
  const wasGuarded = guardStatusOf(callerId(adapter, event)) !== null;
  let session = await openCaller(adapter, event);
  if (event.cause === "clear" && !isAlias(session)) session = resetToWorkspace(session, config);
  // On a switch of conversations, the event still has the old one's directory, but the host restarts at its root.
  const isSwitch = replacesAnother && event.cause === "resume" && event.directory !== undefined;
  session = syncWithHost(adapter, isSwitch ? { ...event, directory: event.workspace } : event, session, config);
  if (event.cause !== "new") session = forgetNotice(session);
  if (opensConversation) {
    ifWritable(() => {
      recordOpen(adapter, event, session);
      // A host that was killed has not ended its turn, so a move may still be waiting for that.
      if (session.record.waitingMove && !isMidTurn(session.record)) endTurn(session);
    });
  }
  session = findSession(session.id) ?? session;
  await adoptAtStart(session.record, adapter.name);

  const warnings: string[] = [];
  const mayHaveInheritedGuard = replacesAnother && !wasGuarded && event.cause !== "fork";
  if (mayHaveInheritedGuard && guardStatusOf(session.id) !== null) warnings.push(inheritedGuardMessage(session));
  const fault = opensConversation && event.directory === undefined ? adapter.shellFault?.() : null;
  if (fault) warnings.push(`a shell \`cd\` does not move the session: ${fault.replace("\n", " ")}`);
  const notice = event.reachesModel ? unseenNotice(adapter, event, session, config) : [];
  return { context: notice, notice, text: warnings.join("\n") || undefined };
}

/** Drops the override. A named conversation keeps its session through a clear, but must start afresh like any other. */
function resetToWorkspace(session: Session, config: Config): Session {
  if (session.record.override === null) return session;
  return updateSession(session, (record) => {
    const { directory } = sessionPosition({ ...record, override: null }, config);
    return { ...movedTo(record, directory, config), override: null, relocation: record.relocation };
  });
}

function inheritedGuardMessage({ id }: Session): string {
  return `this conversation keeps the last one's guard. To lift it: cdsh guard clear --session ${suggestedWord(id)}`;
}

/** Records that this host process has the conversation open, under this name. */
function recordOpen(adapter: Adapter, event: HostEvent, session: Session): void {
  if (event.name !== undefined) bindName(event.conversation, event.name);
  saveLastInProcess(adapter, event, session.id);
  markPresent(session.record);
  const hostFacts = {
    notes: adapter.notes?.(event.workspace),
    nestsWorktrees: adapter.writesOnlyInProject?.() || undefined,
  };
  const { notes, nestsWorktrees } = adapterState(session);
  if (!Bun.deepEquals({ notes, nestsWorktrees }, hostFacts)) saveState(session, hostFacts);
  const pid = event.hostProcess();
  if (event.kind === "start" || session.record.openIn?.pid !== pid) markOpenIn(session, pid);
}

async function onTurnStart(adapter: Adapter, event: HostEvent & { kind: "turn-start" }): Promise<Answer> {
  const config = loadConfig();
  let session = syncWithHost(adapter, event, await openCaller(adapter, event), config);
  if (event.isCompacted) session = forgetNotice(session);
  // A subagent's turn is part of its parent's, and some hosts report no end of it.
  if (event.subagent === undefined) {
    ifWritable(() => {
      recordOpen(adapter, event, session);
      const record = startTurn(session, event.hostProcess(), true);
      if (!isAlias(session)) session = { ...session, record };
    });
    saveTitle(adapter, event, session);
    await checkpointTurnStart(session, config, asTitle(event.prompt ?? ""));
  }
  await adoptAtStart(session.record, adapter.name);
  const notice = noticeAtTurnStart(adapter, event, session, config);
  return { context: [...notice, ...takeMessages(session.record.id).map((line) => `cdsh: ${line}`)], notice };
}

async function onTurnEnd(adapter: Adapter, event: HostEvent): Promise<Answer> {
  const config = loadConfig();
  const session = syncWithHost(adapter, event, await openCaller(adapter, event), config);
  await checkpointTurnEnd(session, config);
  const hasQueuedRelocation = ifWritable(() => endTurn(session));
  if (event.subagent === undefined) saveTitle(adapter, event, session);
  if (!hasQueuedRelocation) return {};
  const { relocation } = session.record;
  if (!relocation || !adapter.describeQueued) return { relocation: "queued" };
  const isAnnounced = adapterState(session).announced === relocation.requestId;
  if (isAnnounced) return { relocation: "queued" };
  saveState(session, { announced: relocation.requestId });
  return { relocation: "queued", text: adapter.describeQueued(printable(relocation.target)) };
}

function onAsking(adapter: Adapter, event: HostEvent): Answer {
  const id = callerId(adapter, event);
  if (findSession(id)) folderOfSession(id).touch(FILES.asking);
  return {};
}

function onSubagentEnd(adapter: Adapter, event: HostEvent & { kind: "subagent-end" }): Answer {
  if (event.subagent === undefined) return {};
  const id = callerId(adapter, event);
  const owner = findSession(conversationId(event));
  const isListed = owner !== null && adapterState(owner).subagents?.includes(id);
  if (isListed || event.namedBy === "host") closeSession(id);
  if (isListed) saveState(owner, ({ subagents = [] }) => ({ subagents: subagents.filter((other) => other !== id) }));
  return {};
}

function onClose(event: HostEvent & { kind: "close" }): Answer {
  const session = findSession(conversationId(event));
  if (session === null) return {};
  ifWritable(() => {
    endTurn(session);
    if (!event.isExiting) markOpenIn(session, null);
    relocateAfterExit(session);
    // Subagents that were interrupted, or that could have been given more work, have had no event for their end.
    const { subagents = [] } = adapterState(session);
    subagents.forEach(closeSession);
    if (subagents.length > 0) saveState(session, { subagents: undefined, spawner: undefined });
  });
  return {};
}
