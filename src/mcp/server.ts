import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { version } from "../../package.json";
import { recordedCaller } from "../adapter/rewrite/unchanged-calls.ts";
import { CD_TOOL, runCdTool } from "../adapter/tools/cd-tool.ts";
import { loadConfig } from "../session/config.ts";
import { sessionDirectory } from "../session/directory.ts";
import { checkedId, findIdentity, type Identity } from "../session/identity.ts";
import { openSession } from "../session/session.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import type { JsonObject } from "../system/json.ts";
import { absolutePath } from "../system/paths.ts";
import { answerHooks } from "./hook-tool.ts";
import { executeShellCommand, SHELL_TOOL } from "./shell-tool.ts";

export interface ServerOptions {
  session?: string;
  /**
   * Set when `init` wired the server into a host. That host has a shell under its own permissions and sandbox, so it
   * gets no second one, and its hook puts the session's id into each call.
   */
  host?: string;
}

/** Serves on stdio until the client hangs up. */
export async function serve(options: ServerOptions): Promise<void> {
  const server = new McpServer({ name: "cdsh", version });
  const ownId = `mcp-${crypto.randomUUID()}`;
  const injected: z.ZodRawShape = options.host
    ? { session: z.string().optional().describe("Filled in by the host; leave it out") }
    : {};
  const identify = (input: JsonObject, meta: JsonObject = {}): Identity => {
    // A wired host's metadata is not enough: with its hook off, nothing else would follow the move.
    const names = options.host
      ? [recordedCaller(input), input.session]
      : [meta["cdsh/session"], meta.threadId, meta.sessionId];
    const named = names.find((id) => typeof id === "string");
    if (typeof named === "string") return { id: checkedId(named), host: options.host ?? null };
    if (options.host)
      throw new CdshError("the host's hook did not name the session. Ask the user to run `cdsh doctor`.");
    return findIdentity(options.session) ?? { id: ownId, host: null };
  };

  const { path, worktree, from, workspace, confirmed } = CD_TOOL.parameters;
  const cdInput = {
    path: z.string().optional().describe(path.description),
    worktree: z.string().optional().describe(worktree.description),
    from: z.string().optional().describe(from.description),
    workspace: z.boolean().optional().describe(workspace.description),
    confirmed: z.boolean().optional().describe(confirmed.description),
    ...injected,
  };
  server.registerTool(
    "cd",
    {
      description: CD_TOOL.description,
      inputSchema: cdInput,
      annotations: { destructiveHint: false, openWorldHint: false },
    },
    (input, { _meta }) => reply(() => runCdTool(identify(input, _meta), input)),
  );
  server.registerTool(
    "resolve",
    {
      description: "Make paths absolute, against this session's working directory. They need not exist.",
      inputSchema: { paths: z.array(z.string()).min(1), ...injected },
      annotations: { readOnlyHint: true },
    },
    (input, { _meta }) =>
      reply(() => {
        const { record } = openSession(identify(input, _meta));
        return input.paths.map((given) => absolutePath(given, () => sessionDirectory(record, loadConfig()))).join("\n");
      }),
  );
  if (!options.host) {
    server.registerTool("execute_shell_command", SHELL_TOOL, (input, { _meta, signal }) =>
      reply(() => executeShellCommand(identify(input, _meta), input, signal)),
    );
  }

  const transport = new StdioServerTransport();
  await server.connect(transport);
  if (options.host) answerHooks(transport, options.host);
  await new Promise((resolve) => process.stdin.once("end", resolve));
  await server.close();
}

async function reply(work: () => string | Promise<string | CallToolResult>): Promise<CallToolResult> {
  try {
    const result = await work();
    return typeof result === "string" ? { content: [{ type: "text", text: result }] } : result;
  } catch (error) {
    return { content: [{ type: "text", text: errorMessage(error) }], isError: true };
  }
}
