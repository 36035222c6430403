import type { Recovery, RelocationOutcome, RunRelocation } from "../../relocate/engine.ts";
import type { RelocationPlan } from "../../relocate/plan.ts";
import {
  approve,
  decline,
  hasInterruptedRelocation,
  planRelocation,
  recoverRelocations,
  refuseInsideCommand,
  relocateNow,
  settleQueuedRelocations,
} from "../../relocate/relocation.ts";
import { existingDirectory, fromCaller } from "../../session/directory.ts";
import { findIdentity, requireIdentity } from "../../session/identity.ts";
import { listSessions } from "../../session/lifecycle.ts";
import { findSession } from "../../session/session.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { print, tell } from "../../system/stdio.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { openTerminal } from "../../tui/terminal.ts";
import { type CliCommand, CONSENT_OPTIONS, defineCommand, HOST_OPTION } from "../command.ts";
import { refuseUnderGuard } from "../permissions.ts";
import { NO_TERMINAL } from "../questions.ts";
import { describeOutcome, withProgress } from "../relocation-text.ts";

export const relocate: CliCommand = defineCommand({
  command: "relocate [dir]",
  describe: "Give the session another workspace, with its stored conversation",
  builder: (parser) =>
    parser
      .positional("dir", { type: "string", describe: "The new workspace [default: the waiting request's]" })
      .options(CONSENT_OPTIONS)
      .option("host", { ...HOST_OPTION, describe: "Whose conversation it is, if cdsh has never seen it" })
      .option("cancel", { type: "boolean", describe: "Drop the waiting, queued or failed request" })
      .option("undo", { type: "boolean", describe: "Go back to the previous workspace" })
      .conflicts({ cancel: ["dir", "undo", "dry-run"], undo: "dir" })
      .example("cdsh relocate ../shop-v2", "Relocate the session")
      .example("cdsh relocate", "Answer the agent's request"),
  handler: (options) => runRelocate(options),
});

interface RelocateOptions {
  session: string | undefined;
  dir?: string;
  host?: string;
  yes?: boolean;
  dryRun?: boolean;
  cancel?: boolean;
  undo?: boolean;
}

async function runRelocate(options: RelocateOptions): Promise<void> {
  if (options.dir === "") throw new CdshError("the directory's name is empty.", EXIT.usage);
  if (options.cancel) return cancel(requireIdentity(options.session).id);
  if (!options.dryRun) refuseInsideCommand();
  const recoveries = options.dryRun ? [] : await recoverRelocations();
  for (const { message } of recoveries) tell(message);

  const hasNoTarget = options.dir === undefined && !options.undo;
  if (hasNoTarget && findIdentity(options.session) === null) return answerAnyRequest(options, recoveries);
  const { id } = requireIdentity(options.session);
  if (hasInterruptedRelocation(id)) {
    // Outside a dry run the message is empty, since the failed recovery has been reported above.
    throw new CdshError(
      options.dryRun ? "a relocation of this session was interrupted.\nRun `cdsh relocate` first." : "",
    );
  }
  const wasOnlyRecovery = hasNoTarget && recoveries.length > 0 && !findSession(id)?.record.relocation;
  if (wasOnlyRecovery) return;
  const target = options.undo ? formerWorkspace(id) : options.dir && existingDirectory(fromCaller(options.dir));
  await confirmAndRelocate(await planRelocation({ id, target, host: options.host }), options);
}

async function confirmAndRelocate(plan: RelocationPlan, { dryRun, yes }: RelocateOptions): Promise<void> {
  const { obstacle, requestId } = plan;
  if (dryRun) {
    print(plan.done ? `${printable(plan.id)} is already in ${printable(plan.to)}` : describePlan(plan));
    if (obstacle?.kind === "refused") throw new CdshError(obstacle.reason);
    if (obstacle) tell(`it cannot run now: ${obstacle.reason}`);
    return;
  }
  const run: RunRelocation = (onProgress) => (requestId === null ? relocateNow : approve)(plan, onProgress);
  // A busy host does not stop a request, since approving it queues it.
  const canQueue = requestId !== null && obstacle?.kind !== "refused";
  if (obstacle && !yes && !canQueue) {
    const wayOut = obstacle.kind === "busy" ? ".\nTry again when that is over." : "";
    throw new CdshError(obstacle.reason + wayOut);
  }
  tell(describeOutcome(await (yes || plan.done ? withProgress(run) : askRelocation(plan, run))));
}

/** With no session named, as is usual in the user's terminal: offers the one waiting request, or lists several. */
async function answerAnyRequest(options: RelocateOptions, recoveries: Recovery[]): Promise<void> {
  const settled = options.dryRun ? [] : await settleQueuedRelocations();
  settled.forEach(tell);
  const waiting = listSessions().filter(({ own }) => own.relocation && own.relocation.state !== "queued");
  const [first] = waiting;
  // With --yes the session must be named, or the user could approve a request that they have never seen.
  if (first && waiting.length === 1 && !options.yes)
    return confirmAndRelocate(await planRelocation({ id: first.own.id }), options);
  if (!first && recoveries.length + settled.length > 0) return;
  if (!first)
    throw new CdshError("no relocation is waiting.\nName a session with --session ID, and a directory.", EXIT.usage);
  const lines = waiting.map(
    ({ own }) => `  cdsh relocate --session ${suggestedWord(own.id)}  # to ${printable(own.relocation?.target ?? "")}`,
  );
  throw new CdshError(["name the session whose request you mean:", ...lines].join("\n"), EXIT.usage);
}

function cancel(id: string): void {
  refuseUnderGuard("cancel a relocation");
  const record = findSession(id)?.record;
  const request = record?.relocation;
  if (request) decline({ id: record.id, requestId: request.requestId });
  tell(request ? `the relocation to ${printable(request.target)} is cancelled` : "no relocation is waiting");
}

function formerWorkspace(id: string): string {
  const former = findSession(id)?.record.formerWorkspaces.at(-1);
  if (former === undefined)
    throw new CdshError(`cdsh has not relocated ${printable(id)}, so there is nothing to undo.`);
  return former;
}

function describePlan({ id, host, from, to, changes }: RelocationPlan): string {
  return [
    `Relocate session ${printable(id)}${host ? ` (${printable(host)})` : ""}`,
    `  from ${printable(from)}`,
    `  to   ${printable(to)}`,
    ...changes.map((change) => `- ${change}`),
  ].join("\n");
}

/** Shows the plan, and calls `run` on a yes. Throws with `EXIT.cancelled` otherwise; a no also clears the request. */
async function askRelocation(plan: RelocationPlan, run: RunRelocation): Promise<RelocationOutcome> {
  const terminal = openTerminal();
  if (terminal === null) throw new CdshError(NO_TERMINAL);
  const outcome = await (await import("../../tui/relocation-dialog.tsx")).confirm(terminal, plan, run);
  if (outcome !== null) return outcome;
  const isWaiting = findSession(plan.id)?.record.relocation;
  const fate = isWaiting ? "The request still stands; `cdsh relocate --cancel` drops it." : "The request is declined.";
  throw new CdshError(`nothing was relocated.${plan.requestId === null ? "" : ` ${fate}`}`, EXIT.cancelled);
}
