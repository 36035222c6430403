import { adapterState, keepAdapterState } from "../../adapter/adapter-state.ts";
import { relocateAfterExit } from "../../relocate/after-exit.ts";
import { hostAbove } from "../../relocate/presence.ts";
import { loadConfig } from "../../session/config.ts";
import type { Session } from "../../session/session.ts";
import { endTurn, markOpenIn, startTurn } from "../../session/turn.ts";
import { isDenied } from "../../system/errors.ts";
import type { JsonObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { type HookEvent, reply } from "./event.ts";
import { isClaude } from "./home.ts";
import { noticeAt } from "./notice.ts";
import { caughtUp, sessionFor } from "./sessions.ts";
import { endSubagent, endSubagents } from "./subagents.ts";

/** The events around tool calls: the start and end of a conversation, a turn or a subagent. */
export async function onLifeEvent(event: HookEvent): Promise<JsonObject | null> {
  if (event.name === "SubagentStop") {
    endSubagent(event);
    return null;
  }
  const config = loadConfig();
  const session = await caughtUp(await sessionFor(event, config), event, config);
  try {
    if (event.name === "Stop") return endTurn(session) ? queuedMessage(session) : null;
    if (event.name === "SessionEnd") close(session);
    if (event.name === "SessionStart") markOpenIn(session, hostPid());
    if (event.name === "UserPromptSubmit") startTurn(session, hostPid());
  } catch (error) {
    // With read-only state nothing can be relocated either, so the marks are not missed.
    if (!isDenied(error)) throw error;
  }
  const notice = event.name === "Stop" || event.name === "SessionEnd" ? null : noticeAt(event, session, config);
  return notice === null ? null : reply(event, { additionalContext: notice });
}

function close(session: Session): void {
  endTurn(session);
  markOpenIn(session, null);
  relocateAfterExit(session);
  endSubagents(session);
}

function hostPid(): number | null {
  return Number(process.env.CLAUDE_PID) || hostAbove(isClaude);
}

/** For the user, once a request. */
function queuedMessage(session: Session): JsonObject | null {
  const { relocation } = session.record;
  if (relocation === null || adapterState(session).announced === relocation.requestId) return null;
  keepAdapterState(session, { announced: relocation.requestId });
  const target = printable(relocation.target);
  return {
    systemMessage: `cdsh: this conversation moves to ${target} when Claude Code exits. To move it now: /cd ${target}`,
  };
}
