import { existsSync, mkdirSync, rmSync, unwatchFile, watchFile, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ask, settings } from "../../adapter/plugin/client.ts";
import type { PluginEvent, PluginReply, Sender } from "../../adapter/plugin/protocol.ts";
import type { CommandContext, Pi, PiContext } from "./extension-api.ts";

// pi's extension, which is bundled into the file that `init pi` writes, and runs inside pi.

/** Only a command may switch sessions, so the extension sends itself `/cd` with this to carry out a relocation. */
const FINISH_RELOCATION = "--queued";
const WATCH_INTERVAL_MS = 250;
const NO_TIMEOUT = 0;
const CAUSES: Record<string, (PluginEvent & { event: "open" })["cause"]> = { new: "clear", fork: "fork" };

// The session that pi itself was started in is kept in a global. pi loads the extension anew for each conversation,
// and by then CDSH_SESSION holds the previous conversation's id.
const shared = globalThis as { cdshStartedBy?: { session: string | undefined } };
shared.cdshStartedBy ??= { session: process.env.CDSH_INSIDE ? undefined : process.env.CDSH_SESSION };
const startedBy = shared.cdshStartedBy.session;

export default function cdsh(pi: Pi): void {
  /** Set by a compaction, which may drop the notice: the text that tells the model where the session works. */
  let noticeAgain = false;
  const takeNoticeAgain = (): boolean => {
    const again = noticeAgain;
    noticeAgain = false;
    return again;
  };

  let watched: string | undefined;
  /** The calls whose commands cdsh has added words to, and which so report a `cd` in their output. */
  const rewritten = new Set<string>();
  /** Once pi has switched conversations, any use of `pi` or a context throws. That can happen during any `await`. */
  let isOpen = true;
  let isRelocating = false;
  const finishRelocation = (): void => {
    if (isOpen && !isRelocating) pi.sendUserMessage(`/cd ${FINISH_RELOCATION}`, { expandPromptTemplates: true });
  };
  const askAndShowStatus = async (context: PiContext, event: PluginEvent): Promise<PluginReply> => {
    const reply = await ask(senderOf(context), event);
    if (isOpen) showStatusLine(context, reply);
    return reply;
  };

  pi.on("session_start", async ({ reason = "" }, context) => {
    const sender = senderOf(context);
    const source = reason === "fork" ? process.env.CDSH_SESSION : forkedFrom(context);
    // The shell inherits these, and so does a pi that another extension starts as a subagent.
    Object.assign(process.env, { CDSH_SESSION: sender.session, CDSH_WORKDIR: "." });
    const cause = CAUSES[reason] ?? (source ? "fork" : undefined);
    const reply = await ask(
      { ...sender, parent: (cause === "fork" && source) || sender.parent },
      { event: "open", cause },
    );
    show(context, reply);
    showStatusLine(context, reply);
    watched = context.hasUI ? reply.watch : undefined;
    if (!watched) return;
    // The user may approve a relocation from outside, and no turn's end would follow.
    watchFile(watched, { persistent: false, interval: WATCH_INTERVAL_MS }, async () => {
      const isQueued = isOpen && context.isIdle() && (await ask(sender, { event: "peek" })).isQueued;
      if (isQueued && isOpen && context.isIdle()) finishRelocation();
    });
  });
  pi.on("session_compact", () => {
    noticeAgain = true;
  });
  pi.on("session_shutdown", async ({ reason }, context) => {
    isOpen = false;
    if (watched) unwatchFile(watched);
    if (reason !== "reload") await ask(senderOf(context), { event: "close" });
  });

  pi.on("before_agent_start", async ({ prompt }, context) => {
    const { notice } = await askAndShowStatus(context, { event: "turn-start", prompt, noticeAgain: takeNoticeAgain() });
    return notice && { message: { customType: "cdsh", content: notice, display: false } };
  });
  pi.on("agent_settled", async (_event, context) => {
    const { isQueued } = await askAndShowStatus(context, { event: "turn-end" });
    if (isQueued) finishRelocation();
  });

  pi.on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    // Null: no shell is set, so pi uses the system's. Undefined: this pi cannot tell, or the tool is not bash.
    const shellPath = toolName === "bash" && pi.getSettings ? (pi.getSettings().shellPath ?? null) : undefined;
    const { error, changes, variables } = await ask(senderOf(context), {
      event: "before-tool",
      tool: toolName,
      call: toolCallId,
      input: { path: input.path, pattern: input.pattern, command: input.command, shellPath },
      isForeign: !pi.getAllTools?.().some(({ sourceInfo }) => sourceInfo?.path === `builtin:${toolName}`),
    });
    Object.assign(input, changes);
    if (changes?.command) rewritten.add(toolCallId);
    Object.assign(process.env, variables);
    return error && toolName !== "cd" ? { block: true, reason: error } : undefined;
  });
  pi.on("tool_result", async ({ toolCallId, content, structuredContent }, context) => {
    const { notice } = await askAndShowStatus(context, {
      event: "after-tool",
      call: toolCallId,
      noticeAgain: takeNoticeAgain(),
      ...(rewritten.delete(toolCallId) && { tool: "bash", output: content.map(({ text }) => text).join("\n") }),
    });
    return notice && { content: [...content, { type: "text", text: notice }], structuredContent };
  });

  pi.registerTool({
    name: "cd",
    label: "cd",
    description: settings.cdTool.description,
    parameters: { type: "object", properties: settings.cdTool.parameters },
    executionMode: "sequential",
    async execute(_id, input, _signal, _onUpdate, context) {
      const { error, text = "" } = await askAndShowStatus(context, { event: "cd-tool", input });
      if (error) throw new Error(error);
      return { content: [{ type: "text", text }], details: {} };
    },
  });
  pi.registerCommand("cd", {
    description: "Move this conversation to another directory, or show where it is",
    async handler(path, context) {
      if (path !== FINISH_RELOCATION) {
        const reply = await askAndShowStatus(context, { event: "user-cd", path });
        // During a turn, the relocation waits for `agent_settled`.
        if (isOpen && !(reply.isQueued && context.isIdle())) return show(context, reply);
      }
      // The watcher and the turn's end may both have asked for this relocation.
      if (!isOpen || isRelocating) return;
      isRelocating = true;
      await relocateLive(senderOf(context), context);
      isRelocating = false;
    },
  });
}

/** Shows where the session is, since pi's footer goes on showing the launch folder and its branch. */
function showStatusLine({ ui }: PiContext, { line }: PluginReply): void {
  if (line !== undefined) ui.setStatus?.("cdsh", line ? `cdsh: ${line}` : undefined);
}

function senderOf({ cwd, sessionManager, hasUI: wantsLine }: PiContext): Sender {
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
function forkedFrom({ sessionManager }: PiContext): string | undefined {
  return /_([^/]+)\.jsonl$/.exec(sessionManager.getHeader()?.parentSession?.split("/").at(-1) ?? "")?.[1];
}

async function relocateLive(sender: Sender, context: CommandContext): Promise<void> {
  const { sessionManager } = context;
  const file = sessionManager.getSessionFile();
  if (!context.switchSession || file === undefined) {
    const reason = file ? "is a version that cannot switch conversations" : "does not save this conversation";
    return show(context, {
      text: `Commands and files follow the new directory. pi ${reason}, so nothing else does yet.`,
    });
  }
  // pi saves a conversation only once it has a prompt, and can switch only to a saved one.
  const isUnsaved = !existsSync(file);
  if (isUnsaved) {
    const lines = [sessionManager.getHeader(), ...sessionManager.getEntries()].map((entry) => JSON.stringify(entry));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${lines.join("\n")}\n`, { flag: "wx" });
  }
  // If the switch failed, pi still has to create that file, and fails when it exists.
  if (!(await relocateAndSwitch(sender, context)) && isUnsaved) rmSync(file, { force: true });
}

async function relocateAndSwitch(sender: Sender, context: CommandContext): Promise<boolean> {
  const reply = await ask(sender, { event: "relocate" }, NO_TIMEOUT);
  if (!reply.relocated) {
    show(context, reply);
    return false;
  }
  const { from, to, file } = reply.relocated;
  try {
    if (file === null) throw new Error("pi keeps this conversation outside its sessions folder");
    const switched = await context.switchSession?.(file, { withSession: async (next) => show(next, reply) });
    if (switched?.cancelled) throw new Error("another extension cancelled the switch");
    return true;
  } catch (error) {
    show(
      context,
      await ask(sender, { event: "revert-relocation", from, to, reason: (error as Error).message }, NO_TIMEOUT),
    );
    return false;
  }
}

function show({ hasUI, ui }: PiContext, { error, text }: PluginReply): void {
  const message = error ?? text;
  if (message === undefined) return;
  if (hasUI) ui.notify(message, error ? "error" : "info");
  else process.stderr.write(`${message}\n`);
}
