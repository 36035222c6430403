import { rememberingCheckouts } from "../checkout/checkout.ts";
import { markHostCall } from "../session/store/state-folder.ts";
import { debug } from "../system/debug.ts";
import { errorMessage } from "../system/errors.ts";
import type { JsonObject } from "../system/json.ts";
import type { Adapter } from "./contract.ts";
import type { Answer, HostEvent } from "./event.ts";
import { afterTool } from "./tools/after.ts";
import { beforeTool } from "./tools/before.ts";

/** Every event of every host goes through here. */
export async function answerHost(adapter: Adapter, payload: JsonObject): Promise<JsonObject | null> {
  markHostCall(adapter.name, "hook");
  let answer: Answer;
  try {
    const otherReply = adapter.answerOtherMessage?.(payload);
    if (otherReply) {
      debug?.("event", `${adapter.name} ${payload.event}`);
      return await otherReply;
    }
    const event = adapter.decode(payload);
    debug?.("event", `${adapter.name} ${event ? describeEvent(event) : "sent one that needs no answer"}`);
    if (event === null) answer = {};
    else if (adapter.aroundEvent) answer = await adapter.aroundEvent(event, () => answerEvent(adapter, event));
    else answer = await answerEvent(adapter, event);
  } catch (error) {
    answer = { failure: errorMessage(error) };
  }
  if (debug) for (const line of describeAnswer(answer)) debug("answer", line);
  return adapter.encode(answer, payload);
}

async function answerEvent(adapter: Adapter, event: HostEvent): Promise<Answer> {
  switch (event.kind) {
    case "before-tool":
      return rememberingCheckouts(() => beforeTool(adapter, event));
    case "after-tool":
      return rememberingCheckouts(() => afterTool(adapter, event));
    case "cd-tool":
      return (await import("./conversation/cd-requests.ts")).onCdTool(adapter, event);
    case "user-cd":
      return (await import("./conversation/cd-requests.ts")).onUserCd(adapter, event);
    default:
      return (await import("./conversation/events.ts")).onConversationEvent(adapter, event);
  }
}

// The engine's lines in the debug log. Arguments and variables are only named, since their values can be secrets.

function describeEvent(event: HostEvent): string {
  const detail = "call" in event ? ` ${event.call.tool}` : event.kind === "start" ? ` (${event.cause})` : "";
  const subagent = event.subagent === undefined ? "" : `subagent ${event.subagent} of `;
  return `${event.kind}${detail} from ${subagent}${event.conversation}, in ${event.directory ?? event.workspace}`;
}

/** A line for each decision. */
export function describeAnswer(answer: Answer): string[] {
  const { changes = {}, variables = {}, context = [], notice = [] } = answer;
  const refusal = answer.denial ?? answer.failure;
  const lines = [
    refusal !== undefined && `refused: ${refusal}`,
    Object.keys(changes).length > 0 && `rewrote ${Object.keys(changes).join(", ")}`,
    Object.keys(variables).length > 0 && `set ${Object.keys(variables).join(", ")}`,
    notice.length > 0 && `gave the notice: ${notice[0]?.split("\n", 1)[0]}`,
    context.length > notice.length && `gave ${context.length - notice.length} other lines to the model`,
    answer.result !== undefined && "replaced the result",
    answer.relocation !== undefined && "a relocation is queued",
  ].filter((line) => line !== false);
  return lines.length > 0 ? lines : ["no change"];
}
