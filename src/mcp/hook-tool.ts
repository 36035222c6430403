import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { answerHost } from "../adapter/engine.ts";
import { hostNamed } from "../hosts/index.ts";
import { errorMessage } from "../system/errors.ts";
import { isObject, type JsonObject } from "../system/json.ts";

/**
 * Answers the hooks that a host sends as calls of `hook`. They are taken off the connected transport, because a
 * registered tool would be listed to the model.
 */
export function answerHooks(transport: Transport, host: string): void {
  const passOn = transport.onmessage;
  transport.onmessage = async (message, extra) => {
    if (!("id" in message && "method" in message) || message.method !== "tools/call" || message.params?.name !== "hook")
      return passOn?.(message, extra);
    const { arguments: payload, _meta } = message.params;
    const result = await answer(host, { ...(isObject(payload) && payload), _meta });
    await transport.send({ jsonrpc: "2.0", id: message.id, result });
  };
}

async function answer(host: string, payload: JsonObject): Promise<CallToolResult> {
  try {
    const { adapter } = await hostNamed(host).adapter();
    const reply = await answerHost(adapter, payload);
    return { content: reply === null ? [] : [{ type: "text", text: JSON.stringify(reply) }] };
  } catch (error) {
    return { content: [{ type: "text", text: `cdsh: ${errorMessage(error)}` }], isError: true };
  }
}
