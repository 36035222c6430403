import { resolve } from "node:path";
import type { Call } from "../../call/call.ts";
import { environmentNeed, openingDirectory } from "../../call/environment.ts";
import { staysLine } from "../../call/follow.ts";
import { moveSession } from "../../call/move.ts";
import { startCallInHook } from "../../call/start.ts";
import { textIn } from "../../call/tool-call.ts";
import { endsInOtherCd, loneCdTarget } from "../../script/plain-cd.ts";
import { canEnter, sessionPosition } from "../../session/directory.ts";
import { describeMove } from "../../session/move/move.ts";
import { isAlias } from "../../session/session.ts";
import { stateDirectory } from "../../session/store/locations.ts";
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
  const givenWorkdir = workdirField ? textIn(call.input, workdirField) : "";
  const moved = await followLoneCd(context, text, givenWorkdir);
  // The host would resolve a relative workdir against its own directory, where it may not exist.
  if (moved?.changes && workdirField && givenWorkdir) moved.changes[workdirField] = hostDirectory;
  if (moved) return moved;
  // Unlike in the shell, no other command may run from a broken directory, unless its workdir is absolute.
  const workdir = givenWorkdir.startsWith("/") ? givenWorkdir : resolve(context.requireDirectory(), givenWorkdir);
  const start = await startCallInHook({
    opening: openingOf(adapter, event),
    session: context.isDamaged ? undefined : session,
    config,
    text: toBytes(text),
    syntax: "powershell",
    workdir,
    hostCall: hostCallOf(session.id, call),
  });
  const { directory } = start;
  const isInPlace = givenWorkdir.startsWith("/") || (givenWorkdir === "" && directory === hostDirectory);
  const hostFollows = isInPlace && event.directory !== undefined && workdirField === undefined;
  const hasUnfollowedCd = endsInOtherCd(text) && !hostFollows;
  const environment = await environmentNeed(start);
  const prelude = [
    ...(isInPlace || workdirField ? [] : [setLocation(directory)]),
    ...(environment.isNeeded ? [loadEnvironment(start)] : []),
  ];
  const changes = {
    ...(workdirField && !isInPlace && { [workdirField]: directory }),
    ...(prelude.length > 0 && { command: [...prelude, text].join("; ") }),
  };
  return callChanges(Object.keys(changes).length > 0 ? changes : null, [
    ...start.remarks,
    ...environment.remarks,
    ...(hasUnfollowedCd ? [staysLine(context, "in PowerShell only a lone cd to a plain path is followed")] : []),
  ]);
}

/** Saves the move before the call runs, as the shell does where the target is certain. Null for any other command. */
async function followLoneCd(context: CallContext, text: string, workdir: string): Promise<CallChanges | null> {
  const { adapter, event, session, config, directory, hostDirectory } = context;
  const typed = loneCdTarget(text, "powershell");
  if (typed === null || isAlias(session)) return null;
  // Even with `follow = "never"`, a `cd` leads out of a broken directory.
  if (config.follow === "never" && directory !== null) return null;
  const { record } = session;
  const target = typed === "-" ? record.previous : resolve(sessionPosition(record, config).directory, workdir, typed);
  if (target === null || !canEnter(target)) return null;
  const result = await moveSession(openingOf(adapter, event), { target, byAgent: true }, config);
  const runsAsTyped = typed !== "-" && directory === hostDirectory;
  const remarks = result.outcome === "stayed" ? [] : [describeMove(result), ...result.remarks];
  return callChanges(runsAsTyped ? null : { command: setLocation(target) }, remarks);
}

function callChanges(changes: JsonObject | null, remarks: string[]): CallChanges {
  return changes ? { changes, pending: { changes }, remarks } : { remarks };
}

function setLocation(directory: string): string {
  return `Set-Location -LiteralPath ${quoted(directory)} -ErrorAction Stop`;
}

/**
 * PowerShell code that loads the directory's environment. Values come through a pipe, so that no transcript or log of
 * script blocks shows them. LASTEXITCODE is reset, since hosts would take cdsh's for the command's status.
 */
function loadEnvironment({ session, command, directory }: Call): string {
  const environmentDirectory = openingDirectory(command, directory);
  const words = [
    process.execPath,
    ENTRIES.printEnvironment,
    stateDirectory(),
    session.id,
    session.record.workspace,
    environmentDirectory,
  ];
  const decode = "$name, $value = $line.Split('=').ForEach({ [Uri]::UnescapeDataString($_) })";
  const load = `foreach ($line in & ${words.map(quoted).join(" ")}) { ${decode}; Set-Item -LiteralPath env:$name $value }`;
  return `& { ${load}; $global:LASTEXITCODE = $null }`;
}

/** Quotes a string for PowerShell, which also ends one at a typographic single quote. */
function quoted(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
}
