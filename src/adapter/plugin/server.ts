import { loadConfig } from "../../session/config.ts";
import { findSession } from "../../session/session.ts";
import { sessionFile } from "../../session/store/locations.ts";
import type { Session } from "../../session/types.ts";
import { attempt, CdshError } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { enableJit } from "../../system/jit.ts";
import { isAbsolutePath, isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { fileId, realPath } from "../../system/native-files.ts";
import { print } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import type { Adapter } from "../contract.ts";
import { answerHost } from "../engine.ts";
import type { Answer, Caller, HostEvent, ToolCall } from "../event.ts";
import { statusLine, statusOf } from "../notice/status.ts";
import { type PluginEvent, type PluginReply, PROTOCOL, type Sender } from "./protocol.ts";

// cdsh's end of the protocol that its plugins speak.

type Message = Sender & PluginEvent;

const VERSION_MISMATCH =
  "cdsh's plugin is from another version of cdsh.\nAsk the user to run `cdsh setup` and restart you.";

/** Answers one event a line, until the host hangs up. No state is kept between events. */
export async function serve(adapter: Adapter): Promise<void> {
  enableJit();
  const fingerprintAtStart = binaryFingerprint();
  for await (const line of console) {
    if (line === "") continue;
    if (binaryFingerprint() !== fingerprintAtStart) return print(JSON.stringify({ isOutdated: true }));
    print(JSON.stringify(await answerHost(adapter, parseObject(line) ?? {})));
  }
}

/** Changes when cdsh is upgraded, but not when its file is only read or linked to. */
function binaryFingerprint(): string {
  const stats = stat(process.argv0);
  return `${fileId(process.argv0)} ${stats?.size} ${stats?.mtimeMs}`;
}

/** Throws for a plugin that is newer than this cdsh, or that sends an event which this cdsh does not know. */
export function decodePlugin(payload: JsonObject): HostEvent | null {
  if (Number(payload.protocol) > PROTOCOL) throw new CdshError(VERSION_MISMATCH);
  const message = payload as unknown as Message;
  if (message.event === "peek") return null;
  const caller = callerIn(message);
  const input = isObject(payload.input) ? payload.input : {};
  const id = typeof payload.call === "string" ? payload.call : undefined;
  const call: ToolCall = {
    tool: String(payload.tool ?? ""),
    input,
    id,
    isForeign: payload.isForeign === true,
    isRemote: false,
  };
  const isCompacted = payload.noticeAgain === true;
  switch (message.event) {
    case "open":
      return { ...caller, kind: "start", cause: message.cause ?? "new", reachesModel: false };
    case "turn-start":
      return { ...caller, kind: "turn-start", isCompacted, prompt: message.prompt };
    case "before-tool":
      return { ...caller, kind: "before-tool", call };
    case "after-tool":
      return {
        ...caller,
        kind: "after-tool",
        call,
        output: String(payload.output ?? ""),
        hasFailed: false,
        isCompacted,
      };
    case "turn-end":
    case "asking":
      return { ...caller, kind: message.event };
    case "close":
      return message.isSubagent
        ? { ...caller, kind: "subagent-end", namedBy: "host" }
        : { ...caller, kind: "close", isExiting: false };
    case "cd-tool":
      return { ...caller, kind: "cd-tool", input };
    case "user-cd":
      return { ...caller, kind: "user-cd", path: message.path };
  }
  throw new CdshError(VERSION_MISMATCH);
}

function callerIn({ session, workspace, pid, parent, isSubagent, title }: Sender): Caller {
  if (typeof session !== "string" || !isAbsolutePath(workspace))
    throw new CdshError("the event needs a `session` and an absolute `workspace`.");
  const real = realPath(workspace);
  return {
    conversation: isSubagent ? (parent ?? session) : session,
    subagent: isSubagent ? session : undefined,
    workspace: real ?? workspace,
    isRoot: real !== null,
    title,
    hostProcess: () => pid,
    source: () => parent ?? null,
    guessesSource: false,
  };
}

export function encodePlugin(answer: Answer, payload: JsonObject): JsonObject {
  const { denial, failure, changes, variables, context, text, relocation } = answer;
  const { event, wantsLine } = payload;
  return {
    error: denial ?? failure,
    changes,
    variables,
    notice: context?.join("\n") || undefined,
    text,
    isQueued: relocation === "queued" || undefined,
    ...(wantsLine === true && event !== "before-tool" && { line: "", ...fromSession(payload, footerLine) }),
    ...((event === "open" || event === "peek") && fromSession(payload, relocationState)),
  } satisfies PluginReply;
}

/** Applies `read` to the payload's session. Empty if that is unknown or damaged; the next tool call reports damage. */
export function fromSession<Reply extends PluginReply>(
  payload: JsonObject,
  read: (session: Session) => Reply,
): Partial<Reply> {
  const reply = attempt(() => {
    const session = findSession(String(payload.session));
    return session && read(session);
  });
  return reply ?? {};
}

function footerLine(session: Session): PluginReply {
  const status = statusOf(session, loadConfig());
  return status.directory !== status.workspace || status.fence ? { line: statusLine(status) } : {};
}

/** Whether a relocation is queued, and the file to watch for one. An alias must not carry out its owner's. */
export function relocationState({ id, record }: Session): PluginReply {
  const isOwner = record.id === id;
  const isQueued = isOwner && record.relocation?.state === "queued";
  return { watch: sessionFile(id, "record"), ...(isQueued && { isQueued }) };
}

/** The steps of a relocation that the plugin carries out while its host runs. Undefined for any other event. */
export function answerRelocation(payload: JsonObject): Promise<JsonObject> | undefined {
  const message = payload as unknown as Message;
  if (message.event !== "relocate" && message.event !== "revert-relocation") return undefined;
  return relocationStep(message) as Promise<JsonObject>;
}

/** Carries out or reverts a relocation. The plugin keeps its host from writing the conversation meanwhile. */
export async function relocationStep(message: Message): Promise<PluginReply> {
  const { carryOutQueued, revertLiveRelocation } = await import("../../relocate/relocation.ts");
  if (message.event === "revert-relocation") {
    const { session: id, from, to, reason } = message;
    await revertLiveRelocation({ id, from, to }, reason);
    return { text: `The move to ${printable(to)} was undone: ${reason}` };
  }
  const outcome = await carryOutQueued(message.session, { live: true });
  if (outcome === null) return {};
  const { from, to } = outcome.plan;
  if (outcome.state === "queued") return { text: `The move to ${printable(to)} waits: ${outcome.reason}` };
  const file = outcome.transfers[0]?.to ?? null;
  return { relocated: { from, to, file }, text: `The workspace is now ${printable(to)}` };
}
