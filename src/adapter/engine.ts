import { rememberingCheckouts } from "../checkout/checkout.ts";
import { markHostCall } from "../session/state-folder.ts";
import { debug } from "../system/debug.ts";
import { errorMessage } from "../system/errors.ts";
import type { JsonObject } from "../system/json.ts";
import type { Adapter } from "./contract.ts";
import { describeAnswer, describeEvent } from "./debug-lines.ts";
import type { Answer, HostEvent } from "./event.ts";
import { afterTool } from "./tools/after.ts";
import { beforeTool } from "./tools/before.ts";

/** Every event of every host goes through here. */
export async function answerHost(adapter: Adapter, payload: JsonObject): Promise<JsonObject | null> {
  markHostCall(adapter.name, "hook");
  let answer: Answer;
  try {
    const own = adapter.answerOtherMessage?.(payload);
    if (own) {
      debug?.("event", `${adapter.name} ${payload.event}`);
      return await own;
    }
    const event = adapter.decode(payload);
    debug?.("event", `${adapter.name} ${event ? describeEvent(event) : "sent one that needs no answer"}`);
    if (event === null) answer = {};
    else
      answer = await (adapter.aroundEvent?.(event, () => answerEvent(adapter, event)) ?? answerEvent(adapter, event));
  } catch (error) {
    answer = { failure: errorMessage(error) };
  }
  for (const line of debug ? describeAnswer(answer) : []) debug?.("answer", line);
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
