// dsh's plugin, bundled into the file that `init dsh` writes. The plugin runs inside dsh, outside its sandbox, and
// holds no rules.
import { delimiter, dirname } from "node:path";
import { settings } from "../../../adapter/plugin/client.ts";
import { CALL_VARIABLE, PERSISTENT_PREFIX } from "../protocol.ts";
import type { LoadedConversation } from "./conversation.ts";
import { Conversations } from "./conversations.ts";
import type { DshContext, Execution } from "./dsh-api.ts";
import { addNotice } from "./notice.ts";

export const name = "cdsh";
export const inject: string[] = ["tools", "systemPrompt"];

export function apply(context: DshContext): void {
  const conversations = new Conversations(context);
  useAsShell(context);
  wrapTools(context, conversations);
  addNotice(context, conversations);
  addCdTool(context, conversations);
  context.inject(["commands"], (scope) => addCdCommand(scope, conversations));
}

/** dsh has no setting for its shell: it runs the first `bash` on its PATH. */
function useAsShell(context: DshContext): void {
  context.effect(() => {
    const { PATH = "/usr/local/bin:/usr/bin:/bin" } = process.env;
    process.env.PATH = dirname(settings.links.bash) + delimiter + PATH;
    return () => Object.assign(process.env, { PATH });
  });
}

function wrapTools(context: DshContext, conversations: Conversations): void {
  const variablesOf = new WeakMap<Execution, Record<string, string>>();
  context.inject(["shellEnv"], ({ shellEnv }) =>
    shellEnv.register({
      name,
      variables: { [CALL_VARIABLE]: { description: "Tells cdsh about this call; commands do not see it." } },
      resolve: (execution) => variablesOf.get(execution) ?? {},
    }),
  );
  context.on("tools/execute", async (execution, next) => {
    if (!execution.agent || execution.name === "cd") return next();
    const conversation = conversations.ensure(execution.agent);
    const tool = toolName(context, execution);
    await conversation.settled;
    // dsh names an MCP server's tools mcp__SERVER__TOOL.
    const isForeign = tool.startsWith("mcp__");
    const call = execution.callId;
    const before = await conversation.ask({ event: "before-tool", tool, call, input: execution.arguments, isForeign });
    if (before.error) throw new Error(before.error);
    if (before.changes) execution.arguments = { ...execution.arguments, ...before.changes };
    const { variables } = before;
    variablesOf.set(execution, variables ?? {});

    const result = await next();
    const value = before.wantsValue ? result.value : undefined;
    await followJobs(conversation, tool, result.value, variables);
    const input = { command: execution.arguments.command, workdir: execution.arguments.workdir };
    const after = await conversation.send({ event: "after-tool", tool, call, input, value, variables });
    if (after.error && value !== undefined) throw new Error(`${tool} ran, but its result is lost: ${after.error}`);
    return after.value === undefined ? result : { ...result, value: after.value };
  });
}

/** A slow command can be made a background job, and its `cd` is then reported in the job's output. */
async function followJobs(
  conversation: LoadedConversation,
  tool: string,
  value: unknown,
  variables: Record<string, string> = {},
): Promise<void> {
  if ((value as { kind?: unknown } | undefined)?.kind === "promoted")
    conversation.backgroundJobVariables.push(variables);
  if (tool !== "job_output") return;
  const output = { stdout: { text: JSON.stringify(value) } };
  for (const each of conversation.backgroundJobVariables)
    await conversation.send({ event: "after-tool", tool: "bash", value: output, variables: each });
}

function toolName({ tools }: DshContext, { name: tool, agent }: Execution): string {
  const isShell = tool === "bash" || tool === "pwsh";
  return isShell && !tools.get(tool, agent)?.parameters?.properties?.workdir ? PERSISTENT_PREFIX + tool : tool;
}

function addCdTool(context: DshContext, conversations: Conversations): void {
  context.tools.register({
    name: "cd",
    description: settings.cdTool.description,
    parameters: { type: "object", properties: settings.cdTool.parameters },
    output: { schema: { type: "string" }, render: (_input: unknown, text: string) => [{ type: "text", text }] },
    async execute(input: Record<string, unknown>, { agent }: Execution) {
      if (!agent) throw new Error("cd needs a session");
      const conversation = conversations.ensure(agent);
      const { error, text = "" } = await conversation.send({ event: "cd-tool", input });
      if (error) throw new Error(error);
      return text + conversations.delayNote(conversation);
    },
  });
}

function addCdCommand({ commands }: DshContext, conversations: Conversations): void {
  commands.register({
    name: "cd",
    description: "Move this conversation to another directory, or show where it is",
    input: { hint: "[directory]" },
    async handler({ agent, rawInput }) {
      const conversation = conversations.ensure(agent);
      const asked = await conversation.send({ event: "user-cd", path: rawInput });
      const relocation = asked.error || rawInput.trim() === "" ? {} : await conversations.relocateIfIdle(conversation);
      const error = asked.error ?? relocation?.error;
      if (error) return { kind: "error", text: error };
      const later = conversation.isQueued && !relocation ? "\nThe conversation itself moves when this turn ends." : "";
      return {
        kind: "success",
        text: relocation?.text ?? asked.text + (conversations.delayNote(conversation) || later),
      };
    },
  });
}
