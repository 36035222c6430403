import { unwatchFile, watchFile } from "node:fs";
import { ask, settings } from "../../adapter/plugin/client.ts";
import type { Caller, PluginEvent, PluginReply } from "../../adapter/plugin/protocol.ts";
import type { Context, Pi } from "./extension-api.ts";
import { relocateLive, show } from "./live-move.ts";

/** Only a command may switch sessions, so the extension sends itself this one when a turn ends with a move queued. */
const FINISH_MOVE = "--queued";
const WATCH_INTERVAL_MS = 250;
const CAUSES: Record<string, (PluginEvent & { event: "open" })["cause"]> = { new: "clear", fork: "fork" };

// pi loads the extension anew for each conversation, by when the environment holds the last one's id.
const shared = globalThis as { cdshStartedBy?: { session: string | undefined } };
shared.cdshStartedBy ??= { session: process.env.CDSH_INSIDE ? undefined : process.env.CDSH_SESSION };
const startedBy = shared.cdshStartedBy.session;

export default function cdsh(pi: Pi): void {
  let noticeAgain = false;
  const takeNoticeAgain = (): boolean => {
    const again = noticeAgain;
    noticeAgain = false;
    return again;
  };

  const finishMove = (): void => pi.sendUserMessage(`/cd ${FINISH_MOVE}`, { expandPromptTemplates: true });
  let watched: string | undefined;
  let isOpen = true;
  let isMoving = false;

  pi.on("session_start", async ({ reason = "" }, context) => {
    const caller = callerOf(context);
    const source = reason === "fork" ? process.env.CDSH_SESSION : forkedFrom(context);
    // The shell inherits these, and so does a pi that another extension starts as a subagent.
    Object.assign(process.env, { CDSH_SESSION: caller.session, CDSH_WORKDIR: "." });
    const cause = CAUSES[reason] ?? (source ? "fork" : undefined);
    const reply = await ask(
      { ...caller, parent: (cause === "fork" && source) || caller.parent },
      { event: "open", cause },
    );
    show(context, reply);
    showLine(context, reply);
    watched = context.hasUI ? reply.watch : undefined;
    if (!watched) return;
    // The user may approve a relocation from outside, and no turn's end would follow.
    watchFile(watched, { persistent: false, interval: WATCH_INTERVAL_MS }, async () => {
      const isQueued = isOpen && context.isIdle() && (await ask(caller, { event: "peek" })).isQueued;
      if (isQueued && isOpen && !isMoving && context.isIdle()) finishMove();
    });
  });
  pi.on("session_compact", () => {
    noticeAgain = true;
  });
  pi.on("session_shutdown", async ({ reason }, context) => {
    isOpen = false;
    if (watched) unwatchFile(watched);
    if (reason !== "reload") await ask(callerOf(context), { event: "close" });
  });

  pi.on("before_agent_start", async ({ prompt }, context) => {
    const { notice } = await askAndShow(context, { event: "turn-start", prompt, noticeAgain: takeNoticeAgain() });
    return notice && { message: { customType: "cdsh", content: notice, display: false } };
  });
  pi.on("agent_settled", async (_event, context) => {
    const { isQueued } = await askAndShow(context, { event: "turn-end" });
    if (isQueued) finishMove();
  });

  pi.on("tool_call", async ({ toolName, input }, context) => {
    const { error, changes, variables } = await ask(callerOf(context), {
      event: "before-tool",
      tool: toolName,
      input: { path: input.path, pattern: input.pattern, command: input.command },
      isForeign: !pi.getAllTools?.().some(({ sourceInfo }) => sourceInfo?.path === `builtin:${toolName}`),
    });
    Object.assign(input, changes);
    Object.assign(process.env, variables);
    return error && toolName !== "cd" ? { block: true, reason: error } : undefined;
  });
  pi.on("tool_result", async ({ content, structuredContent }, context) => {
    const { notice } = await askAndShow(context, { event: "after-tool", noticeAgain: takeNoticeAgain() });
    return notice && { content: [...content, { type: "text", text: notice }], structuredContent };
  });

  pi.registerTool({
    name: "cd",
    label: "cd",
    description: settings.cdTool.description,
    parameters: { type: "object", properties: settings.cdTool.parameters },
    executionMode: "sequential",
    async execute(_id, input, _signal, _onUpdate, context) {
      const { error, text = "" } = await askAndShow(context, { event: "cd-tool", input });
      if (error) throw new Error(error);
      return { content: [{ type: "text", text }], details: {} };
    },
  });
  pi.registerCommand("cd", {
    description: "Move this conversation to another directory, or show where it is",
    async handler(path, context) {
      if (path !== FINISH_MOVE) {
        const reply = await askAndShow(context, { event: "user-cd", path });
        // During a turn, its end comes back here.
        if (!reply.isQueued || !context.isIdle()) return show(context, reply);
      }
      if (isMoving) return;
      isMoving = true;
      await relocateLive(callerOf(context), context);
      isMoving = false;
    },
  });
}

async function askAndShow(context: Context, event: PluginEvent): Promise<PluginReply> {
  const reply = await ask(callerOf(context), event);
  showLine(context, reply);
  return reply;
}

/** pi's footer goes on showing the launch folder and its branch. */
function showLine({ ui }: Context, { line }: PluginReply): void {
  if (line !== undefined) ui.setStatus?.("cdsh", line ? `cdsh: ${line}` : undefined);
}

function callerOf({ cwd, sessionManager, hasUI: wantsLine }: Context): Caller {
  const isSubagent = startedBy !== undefined && !sessionManager.getSessionFile();
  return {
    session: sessionManager.getSessionId(),
    workspace: cwd,
    pid: process.pid,
    parent: startedBy,
    isSubagent,
    title: sessionManager.getSessionName?.(),
    wantsLine,
  };
}

/** For `pi --fork`. A conversation's file is named TIME_ID.jsonl. */
function forkedFrom({ sessionManager }: Context): string | undefined {
  return /_([^/]+)\.jsonl$/.exec(sessionManager.getHeader()?.parentSession?.split("/").at(-1) ?? "")?.[1];
}
