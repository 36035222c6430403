import { statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { callerId, givenName } from "../../adapter/conversation/names.ts";
import type { HostEvent } from "../../adapter/event.ts";
import { sourceMarkedIn } from "../../adapter/transcripts.ts";
import { namesIn, readText, stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { linesWith } from "../../system/lines.ts";
import { processTable } from "../../system/processes.ts";

const END_BYTES = 1 << 20;

/** The title that the user gave the conversation, else the model's. Only the end of the transcript is searched. */
export function titleIn(file: string): string | undefined {
  const lines = [...linesWith(file, '-title"', Math.max(0, statSync(file).size - END_BYTES))].reverse();
  const title =
    lines.find(({ customTitle }) => customTitle)?.customTitle ?? lines.find(({ aiTitle }) => aiTitle)?.aiTitle;
  return typeof title === "string" ? title : undefined;
}

/** The conversation that this one is a copy of, or null. */
export function forkedFrom(event: HostEvent): string | null {
  const { transcript, conversation } = event;
  if (transcript === undefined) return null;
  const recorded = stat(transcript) && sourceIn(transcript, conversation);
  if (recorded || event.kind !== "start" || event.cause !== "fork") return recorded;
  // `--fork-session` writes its transcript only with the first prompt.
  return resumedId(processTable.argumentsOf(event.hostProcess() ?? 0)) ?? newestSiblingId(transcript);
}

/** The id of the agent that started a subagent. Only a file beside its transcript names that one. */
export function parentOf({ transcript, conversation, subagent }: HostEvent): string | null {
  const details = parseObject(readText(subagentFile(transcript ?? "", subagent ?? "", "meta.json"), END_BYTES) ?? "");
  if (details === null) return null;
  if (typeof details.parentAgentId !== "string") return conversation;
  return callerId(
    { subagentIds: "per-conversation" },
    { conversation, subagent: details.parentAgentId, name: givenName("claude") },
  );
}

export function subagentFile(transcript: string, agent: string, ending: "jsonl" | "meta.json"): string {
  return `${transcript.replace(/\.jsonl$/, "")}/subagents/agent-${agent}.${ending}`;
}

/** `/branch` marks each copied line. `--fork-session` leaves the old id on the model's copied replies. */
function sourceIn(transcript: string, conversation: string): string | null {
  let source: unknown = sourceMarkedIn(transcript);
  if (typeof source === "string") return source;
  for (const { requestSessionId: id } of linesWith(transcript, '"requestSessionId"'))
    if (id !== undefined && id !== conversation) source = id;
  return typeof source === "string" ? source : null;
}

function resumedId(argv: string[]): string | null {
  return / (?:-r|--resume)[ =]([0-9a-f-]{36})\b/.exec(argv.join(" "))?.[1] ?? null;
}

function newestSiblingId(transcript: string): string | null {
  const folder = dirname(transcript);
  const [newest] = namesIn(folder)
    .filter((name) => name.endsWith(".jsonl") && name !== basename(transcript))
    .map((name) => ({ name, at: stat(`${folder}/${name}`)?.mtimeMs ?? 0 }))
    .sort((a, b) => b.at - a.at);
  return newest ? basename(newest.name).slice(0, -".jsonl".length) : null;
}
