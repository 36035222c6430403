import { resolve } from "node:path";
import { staysLine } from "../../call/follow.ts";
import { moveSession } from "../../call/move.ts";
import { startCall } from "../../call/start.ts";
import { textIn } from "../../call/tool-call.ts";
import { endsInOtherCd, loneCdTarget } from "../../script/plain-cd.ts";
import { canEnter, sessionPosition } from "../../session/directory.ts";
import { describeMove } from "../../session/move.ts";
import { isAlias } from "../../session/session.ts";
import type { JsonObject } from "../../system/json.ts";
import { toBytes } from "../../system/text.ts";
import type { CallContext, CommandChanges } from "../contract.ts";
import { openingOf } from "../conversation/names.ts";
import { hostCallOf } from "./pending-calls.ts";

// A host starts PowerShell itself, so cdsh places the call and follows its `cd` from the hook alone.

/** `workdirField` is the tool's argument for its directory. Without one, the command is made to go there first. */
export async function beforePowerShell(context: CallContext, workdirField?: string): Promise<CommandChanges> {
  const { adapter, event, call, session, config, hostDirectory } = context;
  const text = textIn(call.input, "command");
  const given = workdirField ? textIn(call.input, workdirField) : "";
  const moved = await followLoneCd(context, text, given);
  // The host would resolve a relative workdir against its own directory, where it may not exist.
  if (moved?.changes && workdirField && given) moved.changes[workdirField] = hostDirectory;
  if (moved) return moved;
  // PowerShell has none of the ways out that the shell has.
  const workdir = given.startsWith("/") ? given : resolve(context.base(), given);
  const { directory, remarks } = await startCall({
    opening: openingOf(adapter, event),
    session: context.isDamaged ? undefined : session,
    config,
    text: toBytes(text),
    isOtherShell: true,
    workdir,
    isHook: true,
    hostCall: hostCallOf(session.id, call),
  });
  const isInPlace = given.startsWith("/") || (given === "" && directory === hostDirectory);
  const hostFollows = isInPlace && event.directory !== undefined && workdirField === undefined;
  const stays = endsInOtherCd(text) && !hostFollows;
  const changes = workdirField ? { [workdirField]: directory } : { command: `${setLocation(directory)}; ${text}` };
  return changing(isInPlace ? null : changes, [
    ...remarks,
    ...(stays ? [staysLine(context, "in PowerShell only a lone cd to a plain path is followed")] : []),
  ]);
}

/** Saves the move before the call runs, as the shell does where the target is certain. Null for any other command. */
async function followLoneCd(context: CallContext, text: string, workdir: string): Promise<CommandChanges | null> {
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

function changing(changes: JsonObject | null, remarks: string[]): CommandChanges {
  return changes ? { changes, pending: { changes }, remarks } : { remarks };
}

/** PowerShell also ends a string at a typographic single quote. */
function setLocation(directory: string): string {
  return `Set-Location -LiteralPath '${directory.replace(/['\u2018-\u201b]/g, "$&$&")}' -ErrorAction Stop`;
}
