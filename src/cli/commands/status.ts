import { conversationId, ownVariable } from "../../adapter/conversation/names.ts";
import { describeStatus, statusLine, statusOf } from "../../adapter/notice/status.ts";
import { ownWorkdir, workdirOfProcess } from "../../call/place.ts";
import { textIn } from "../../call/tool-call.ts";
import { loadConfig } from "../../session/config.ts";
import { isInsideCommand } from "../../session/identity.ts";
import { peekSession } from "../../session/session.ts";
import type { Session } from "../../session/types.ts";
import { print, readJsonInput, tell } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { type CliCommand, defineCommand, JSON_OPTION, peekedSession, printJson } from "../command.ts";
import { withTitleIfAllowed } from "../permissions.ts";

export const status: CliCommand = defineCommand({
  command: "status",
  describe: "Show where the session is, and why",
  builder: (parser) =>
    parser
      .option("json", JSON_OPTION)
      .option("line", { type: "boolean", conflicts: "json", describe: "One line, for a prompt or a status line" })
      .option("stdin", { type: "boolean", describe: "Take the session from the JSON that a host gives a status line" }),
  handler: (options) => {
    const session = options.stdin ? sessionOnStdin() : peekedSession(options);
    const current = withTitleIfAllowed(statusOf(session, loadConfig()));
    if (options.line) return print(statusLine(current));
    const workdir = isInsideCommand() ? undefined : ownWorkdir(session.record, workdirOfProcess());
    // A relative workdir starts at the session's directory.
    const startsElsewhere = workdir !== undefined && workdir !== "." && workdir !== current.directory;
    if (!options.json && startsElsewhere) {
      tell(`a command called from here starts in ${printable(workdir)} instead: the call's own workdir comes first`);
    }
    if (options.json) printJson(current);
    else print(describeStatus(current));
  },
});

function sessionOnStdin(): Session {
  const conversation = textIn(readJsonInput("the host's status"), "session_id");
  return peekSession({ id: conversationId({ conversation, name: ownVariable("CDSH_SESSION") }), host: null });
}
