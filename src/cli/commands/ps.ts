import { findCheckout } from "../../checkout/checkout.ts";
import { sessionName } from "../../collision/others.ts";
import { type AgentProcess, agentProcesses, endProcesses } from "../../session/activity/agent-processes.ts";
import { isLiveId, isRelated, recordOf } from "../../session/activity/presence.ts";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory, sessionPosition } from "../../session/directory.ts";
import { findIdentity } from "../../session/identity.ts";
import { findSession } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import { homeDirectory, withTilde } from "../../system/paths.ts";
import { print, tell } from "../../system/stdio.ts";
import { counted, printable } from "../../system/text.ts";
import { type CliCommand, CONSENT_OPTIONS, defineCommand, JSON_OPTION, printJson } from "../command.ts";
import { enclosingSessionId, refuseUnderGuard } from "../permissions.ts";
import { confirmOrCancel } from "../questions.ts";
import { tableText } from "../table.ts";

const MAX_COMMAND_LENGTH = 100;

export const ps: CliCommand = defineCommand({
  command: "ps",
  describe: "List the processes that agents started in this repository, or end them",
  builder: (parser) =>
    parser
      .option("json", JSON_OPTION)
      .option("all", { type: "boolean", describe: "In every repository, and outside any" })
      .option("stop", { type: "boolean", describe: "End the session's, or with no session those of ended sessions" })
      .option("ended", { type: "boolean", describe: "Only those of sessions that have ended" })
      .options(CONSENT_OPTIONS)
      .example("cdsh ps --stop --ended", "End the servers that were left behind"),
  handler: async (options) => {
    const id = findIdentity(options.session)?.id;
    const sessionToStop = options.stop && !options.ended ? id : undefined;
    const isChosen = ({ session }: AgentProcess): boolean => {
      if (sessionToStop !== undefined) return isSameSession(sessionToStop, session);
      if (options.stop || options.ended) return !isLiveId(session);
      return true;
    };
    const chosen = agentProcesses().filter(isChosen);
    const shown = options.all ? chosen : inRepository(chosen, id);
    if (options.stop) refuseForeignProcesses(shown);
    if (options.json) printJson(shown.map(({ start: _, ...fields }) => fields));
    else if (shown.length > 0) print(table(shown));
    else tell(`no processes ${options.stop ? "to end" : "that agents started"}`);
    if (!options.stop || shown.length === 0 || options.dryRun) return;
    if (!options.yes) await confirmOrCancel(`End ${counted(shown.length, "process")}?`);
    await stop(shown);
  },
});

/** Whether two ids name one session, as an alias and its owner do. */
function isSameSession(id: string, session: string): boolean {
  return (recordOf(session)?.id ?? session) === (recordOf(id)?.id ?? id);
}

/**
 * Keeps the processes in the caller's repository, or else the session's. With neither, it keeps all. A process that is
 * in no checkout is judged by its session's workspace.
 */
function inRepository(processes: AgentProcess[], id: string | undefined): AgentProcess[] {
  const record = id === undefined ? undefined : findSession(id)?.record;
  const repositoryAt = (directory?: string): string | undefined =>
    directory && findCheckout(directory)?.commonDirectory;
  const repository =
    repositoryAt(callerDirectory()) ?? repositoryAt(record && sessionPosition(record, loadConfig()).directory);
  if (repository === undefined) return processes;
  return processes.filter(
    ({ checkout, session }) => repositoryAt(checkout ?? recordOf(session)?.workspace) === repository,
  );
}

function refuseForeignProcesses(processes: AgentProcess[]): void {
  const caller = enclosingSessionId();
  const record = caller === null ? null : recordOf(caller);
  const foreign = record ? processes.filter(({ session }) => !isRelated(record, session)) : [];
  if (foreign.length > 0) refuseUnderGuard("end another session's processes");
  const live = foreign.find(({ session }) => isLiveId(session));
  if (live)
    throw new CdshError(
      `the session ${sessionName(live.session)} is still at work.\nAsk the user to end its processes.`,
    );
}

async function stop(processes: AgentProcess[]): Promise<void> {
  const ended = await endProcesses(processes);
  const survivors = processes.filter((each) => !ended.includes(each)).map(({ pid }) => pid);
  tell(`ended ${counted(ended.length, "process")}`);
  if (survivors.length > 0) throw new CdshError(`could not end ${survivors.join(", ")}.\nTry it outside any sandbox.`);
}

function table(processes: AgentProcess[]): string {
  return tableText([
    ["PID", "PORTS", "SESSION", "CHECKOUT", "COMMAND"],
    ...processes.map(({ pid, ports, session, checkout, command }) => [
      String(pid),
      ports.join(",") || "-",
      `${sessionName(session)}${isLiveId(session) ? "" : ", ended"}`,
      printable(withTilde(checkout ?? "-", homeDirectory())),
      printable(command.length > MAX_COMMAND_LENGTH ? `${command.slice(0, MAX_COMMAND_LENGTH)}…` : command),
    ]),
  ]);
}
