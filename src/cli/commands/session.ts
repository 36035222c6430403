import { isatty } from "node:tty";
import { statusOf } from "../../adapter/notice/status.ts";
import { loadConfig } from "../../session/config.ts";
import { requireIdentity } from "../../session/identity.ts";
import { aliasSession, closeSession, forkSession, listSessions, registerSession } from "../../session/lifecycle.ts";
import { pruneSessions } from "../../session/store/prune.ts";
import { errorMessage } from "../../system/errors.ts";
import { homeDirectory, withTilde } from "../../system/paths.ts";
import { print, tell } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { type CliCommand, currentSession, defineCommand, defineGroup, JSON_OPTION, printJson } from "../command.ts";
import { shownTime } from "../local-time.ts";
import { refuseForeignSession, refuseUnderGuard, withTitleIfAllowed } from "../permissions.ts";
import { tableText } from "../table.ts";

const NEW_ID = { type: "string", demandOption: true, describe: "The new id" } as const;

const open = defineCommand({
  command: "open [dir]",
  describe: "Register the session, with this workspace",
  builder: (parser) => parser.positional("dir", { type: "string", describe: "[default: $CDSH_WORKSPACE, or here]" }),
  handler: (options) => {
    const identity = requireIdentity(options.session);
    refuseForeignSession("open", identity.id);
    registerSession({ ...identity, workspace: options.dir });
  },
});

const list = defineCommand({
  command: "list",
  describe: "List every session, most recently used first",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: (options) => {
    pruneSessions();
    const config = loadConfig();
    const rows = listSessions((error) => tell(errorMessage(error))).map(({ session, usedAt }) => ({
      status: withTitleIfAllowed(statusOf(session, config)),
      usedAt,
    }));
    if (options.json) return printJson(rows.map(({ status }) => status));
    const cells = rows.map(({ status: { session, host, directory, activity, title }, usedAt }) => {
      const shownDirectory = isatty(1) ? withTilde(directory, homeDirectory()) : directory;
      return [session, host ?? "-", shownDirectory, activity, shownTime(usedAt), title ?? "-"].map(printable);
    });
    // A program that reads the list gets tabs, and no headings.
    if (!isatty(1)) for (const row of cells) print(row.join("\t"));
    else if (cells.length === 0) tell("there are no sessions");
    else print(tableText([["SESSION", "HOST", "DIRECTORY", "STATE", "LAST", "TITLE"], ...cells]));
  },
});

const fork = defineCommand({
  command: "fork <id>",
  describe: "Start a session from a snapshot of this one's directory and guard",
  builder: (parser) => parser.positional("id", NEW_ID),
  handler: (options) => {
    refuseUnderGuard("fork a session");
    forkSession(currentSession(options), options.id);
  },
});

const alias = defineCommand({
  command: "alias <id>",
  describe: "Give this session's directory a second id, with a snapshot of its guard",
  builder: (parser) => parser.positional("id", NEW_ID),
  handler: (options) => {
    refuseUnderGuard("make an alias");
    aliasSession(currentSession(options), options.id);
  },
});

const close = defineCommand({
  command: "close",
  describe: "Forget the session, its history and its guard",
  handler: (options) => {
    refuseUnderGuard("close a session");
    const { id } = requireIdentity(options.session);
    refuseForeignSession("close", id);
    closeSession(id);
  },
});

export const session: CliCommand = defineGroup("session", "Open, list, fork, alias and close sessions", [
  open,
  list,
  fork,
  alias,
  close,
]);
