import type { Start } from "../../script/visits.ts";
import { BrokenDirectory } from "../../session/directory.ts";
import { stateDirectory } from "../../session/locations.ts";
import { DamagedRecord } from "../../session/record.ts";
import { isOurLink, linksDirectory } from "../../session/shell-links.ts";
import { findProgram } from "../../system/files.ts";
import { toBytes } from "../../system/text.ts";
import type { CommandCall, CommandChanges } from "../contract.ts";
import { callToken } from "../tools/pending-calls.ts";
import { secretFor } from "../tools/relayed-moves.ts";
import type { Rewritten } from "./script.ts";
import { CALL_FLAG, ownProgram, plainCommand, type Wording } from "./wording.ts";

/** For a host whose shell cannot be replaced, and whose hook cannot set a workdir: words are added to the command. */
export async function rewriteCommand(call: CommandCall, wording: Wording): Promise<CommandChanges & { start: Start }> {
  const { text, hostDirectory, isGuarded } = call;
  const start = await startOf(call);
  // Quoting can split a name, as in `c\d`.
  const needsReading = /\b(cd|pushd|popd|OLDPWD|apply_?patch)\b/.test(text.replace(/\\\n|['"\\]/g, ""));
  const isAway = start.directory !== hostDirectory;
  const plain: Rewritten = { command: isAway ? wording.entering([start.directory], text) : text };
  // A subagent's shell may not have its session's id, and a `cdsh cd` there would move some other session.
  const needsOwnId = call.event.subagent !== undefined && /\bcdsh['"]?\s/.test(text);
  const needsCdsh = isGuarded || needsOwnId || (await hasEnvironment(call, start));
  const { command, remark, pending } = needsCdsh
    ? throughCdsh(call, wording)
    : needsReading
      ? (await import("./script.ts")).prepareScript(call, start, wording)
      : plain;
  const context = remark ? [`cdsh: ${remark}`] : [];
  if (command === text) return { start, context };
  const changes = { command };
  return { start, changes, context, pending: { ...pending, ...((needsCdsh || isAway) && { changes }) } };
}

/** A hook only looks for the files. The host applies a patch itself, if the command keeps its shape. */
async function hasEnvironment({ config, text, session }: CommandCall, { directory }: Start): Promise<boolean> {
  if (!config.environment || /\bapply_?patch\s+<</.test(text)) return false;
  const { planForCommand } = await import("../../environment/command.ts");
  return (await planForCommand(toBytes(text), directory, session.record.workspace)) !== null;
}

async function startOf(call: CommandCall): Promise<Start> {
  const { session, workdir } = call;
  if (workdir !== null) return { session, directory: workdir, reason: "workdir" };
  try {
    return { session, directory: call.base(), reason: "session" };
  } catch (error) {
    if (!(error instanceof BrokenDirectory || error instanceof DamagedRecord)) throw error;
    const start = (await import("./recovery.ts")).recoveryStart(call, error instanceof DamagedRecord);
    if (start === null) throw error;
    return start;
  }
}

/**
 * The shell is replaced by cdsh, which takes the command from the hook's note and runs it under the guard, and with its
 * directory's environment. The copy after that is never reached: it is there for the host's rules, and for the user who
 * approves it.
 */
function throughCdsh({ session, call, text, workdir }: CommandCall, { avoidsPaths }: Wording): Rewritten {
  const secret = secretFor(session.record, call.id) ?? "";
  const state = ownProgram() === `${linksDirectory()}/cdsh` ? [] : [stateDirectory()];
  const token = callToken(session.id, call);
  const isOnPath = avoidsPaths && isOurLink(findProgram("cdsh", process.env.PATH) ?? "");
  const words = isOnPath ? ["cdsh", CALL_FLAG, token] : [ownProgram(), CALL_FLAG, token, ...state];
  return {
    command: `${plainCommand("exec", ...words)}\n${text}`,
    pending: { command: { session: session.id, workdir: workdir ?? ".", text, secret } },
  };
}
