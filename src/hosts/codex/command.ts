import type { CommandCall, CommandChanges } from "../../adapter/contract.ts";
import { callToken } from "../../adapter/pending-calls.ts";
import { secretFor } from "../../adapter/relayed-moves.ts";
import { hostRoot } from "../../adapter/state.ts";
import type { Start } from "../../script/visits.ts";
import { findCheckout } from "../../session/checkout.ts";
import { BrokenDirectory, sessionPosition } from "../../session/directory.ts";
import { stateDirectory } from "../../session/locations.ts";
import { DamagedRecord } from "../../session/record.ts";
import { linksDirectory } from "../../session/shell-links.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import type { Rewritten } from "./script.ts";
import { CALL_FLAG, entering, ownProgram, plainCommand } from "./words.ts";

/** Codex's shell cannot be replaced, and a hook cannot set a workdir, so words are added to the command. */
export async function directCommand(call: CommandCall): Promise<CommandChanges> {
  const { text, hostDirectory, isGuarded } = call;
  const start = await startOf(call);
  // Quoting can split a name, as in `c\d`.
  const needsReading = /\b(cd|pushd|popd|OLDPWD|apply_?patch)\b/.test(text.replace(/\\\n|['"\\]/g, ""));
  const prefix = start.directory === hostDirectory ? "" : entering([start.directory]);
  const plain: Rewritten = { command: prefix + text };
  const needsCdsh = isGuarded || (await hasEnvironment(call, start));
  const { command, remark, pending } = needsCdsh
    ? throughCdsh(call)
    : needsReading
      ? (await import("./script.ts")).prepareScript(call, start)
      : plain;
  const context = [placeRemark(call, start), remark].flatMap((line) => (line ? `cdsh: ${line}` : []));
  if (command === text) return { context };
  const changes = { command };
  return { changes, context, pending: { ...pending, ...((needsCdsh || prefix !== "") && { changes }) } };
}

/** A hook only looks for the files. Codex applies a patch itself, if the command keeps its shape. */
async function hasEnvironment({ config, text, session }: CommandCall, { directory }: Start): Promise<boolean> {
  if (!config.environment || /\bapply_?patch\s+<</.test(text)) return false;
  const { planForCommand } = await import("../../environment/command.ts");
  return (await planForCommand(Buffer.from(text).toString("latin1"), directory, session.record.workspace)) !== null;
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

/** The hook cannot tell a workdir equal to the root from none, or a relative one from an absolute one. */
function placeRemark({ session, config }: CommandCall, { directory, reason }: Start): string | null {
  const root = hostRoot(session);
  const home = sessionPosition(session.record, config).directory;
  if (home === root || reason === "recovery") return null;
  const runsIn = `this command runs in ${printable(directory)}`;
  if (reason === "session") return findCheckout(home)?.root === findCheckout(root)?.root ? null : runsIn;
  return isWithin(directory, root) && !isWithin(directory, home)
    ? `${runsIn}, its own workdir. A relative workdir starts from the workspace, not from ${printable(home)}.`
    : null;
}

/**
 * The shell is replaced by cdsh, which takes the command from the hook's note and runs it under the guard, and with its
 * directory's environment. The copy
 * after that is never reached: it is there for Codex's rules, and for the user who approves it.
 */
function throughCdsh({ session, call, text, workdir }: CommandCall): Rewritten {
  const secret = secretFor(session.record, call.id) ?? "";
  const state = ownProgram() === `${linksDirectory()}/cdsh` ? [] : [stateDirectory()];
  return {
    command: `${plainCommand("exec", ownProgram(), CALL_FLAG, callToken(session.id, call), ...state)}\n${text}`,
    pending: { command: { session: session.id, workdir: workdir ?? ".", text, secret } },
  };
}
