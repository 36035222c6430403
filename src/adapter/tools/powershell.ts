import { resolve } from "node:path";
import type { Call } from "../../call/call.ts";
import { environmentNeed, openingDirectory } from "../../call/environment.ts";
import { staysLine } from "../../call/follow.ts";
import { moveSession } from "../../call/move.ts";
import { startCallInHook } from "../../call/start.ts";
import { textIn } from "../../call/tool-call.ts";
import { endsInOtherCd, loneCdTarget } from "../../script/plain-cd.ts";
import { canEnter, sessionPosition } from "../../session/directory.ts";
import { stateDirectory } from "../../session/locations.ts";
import { describeMove } from "../../session/move.ts";
import { isAlias } from "../../session/session.ts";
import { ENTRIES } from "../../system/entries.ts";
import type { JsonObject } from "../../system/json.ts";
import { toBytes } from "../../system/text.ts";
import type { CallChanges, CallContext } from "../contract.ts";
import { openingOf } from "../conversation/names.ts";
import { hostCallOf } from "./pending-calls.ts";

// A host starts PowerShell itself, so cdsh places the call, follows its `cd` and gives it an environment from the hook
// alone.

/** `workdirField` is the tool's argument for its directory. Without one, the command is made to go there first. */
export async function beforePowerShell(context: CallContext, workdirField?: string): Promise<CallChanges> {
  const { adapter, event, call, session, config, hostDirectory } = context;
  const text = textIn(call.input, "command");
  const given = workdirField ? textIn(call.input, workdirField) : "";
  const moved = await followLoneCd(context, text, given);
  // The host would resolve a relative workdir against its own directory, where it may not exist.
  if (moved?.changes && workdirField && given) moved.changes[workdirField] = hostDirectory;
  if (moved) return moved;
  // PowerShell has none of the ways out that the shell has.
  const workdir = given.startsWith("/") ? given : resolve(context.requireDirectory(), given);
  const start = await startCallInHook({
    opening: openingOf(adapter, event),
    session: context.isDamaged ? undefined : session,
    config,
    text: toBytes(text),
    syntax: "other",
    workdir,
    hostCall: hostCallOf(session.id, call),
  });
  const { directory } = start;
  const isInPlace = given.startsWith("/") || (given === "" && directory === hostDirectory);
  const hostFollows = isInPlace && event.directory !== undefined && workdirField === undefined;
  const stays = endsInOtherCd(text) && !hostFollows;
  const environment = await environmentNeed(start);
  const opening = [
    ...(isInPlace || workdirField ? [] : [setLocation(directory)]),
    ...(environment.isNeeded ? [loadEnvironment(start)] : []),
  ];
  const changes = {
    ...(workdirField && !isInPlace && { [workdirField]: directory }),
    ...(opening.length > 0 && { command: [...opening, text].join("; ") }),
  };
  return changing(Object.keys(changes).length > 0 ? changes : null, [
    ...start.remarks,
    ...environment.remarks,
    ...(stays ? [staysLine(context, "in PowerShell only a lone cd to a plain path is followed")] : []),
  ]);
}

/** Saves the move before the call runs, as the shell does where the target is certain. Null for any other command. */
async function followLoneCd(context: CallContext, text: string, workdir: string): Promise<CallChanges | null> {
  const { adapter, event, session, config, directory, hostDirectory } = context;
  const typed = loneCdTarget(text, "powershell");
  const isOff = (config.follow === "never" && directory !== null) || isAlias(session);
  if (typed === null || isOff) return null;
  const { record } = session;
  const target = typed === "-" ? record.previous : resolve(sessionPosition(record, config).directory, workdir, typed);
  if (target === null || !canEnter(target)) return null;
  const result = await moveSession(openingOf(adapter, event), { target, byAgent: true }, config);
  const runsAsTyped = typed !== "-" && directory === hostDirectory;
  const remarks = result.outcome === "stayed" ? [] : [describeMove(result), ...result.remarks];
  return changing(runsAsTyped ? null : { command: setLocation(target) }, remarks);
}

function changing(changes: JsonObject | null, remarks: string[]): CallChanges {
  return changes ? { changes, pending: { changes }, remarks } : { remarks };
}

function setLocation(directory: string): string {
  return `Set-Location -LiteralPath ${quoted(directory)} -ErrorAction Stop`;
}

/**
 * Values come through a pipe, as data, so that no transcript or log of script blocks shows them. Hosts take
 * LASTEXITCODE for the command's status, so the one from cdsh must not stay.
 */
function loadEnvironment({ session, command, directory }: Call): string {
  const place = openingDirectory(command, directory);
  const words = [
    process.execPath,
    ENTRIES.printEnvironment,
    stateDirectory(),
    session.id,
    session.record.workspace,
    place,
  ];
  const decode = "$name, $value = $line.Split('=').ForEach({ [Uri]::UnescapeDataString($_) })";
  const load = `foreach ($line in & ${words.map(quoted).join(" ")}) { ${decode}; Set-Item -LiteralPath env:$name $value }`;
  return `& { ${load}; $global:LASTEXITCODE = $null }`;
}

/** PowerShell also ends a string at a typographic single quote. */
function quoted(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
}
