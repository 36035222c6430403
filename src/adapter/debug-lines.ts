import type { Answer, HostEvent } from "./event.ts";

// The engine's lines in the debug log. Arguments and variables are only named, since their values can be secrets.

export function describeEvent(event: HostEvent): string {
  const detail = "call" in event ? ` ${event.call.tool}` : event.kind === "start" ? ` (${event.cause})` : "";
  const subagent = event.subagent === undefined ? "" : `subagent ${event.subagent} of `;
  return `${event.kind}${detail} from ${subagent}${event.conversation}, in ${event.directory ?? event.workspace}`;
}

/** A line for each decision. */
export function describeAnswer(answer: Answer): string[] {
  const { changes = {}, variables = {}, context = [], notice = [] } = answer;
  const refusal = answer.denial ?? answer.failure;
  const lines = [
    refusal !== undefined && `refused: ${withoutQuotedCode(refusal)}`,
    Object.keys(changes).length > 0 && `rewrote ${Object.keys(changes).join(", ")}`,
    Object.keys(variables).length > 0 && `set ${Object.keys(variables).join(", ")}`,
    notice.length > 0 && `gave the notice: ${notice[0]?.split("\n", 1)[0]}`,
    context.length > notice.length && `gave ${context.length - notice.length} other lines to the model`,
    answer.result !== undefined && "replaced the result",
    answer.relocation !== undefined && "a relocation is queued",
  ].filter((line) => line !== false);
  return lines.length > 0 ? lines : ["no change"];
}

/** A refusal may suggest the agent's own command again, in backticks, which can hold backticks too. */
function withoutQuotedCode(message: string): string {
  return message.replace(/`.*`/g, "`…`");
}
