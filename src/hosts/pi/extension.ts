import { existsSync } from "node:fs";
import { ask, settings } from "../../adapter/plugin/client.ts";
import type { Caller, PluginReply } from "../../adapter/plugin/protocol.ts";
import type { CommandContext, Context, Pi } from "./extension-api.ts";

/** Only a command may switch sessions, so the extension sends itself this one when a turn ends with a move queued. */
const FINISH_MOVE = "--queued";
const NO_TIMEOUT = 0;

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

  pi.on("session_start", async ({ reason }, context) => {
    const caller = callerOf(context);
    if (reason === "fork") caller.parent = process.env.CDSH_SESSION;
    // The shell inherits these, and so does a pi that another extension starts as a subagent.
    Object.assign(process.env, { CDSH_SESSION: caller.session, CDSH_WORKDIR: "." });
    show(context, await ask(caller, { event: "open" }));
  });
  pi.on("session_compact", () => {
    noticeAgain = true;
  });
  pi.on("session_shutdown", async ({ reason }, context) => {
    if (reason !== "reload") await ask(callerOf(context), { event: "close" });
  });

  pi.on("before_agent_start", async (_event, context) => {
    const { notice } = await ask(callerOf(context), { event: "turn-start", noticeAgain: takeNoticeAgain() });
    return notice && { message: { customType: "cdsh", content: notice, display: false } };
  });
  pi.on("agent_settled", async (_event, context) => {
    const { isQueued } = await ask(callerOf(context), { event: "turn-end" });
    if (isQueued) pi.sendUserMessage(`/cd ${FINISH_MOVE}`, { expandPromptTemplates: true });
  });

  pi.on("tool_call", async ({ toolName, input }, context) => {
    const { error, changes, variables } = await ask(callerOf(context), {
      event: "before-tool",
      tool: toolName,
      input: { path: input.path },
    });
    Object.assign(input, changes);
    Object.assign(process.env, variables);
    return error && toolName !== "cd" ? { block: true, reason: error } : undefined;
  });
  pi.on("tool_result", async ({ content, structuredContent }, context) => {
    const { notice } = await ask(callerOf(context), { event: "after-tool", noticeAgain: takeNoticeAgain() });
    return notice && { content: [...content, { type: "text", text: notice }], structuredContent };
  });

  pi.registerTool({
    name: "cd",
    label: "cd",
    description: settings.cdTool.description,
    parameters: { type: "object", properties: settings.cdTool.parameters },
    executionMode: "sequential",
    async execute(_id, input, _signal, _onUpdate, context) {
      const { error, text = "" } = await ask(callerOf(context), { event: "cd-tool", input });
      if (error) throw new Error(error);
      return { content: [{ type: "text", text }], details: {} };
    },
  });
  pi.registerCommand("cd", {
    description: "Move this conversation to another directory, or show where it is",
    async handler(path, context) {
      if (path !== FINISH_MOVE) {
        const reply = await ask(callerOf(context), { event: "user-cd", path });
        if (!reply.isQueued) return show(context, reply);
        await context.waitForIdle();
      }
      await relocateLive(context);
    },
  });
}

function callerOf({ cwd, sessionManager }: Context): Caller {
  const isSubagent = startedBy !== undefined && !sessionManager.getSessionFile();
  return { session: sessionManager.getSessionId(), workspace: cwd, pid: process.pid, parent: startedBy, isSubagent };
}

async function relocateLive(context: CommandContext): Promise<void> {
  const caller = callerOf(context);
  if (!context.switchSession || !existsSync(context.sessionManager.getSessionFile() ?? "")) {
    const reason = context.switchSession
      ? "has not saved this conversation yet"
      : "is a version that cannot switch conversations";
    return show(context, {
      text: `Commands and files follow the new directory already. pi ${reason}, so the move itself comes later.`,
    });
  }
  const reply = await ask(caller, { event: "move-live" }, NO_TIMEOUT);
  if (!reply.moved) return show(context, reply);
  const { from, to, file } = reply.moved;
  try {
    if (file === null) throw new Error("pi keeps this conversation outside its sessions folder");
    const { cancelled } = await context.switchSession(file, { withSession: async (next) => show(next, reply) });
    if (cancelled) throw new Error("another extension cancelled the switch");
  } catch (error) {
    show(context, await ask(caller, { event: "revert-move", from, to, reason: (error as Error).message }, NO_TIMEOUT));
  }
}

function show({ hasUI, ui }: Context, { error, text }: PluginReply): void {
  const message = error ?? text;
  if (message === undefined) return;
  if (hasUI) ui.notify(message, error ? "error" : "info");
  else process.stderr.write(`${message}\n`);
}
