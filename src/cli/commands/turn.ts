import { checkpointTurnEnd, checkpointTurnStart } from "../../call/checkpoint.ts";
import { carryOutQueued } from "../../relocate/relocation.ts";
import { endTurn, startTurn } from "../../session/activity/turn.ts";
import { configOrDefaults } from "../../session/config.ts";
import { isInsideOwnCommand, requireIdentity } from "../../session/identity.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { processStart } from "../../system/processes.ts";
import { tell } from "../../system/stdio.ts";
import { type CliCommand, currentSession, defineCommand, defineGroup } from "../command.ts";
import { refuseUnderGuard } from "../permissions.ts";
import { describeOutcome, withProgress } from "../relocation-text.ts";

const RETRY_MS = 250;

const start = defineCommand({
  command: "start",
  describe: "Mark the session busy, so that it is not relocated",
  builder: (parser) =>
    parser.option("pid", {
      type: "string",
      requiresArg: true,
      describe: "The turn ends with this process [default: after 30 quiet minutes]",
    }),
  handler: async (options) => {
    refuseUnderGuard("start a turn");
    const pid = options.pid === undefined ? null : runningPid(options.pid);
    const session = currentSession(options);
    startTurn(session, pid);
    await checkpointTurnStart(session, configOrDefaults());
  },
});

const end = defineCommand({
  command: "end",
  describe: "Mark it idle, and carry out a queued relocation",
  handler: async (options) => {
    const session = currentSession(options);
    refuseFromOwnCommand(session.id);
    await checkpointTurnEnd(session, configOrDefaults());
    if (endTurn(session)) await runQueuedRelocation(session.id, 0);
  },
});

/** A hidden command, which `relocateAfterExit` starts in the background. */
const settle = defineCommand({
  command: "settle",
  describe: false,
  builder: (parser) => parser.option("wait", { type: "number", default: 0 }),
  handler: (options) => {
    const { id } = requireIdentity(options.session);
    refuseFromOwnCommand(id);
    return runQueuedRelocation(id, options.wait * 1000);
  },
});

/** Carries out the session's queued relocation, and retries for up to `waitMs` while its host is busy. */
async function runQueuedRelocation(id: string, waitMs: number): Promise<void> {
  for (const deadline = performance.now() + waitMs; ; await Bun.sleep(RETRY_MS)) {
    const outcome = await withProgress((onProgress) => carryOutQueued(id, { onProgress }));
    if (outcome?.state === "queued" && performance.now() < deadline) continue;
    if (outcome) tell(describeOutcome(outcome));
    return;
  }
}

function runningPid(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new CdshError("--pid takes a process id.", EXIT.usage);
  if (processStart(Number(text)) === null) throw new CdshError(`there is no process ${text}.`);
  return Number(text);
}

function refuseFromOwnCommand(id: string): void {
  refuseUnderGuard("end a turn");
  if (isInsideOwnCommand(id)) {
    throw new CdshError("a command cannot end the turn that it runs in.\nThe host or the orchestrator does that.");
  }
}

export const turn: CliCommand = defineGroup("turn", "Mark the session busy or idle", [start, end, settle]);
