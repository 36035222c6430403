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
import { recordedCaller } from "../adapter/rewrite/unchanged-calls.ts";
import { CD_TOOL, runCdTool } from "../adapter/tools/cd-tool.ts";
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

/** JSON-RPC's error code. */
const INVALID_REQUEST = -32600;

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
   * Set when `init` wired the server into a host. That host has a shell under its own permissions and sandbox, so it
   * gets no second one, and its hook puts the session's id into each call.
   */
  host?: string;
}

/** Serves on stdio until the client hangs up, in the protocol revision that the client opens with. */
async function serve(options: ServerOptions): Promise<void> {
  const error = {
    code: INVALID_REQUEST,
    message: `not run: the message is larger than cdsh's limit of ${MAX_MESSAGE_BYTES >> 20} MiB`,
  };
  const lines = Readable.from(wholeLines(process.stdin, (id) => transport.send({ jsonrpc: "2.0", id, error })));
  const transport: StdioServerTransport = new StdioServerTransport(lines, process.stdout, {
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
  const ownId = `mcp-${crypto.randomUUID()}`;
  const connection = serveStdio(() => toolServer(options, ownId), { transport });
  if (options.host) answerHooks(transport, options.host);
  await new Promise((resolve) => lines.once("end", resolve));
  await connection.close();
}

/** `ownId` is the session of a call that names none. */
function toolServer(options: ServerOptions, ownId: string): McpServer {
  const server = new McpServer({ name: "cdsh", version }, { capabilities: { tools: { listChanged: false } } });
  const sessionField: z.ZodRawShape = options.host
    ? { session: z.string().optional().describe("Filled in by the host; leave it out") }
    : {};
  const identify = (input: JsonObject, meta: JsonObject = {}): Identity => {
    // A wired host's metadata is not enough: with its hook off, nothing else would follow the move.
    const candidates = options.host
      ? [recordedCaller(input), input.session]
      : [meta["cdsh/session"], meta.threadId, meta.sessionId];
    const sessionId = candidates.find((id) => typeof id === "string");
    if (typeof sessionId === "string") return { id: checkedId(sessionId), host: options.host ?? null };
    if (options.host)
      throw new CdshError("the host's hook did not name the session. Ask the user to run `cdsh doctor`.");
    return findIdentity(options.session) ?? { id: ownId, host: null };
  };

  const cdInput = Object.entries(CD_TOOL.parameters).map(([name, { type, description }]) => [
    name,
    (type === "boolean" ? z.boolean() : z.string()).optional().describe(description),
  ]);
  server.registerTool(
    "cd",
    {
      description: CD_TOOL.description,
      inputSchema: z.object({ ...(Object.fromEntries(cdInput) as z.ZodRawShape), ...sessionField }),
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

async function reply(work: () => string | Promise<string | CallToolResult>, prefix = ""): Promise<CallToolResult> {
  try {
    const result = await work();
    return typeof result === "string" ? { content: [{ type: "text", text: result }] } : result;
  } catch (error) {
    return { content: [{ type: "text", text: prefix + errorMessage(error) }], isError: true };
  }
}

/**
 * Answers the hooks that a host sends as calls of `hook`. Those calls are taken off the connected transport, because a
 * registered tool would be listed to the model.
 */
function answerHooks(transport: Transport, host: string): void {
  const passOn = transport.onmessage;
  transport.onmessage = async (message, extra) => {
    if (!("id" in message && "method" in message) || message.method !== "tools/call" || message.params?.name !== "hook")
      return passOn?.(message, extra);
    const { arguments: payload, _meta } = message.params;
    const result = await reply(async () => {
      const { adapter } = await hostNamed(host).adapter();
      const answer = await answerHost(adapter, { ...(isObject(payload) && payload), _meta });
      return answer === null ? { content: [] } : JSON.stringify(answer);
    }, "cdsh: ");
    // The revisions that put their version into each request also want each result's type.
    const type = _meta && PROTOCOL_VERSION_META_KEY in _meta ? { resultType: "complete" } : {};
    await transport.send({ jsonrpc: "2.0", id: message.id, result: { ...result, ...type } });
  };
}
