import { closeSync } from "node:fs";
import type { ToolCall } from "../../../adapter/event.ts";
import { callToken } from "../../../adapter/tools/pending-calls.ts";
import { FILES } from "../../../session/store/locations.ts";
import { folderOfSession } from "../../../session/store/state-folder.ts";
import { ENTRIES } from "../../../system/entries.ts";
import { swallow } from "../../../system/errors.ts";
import { libc } from "../../../system/libc.ts";
import { spawnDaemon } from "../../../system/spawn.ts";
import { readReportRequest } from "./request.ts";

// Gemini CLI takes longer to start a hook than cdsh takes to answer it. So its shell starts a reporter in place of the
// hook after the command. The reporter gets ready while the command runs, outside the command's guard, and learns
// nothing from the command but that it has ended.

/** Descriptors above those that a script is likely to use. */
const [TO_REPORTER, FROM_REPORTER] = [60, 61];
const READ_TIMEOUT_SECONDS = 60;

const WAIT_FOR_REPORT =
  `trap '' PIPE; echo 2>/dev/null >&${TO_REPORTER}; ` +
  `while IFS= read -r -t ${READ_TIMEOUT_SECONDS} __line; do printf '%s\\n' "$__line"; done <&${FROM_REPORTER} >&2`;

/** The bash code that connects a command to its reporter. */
export interface Reporting {
  /** Close the reporter's pipes for the command, and for any process that it leaves running. */
  redirections: string;
  /** To run after the command. */
  ending: string;
}

/** Null when no reporter is needed. Also null if none can be started: the call then stays open until the turn ends. */
export function startReporter(session: string, call: Pick<ToolCall, "tool" | "key">): Reporting | null {
  // The user has approved the call, which a hook after it would note.
  folderOfSession(session).remove(FILES.asking);
  const token = callToken(session, call);
  const report = readReportRequest(token);
  if (!report || !spawnReporter(token)) return null;
  return { redirections: `${TO_REPORTER}>&- ${FROM_REPORTER}<&-`, ending: report.isQuiet ? "" : WAIT_FOR_REPORT };
}

function spawnReporter(token: string): boolean {
  const [ended, reply] = [new Int32Array(2), new Int32Array(2)];
  if (libc.pipe(ended) !== 0 || libc.pipe(reply) !== 0) return false;
  try {
    // Started as a daemon, so that it outlives a command that the host kills, and is not taken for the agent's process.
    const argv = [process.execPath, ENTRIES.hostHelper, "gemini", token, String(process.pid)];
    spawnDaemon(argv, { env: process.env, stdin: ended[0], stdout: reply[1] });
    return libc.dup2(ended[1] as number, TO_REPORTER) >= 0 && libc.dup2(reply[0] as number, FROM_REPORTER) >= 0;
  } catch (error) {
    swallow(error);
    return false;
  } finally {
    for (const end of [...ended, ...reply]) closeSync(end);
  }
}
