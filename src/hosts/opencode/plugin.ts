import { basename } from "node:path";
import { ask, askAndWait, settings } from "../../adapter/plugin/client.ts";
import type { PluginEvent, PluginReply, Sender } from "../../adapter/plugin/protocol.ts";
import { actionFor, concernsOnlyFolders, type Permissions, withFolders, withRulesRepeated } from "./permissions.ts";
import type { EventProperties, Hooks, Instance } from "./plugin-api.ts";

// The plugin for OpenCode and Kilo, which is bundled into the file that `init` writes, and runs inside the host.

interface RunningCall {
  session: string;
  variables: PluginReply["variables"];
  isWorkdirOurs: boolean;
}

export async function cdsh({ directory, worktree, client }: Instance): Promise<Hooks> {
  /** The session that the host itself was started in, if any. It is the parent of the host's conversations. */
  const startedBy = process.env.CDSH_INSIDE ? undefined : process.env.CDSH_SESSION;
  const senders = new Map<string, Sender>();
  const calls = new Map<string, RunningCall>();
  const compacted = new Set<string>();
  const agentNameBySession = new Map<string, string>();
  /** Commands that cdsh has wrapped, and that the user's rules allow as they were written. */
  const preapproved = new Set<string>();
  let userShell = process.env.SHELL;
  let mcpToolPrefixes: string[] = [];

  async function askAs(session: string, event: PluginEvent): Promise<PluginReply> {
    return ask(senders.get(session) ?? (await register(session)), event);
  }

  /** No event names a fork's source, so each conversation stores its own id in its metadata, which a fork copies. */
  async function register(id: string): Promise<Sender> {
    const { parentID, metadata } = (await client.session.get({ path: { id } })).data ?? {};
    const source = metadata?.cdsh === id ? undefined : metadata?.cdsh;
    const parent = parentID ?? source ?? startedBy;
    const sender = { session: id, workspace: directory, pid: process.pid, parent, isSubagent: Boolean(parentID) };
    if (source && !parentID) await ask(sender, { event: "open", cause: "fork" });
    senders.set(id, sender);
    if (!parentID && metadata?.cdsh !== id)
      await client.session.update({ path: { id }, body: { metadata: { ...metadata, cdsh: id } } }).catch(() => {});
    return sender;
  }

  async function worktreeFolders(permissions?: Permissions): Promise<string[]> {
    const event = { event: "folders", permissions } as const;
    return (await ask({ session: "", workspace: directory, pid: process.pid }, event)).folders ?? [];
  }

  /** Kilo judges a background command by its whole text, so the user's rules would not know it once it is wrapped. */
  async function applyRulesAsTyped(id: string, command: string, wrapped: string): Promise<void> {
    const agent = (await client.app.agents()).data?.find(({ name }) => name === agentNameBySession.get(id));
    const rules = [
      ...(agent?.permission ?? []),
      ...((await client.session.get({ path: { id } })).data?.permission ?? []),
    ];
    const [actionAsTyped, actionAsWrapped] = [actionFor(rules, command.trim()), actionFor(rules, wrapped)];
    if (actionAsTyped === "deny") throw new Error("cdsh: not run: the user's permission rules deny this command.");
    if (agent && actionAsTyped === "allow" && actionAsWrapped === "ask") preapproved.add(wrapped);
    else if (!agent || actionAsTyped !== actionAsWrapped)
      throw new Error(
        "cdsh: not run: the user's permission rules cannot judge this command in the background.\nUse the bash tool, and end it with &.",
      );
  }

  /** Whether the plugin may say yes to a question of OpenCode's. OpenCode does not ask about what its rules deny. */
  async function isAllowedAlready({ permission, patterns = [] }: EventProperties): Promise<boolean> {
    // The worktree may have been made after OpenCode read its permissions.
    if (permission === "external_directory") return concernsOnlyFolders(patterns, await worktreeFolders());
    const [command = ""] = patterns;
    return permission === "bash" && patterns.length === 1 && preapproved.delete(command);
  }

  function closeAll(): void {
    for (const sender of senders.values()) askAndWait(sender, { event: "close" });
    senders.clear();
    process.off("exit", closeAll);
  }
  process.on("exit", closeAll);

  return {
    dispose: async () => closeAll(),

    async config(config) {
      mcpToolPrefixes = Object.keys(config.mcp ?? {}).map((name) => `${name.replace(/[^\w-]/g, "_")}_`);
      userShell = config.shell ?? userShell;
      config.shell = basename(userShell ?? "") === "zsh" ? settings.links.zsh : settings.links.bash;
      const cd = { template: "cdsh", description: "Move this conversation to another directory, or show where it is" };
      config.command = { ...config.command, cd };
      const folders = await worktreeFolders(config.permission ?? {});
      config.permission = withFolders(config.permission, folders);
      for (const each of [config, ...Object.values(config.agent ?? {})])
        if (each?.permission) each.permission = withRulesRepeated(each.permission, worktree, folders);
    },

    async event({ event: { type, properties } }) {
      if (type === "permission.asked" && (await isAllowedAlready(properties))) {
        const path = { id: properties.sessionID ?? "", permissionID: properties.id ?? "" };
        await client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } });
      }
      // A fork starts where its source is now, not where that is at the fork's first prompt.
      if (type === "session.created" && properties.info?.metadata?.cdsh) await register(properties.info.id);
      const sender = senders.get(properties.sessionID ?? properties.info?.id ?? "");
      if (!sender) return;
      // Until a model has named the conversation, its title is only a placeholder with the date.
      const title = properties.info?.title ?? "";
      if (type === "session.updated" && !/^(New|Child) session - /.test(title)) sender.title = title;
      if (type === "permission.asked") await ask(sender, { event: "asking" });
      if (type === "session.compacted") compacted.add(sender.session);
      if (type !== "session.idle" && type !== "session.deleted") return;
      for (const [id, call] of calls) if (call.session === sender.session) calls.delete(id);
      const isOver = sender.isSubagent || type === "session.deleted";
      // Closing a subagent deletes its session, so a deleted conversation is closed as one.
      askAndWait({ ...sender, isSubagent: isOver }, { event: isOver ? "close" : "turn-end" });
      if (isOver) senders.delete(sender.session);
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const prompt = parts.find(({ type, synthetic }) => type === "text" && !synthetic)?.text;
      const { notice } = await askAs(sessionID, {
        event: "turn-start",
        prompt,
        noticeAgain: compacted.delete(sessionID),
      });
      const last = parts.at(-1)?.id;
      if (notice && last)
        parts.push({ id: `${last}n`, sessionID, messageID: message.id, type: "text", text: notice, synthetic: true });
    },

    async "chat.params"({ sessionID, message }) {
      agentNameBySession.set(sessionID, message.agent);
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (tool === "cd") return;
      const isForeign = mcpToolPrefixes.some((prefix) => tool.startsWith(prefix));
      const event = { event: "before-tool", tool, call: callID, input: args, isForeign } as const;
      const { error, changes = {}, variables } = await askAs(sessionID, event);
      if (error) throw new Error(error);
      if (typeof changes.command === "string")
        await applyRulesAsTyped(sessionID, String(args.command), changes.command);
      calls.set(callID, { session: sessionID, variables, isWorkdirOurs: "workdir" in changes && !args.workdir });
      Object.assign(args, changes);
    },

    async "shell.env"({ sessionID, callID = "" }, { env }) {
      // A terminal tab has no session, and gets the user's shell whatever it is.
      if (userShell && !process.env.CDSH_SHELL && (!sessionID || /^(ba|z)sh$/.test(basename(userShell))))
        env.CDSH_SHELL = userShell;
      if (!sessionID) return;
      if (!calls.has(callID)) await askAs(sessionID, { event: "open" });
      Object.assign(env, { CDSH_SESSION: sessionID, CDSH_WORKDIR: "." }, calls.get(callID)?.variables);
    },

    async "tool.execute.after"({ sessionID, callID }, result) {
      if (calls.get(callID)?.isWorkdirOurs && result?.metadata) result.metadata.cdshFilledWorkdir = true;
      calls.delete(callID);
      if (typeof result?.output !== "string") return;
      const { notice } = await askAs(sessionID, {
        event: "after-tool",
        call: callID,
        noticeAgain: compacted.delete(sessionID),
      });
      if (notice) result.output += `\n\n${notice}`;
    },

    // OpenCode replays changed arguments as the model's own, and a model that copied our workdir would stop following.
    async "experimental.chat.messages.transform"(_input, { messages }) {
      for (const { state } of messages.flatMap(({ parts }) => parts)) {
        if (state?.metadata?.cdshFilledWorkdir) state.input = { ...state.input, workdir: undefined };
      }
    },

    async "command.execute.before"({ command, sessionID, arguments: path }, { parts }) {
      if (command !== "cd") return;
      const { error, text } = await askAs(sessionID, { event: "user-cd", path });
      parts.splice(0, parts.length, {
        type: "text",
        text: `I ran /cd. Do nothing but repeat its result to me:\n${error ?? text}`,
      });
    },

    tool: {
      cd: {
        description: settings.cdTool.description,
        args: settings.cdTool.parameters,
        async execute(input, { sessionID }) {
          const { error, text = "" } = await askAs(sessionID, { event: "cd-tool", input });
          if (error) throw new Error(error);
          return text;
        },
      },
    },

    // OpenCode makes every argument of a plain schema required.
    async "tool.definition"({ toolID }, output) {
      if (toolID === "cd") output.jsonSchema = { type: "object", properties: settings.cdTool.parameters };
    },
  };
}
