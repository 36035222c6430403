import type { CallContext } from "../../adapter/contract.ts";
import type { Access } from "../../guard/check.ts";
import { CdshError } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { linesWith } from "../../system/lines.ts";
import { absolutePath, isWithin } from "../../system/paths.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { TOOLS } from "./tools.ts";
import { subagentFile } from "./transcript.ts";

/** The host writes its transcript about ten times a second. */
const TRANSCRIPT_WAIT_MS = 2000;
const POLL_MS = 10;
const TAIL_BYTES = 1 << 20;

/**
 * Returns the path that the model meant. Claude Code resolves a relative path against its own directory before a hook
 * sees it, so the path as typed is looked up in the transcript and resolved against the session's directory instead.
 */
export function intendedFilePath(given: string, context: CallContext, access: Access): string {
  const { call, directory, hostDirectory, requireDirectory } = context;
  if (directory === hostDirectory) return given;
  const tool = TOOLS[call.tool];
  if (tool?.kind !== "read" && tool?.kind !== "write") return given;
  const typed = given.startsWith("/") ? pathAsTyped(context, tool.path) : given;
  if (typed === null) return pathIfUnambiguous(context, given);
  const isAbsoluteOrHome = /^(\/|~$|~\/)/.test(typed);
  if (isAbsoluteOrHome) return given.startsWith("/") ? given : absolutePath(given, requireDirectory);
  const path = absolutePath(typed, requireDirectory);
  const editsExistingFile = access === "write" && (call.tool !== "Write" || stat(path));
  if (!editsExistingFile) return path;
  // The host has already made its checks, such as that the file was read, against the other file.
  throw new CdshError(
    `Claude Code took ${printable(typed)} from ${printable(hostDirectory)}, which is not the working directory.\n` +
      `Use the absolute path, ${printable(path)}`,
  );
}

/** For a call that is not in the transcript. Throws if `path` may be a relative one that the host has resolved. */
function pathIfUnambiguous({ hostDirectory, directory, requireDirectory }: CallContext, path: string): string {
  const isPlainlyMeant = directory !== null && isWithin(path, directory) && !isWithin(hostDirectory, directory);
  if (isPlainlyMeant || !isWithin(path, hostDirectory)) return path;
  const meant = absolutePath(`./${path.slice(hostDirectory.length)}`, requireDirectory);
  throw new CdshError(
    `cannot tell whether ${printable(path)} was given as a relative path, and so means ${printable(meant)}.\n` +
      `Run \`cd ${suggestedWord(hostDirectory)}\` if it was not; otherwise use that absolute path.`,
  );
}

/** Only the transcript has the path as the model typed it. Null when the call does not appear there. */
function pathAsTyped({ event, call: { id, input } }: CallContext, field: string): string | null {
  const { transcript, subagent: agent } = event;
  if (transcript === undefined || id === undefined) return null;
  const file = agent === undefined ? transcript : subagentFile(transcript, agent, "jsonl");
  // The tail that is read must cover this call's line, which holds its whole input, and parallel calls after it.
  const tailLength = TAIL_BYTES + 8 * JSON.stringify(input).length;
  let size = 0;
  for (const deadline = performance.now() + TRANSCRIPT_WAIT_MS; performance.now() < deadline; Bun.sleepSync(POLL_MS)) {
    const sizeNow = stat(file)?.size ?? 0;
    if (sizeNow === size) continue;
    size = sizeNow;
    const blocks = [...linesWith(file, id, Math.max(0, size - tailLength))].flatMap(blocksIn);
    const block = blocks.find((each) => each?.id === id);
    const typed = block?.input?.[field];
    if (block) return typeof typed === "string" ? typed.trim() : null;
  }
  return null;
}

function blocksIn({ message }: JsonObject): ({ id?: string; input?: Record<string, unknown> } | null)[] {
  return isObject(message) && Array.isArray(message.content) ? message.content : [];
}
