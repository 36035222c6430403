import { MAX_MESSAGE_BYTES, wholeLines } from "./input.ts";
import "../hosts/index.ts";
import { Readable } from "node:stream";
import { parseArgs } from "node:util";
import {
  type CallToolResult,
  McpServer,
  PROTOCOL_VERSION_META_KEY,
  type Transport,
} from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { version } from "../../package.json";
import { answerHost } from "../adapter/engine.ts";
import { CD_TOOL, runCdTool } from "../adapter/tools/cd-tool.ts";
import { recordedCaller } from "../adapter/tools/mcp-caller.ts";
import { hostNamed } from "../hosts/index.ts";
import { loadConfig } from "../session/config.ts";
import { sessionDirectory } from "../session/directory.ts";
import { checkedId, findIdentity, type Identity } from "../session/identity.ts";
import { openSession } from "../session/session.ts";
import { CdshError, EXIT, errorMessage } from "../system/errors.ts";
import { isObject, type JsonObject } from "../system/json.ts";
import { absolutePath } from "../system/paths.ts";
import { exitWith } from "../system/stdio.ts";
import { executeShellCommand, SHELL_TOOL } from "./shell-tool.ts";

// `cdsh mcp`: the MCP server with the cd, resolve and shell tools.

const JSON_RPC_INVALID_REQUEST = -32600;

export async function runMcp(args: string[]): Promise<never> {
  await serve(readOptions(args)).catch(exitWith);
  process.exit(0);
}

function readOptions(args: string[]): ServerOptions {
  try {
    return parseArgs({ args, options: { session: { type: "string" }, host: { type: "string" } } }).values;
  } catch (error) {
    exitWith(error, EXIT.usage);
  }
}

interface ServerOptions {
  session?: string;
  /**
   * Set when `init` added the server to a host's settings. That host has a shell tool under its own permissions and
   * sandbox, so it gets no second one. The host's hook supplies the session's id for each call.
   */
  host?: string;
}

/** Serves on stdio until the client hangs up, in the protocol revision that the client opens with. */
async function serve(options: ServerOptions): Promise<void> {
  const tooLarge = {
    code: JSON_RPC_INVALID_REQUEST,
    message: `not run: the message is larger than cdsh's limit of ${MAX_MESSAGE_BYTES >> 20} MiB`,
  };
  const refuse = (id: string | number | undefined): unknown => transport.send({ jsonrpc: "2.0", id, error: tooLarge });
  const lines = Readable.from(wholeLines(process.stdin, refuse));
  const transport: StdioServerTransport = new StdioServerTransport(lines, process.stdout, {
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
  const fallbackSessionId = `mcp-${crypto.randomUUID()}`;
  const connection = serveStdio(() => toolServer(options, fallbackSessionId), { transport });
  if (options.host) answerHooks(transport, options.host);
  await new Promise((resolve) => lines.once("end", resolve));
  await connection.close();
}

function toolServer(options: ServerOptions, fallbackSessionId: string): McpServer {
  const server = new McpServer({ name: "cdsh", version }, { capabilities: { tools: { listChanged: false } } });
  const sessionField: z.ZodRawShape = options.host
    ? { session: z.string().optional().describe("Filled in by the host; leave it out") }
    : {};
  const identify = (input: JsonObject, meta: JsonObject = {}): Identity => {
    // With `--host`, only an id from the hook counts: if the hook is off, the host's tools would not follow the move.
    const candidates = options.host
      ? [recordedCaller(input), input.session]
      : [meta["cdsh/session"], meta.threadId, meta.sessionId];
    const sessionId = candidates.find((id) => typeof id === "string");
    if (typeof sessionId === "string") return { id: checkedId(sessionId), host: options.host ?? null };
    if (options.host)
      throw new CdshError("the host's hook did not name the session. Ask the user to run `cdsh doctor`.");
    return findIdentity(options.session) ?? { id: fallbackSessionId, host: null };
  };

  const cdFields = Object.entries(CD_TOOL.parameters).map(([name, { type, description }]) => [
    name,
    (type === "boolean" ? z.boolean() : z.string()).optional().describe(description),
  ]);
  server.registerTool(
    "cd",
    {
      description: CD_TOOL.description,
      inputSchema: z.object({ ...(Object.fromEntries(cdFields) as z.ZodRawShape), ...sessionField }),
      annotations: { destructiveHint: false, openWorldHint: false },
    },
    (input, { mcpReq: { _meta } }) => reply(() => runCdTool(identify(input, _meta), input)),
  );
  server.registerTool(
    "resolve",
    {
      description: "Make paths absolute, against this session's working directory. They need not exist.",
      inputSchema: z.object({ paths: z.array(z.string()).min(1), ...sessionField }),
      annotations: { readOnlyHint: true },
    },
    (input, { mcpReq: { _meta } }) =>
      reply(() => {
        const { record } = openSession(identify(input, _meta));
        return input.paths.map((given) => absolutePath(given, () => sessionDirectory(record, loadConfig()))).join("\n");
      }),
  );
  if (!options.host) {
    server.registerTool("execute_shell_command", SHELL_TOOL, (input, { mcpReq: { _meta, signal } }) =>
      reply(() => executeShellCommand(identify(input, _meta), input, signal)),
    );
  }
  return server;
}

/** Runs `work` and returns its result, or the error that it throws, as a tool result. */
async function reply(work: () => string | Promise<string | CallToolResult>, errorPrefix = ""): Promise<CallToolResult> {
  try {
    const result = await work();
    return typeof result === "string" ? { content: [{ type: "text", text: result }] } : result;
  } catch (error) {
    return { content: [{ type: "text", text: errorPrefix + errorMessage(error) }], isError: true };
  }
}

/**
 * Answers the hook events that a host sends as calls of a tool named `hook`. They are intercepted on the connected
 * transport, because a registered tool would be listed to the model.
 */
function answerHooks(transport: Transport, host: string): void {
  const sdkHandler = transport.onmessage;
  transport.onmessage = async (message, extra) => {
    const isToolCall = "id" in message && "method" in message && message.method === "tools/call";
    if (!isToolCall || message.params?.name !== "hook") return sdkHandler?.(message, extra);
    const { arguments: payload, _meta } = message.params;
    const result = await reply(async () => {
      const { adapter } = await hostNamed(host).adapter();
      const answer = await answerHost(adapter, { ...(isObject(payload) && payload), _meta });
      return answer === null ? { content: [] } : JSON.stringify(answer);
    }, "cdsh: ");
    // The MCP revisions that name their version in each request also require a type on each result.
    const typeField = _meta && PROTOCOL_VERSION_META_KEY in _meta ? { resultType: "complete" } : {};
    await transport.send({ jsonrpc: "2.0", id: message.id, result: { ...result, ...typeField } });
  };
}
