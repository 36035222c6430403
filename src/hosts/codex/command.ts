import type { CommandCall, CommandChanges } from "../../adapter/contract.ts";
import { openingOf } from "../../adapter/names.ts";
import { callToken } from "../../adapter/pending-calls.ts";
import { secretFor } from "../../adapter/relayed-moves.ts";
import { hostRoot } from "../../adapter/state.ts";
import { changesDirectory, literalTarget } from "../../script/directory-commands.ts";
import { parseCommands } from "../../script/parser.ts";
import type { Start } from "../../script/visits.ts";
import { wayOut } from "../../script/way-out.ts";
import { findCheckout } from "../../session/checkout.ts";
import { BrokenDirectory, sessionPosition } from "../../session/directory.ts";
import { stateDirectory } from "../../session/locations.ts";
import { changeDirectory } from "../../session/move.ts";
import { DamagedRecord } from "../../session/record.ts";
import { linksDirectory } from "../../session/shell-links.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { prepareScript, type Rewritten, toBytes } from "./script.ts";
import { CALL_FLAG, entering, ownProgram, plainCommand } from "./words.ts";

/** Codex's shell cannot be replaced, and a hook cannot set a workdir, so words are added to the command. */
export function directCommand(call: CommandCall): CommandChanges {
  const { text, hostDirectory, isGuarded } = call;
  const start = startOf(call);
  // Quoting can split a name, as in `c\d`.
  const needsReading = /\b(cd|pushd|popd|OLDPWD|apply_?patch)\b/.test(text.replace(/\\\n|['"\\]/g, ""));
  const prefix = start.directory === hostDirectory ? "" : entering([start.directory]);
  const plain: Rewritten = { command: prefix + text };
  const { command, remark, pending } = isGuarded ? underGuard(call) : needsReading ? prepareScript(call, start) : plain;
  const context = [placeRemark(call, start), remark].flatMap((line) => (line ? `cdsh: ${line}` : []));
  if (command === text) return { context };
  const changes = { command };
  return { changes, context, pending: { ...pending, ...((isGuarded || prefix !== "") && { changes }) } };
}

function startOf(call: CommandCall): Start {
  const { session, config, text, workdir } = call;
  if (workdir !== null) return { session, directory: workdir, reason: "workdir" };
  try {
    return { session, directory: call.base(), reason: "session" };
  } catch (error) {
    if (!(error instanceof BrokenDirectory || error instanceof DamagedRecord)) throw error;
    const isDamaged = error instanceof DamagedRecord;
    const way = wayOut(toBytes(text), isDamaged ? null : sessionPosition(session.record, config).directory);
    if (way === null) throw error;
    return { session: (isDamaged && startedAfresh(call)) || session, reason: "recovery", ...way };
  }
}

/** A damaged record has no key to sign a report with, so a lone `cd /path` is saved before it runs. */
function startedAfresh({ adapter, event, text, session }: CommandCall): Start["session"] | null {
  const [first, second] = parseCommands(toBytes(text)) ?? [];
  const target = first && !second && changesDirectory(first) ? literalTarget(first) : null;
  if (target === null) return null;
  return { ...session, record: changeDirectory(openingOf(adapter, event), { target, byAgent: true }).record };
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
 * The shell is replaced by cdsh, which takes the command from the hook's note and runs it under the guard. The copy
 * after that is never reached: it is there for Codex's rules, and for the user who approves it.
 */
function underGuard({ session, call, text, workdir }: CommandCall): Rewritten {
  const secret = secretFor(session.record, call.id) ?? "";
  const state = ownProgram() === `${linksDirectory()}/cdsh` ? [] : [stateDirectory()];
  return {
    command: `${plainCommand("exec", ownProgram(), CALL_FLAG, callToken(session.id, call), ...state)}\n${text}`,
    pending: { command: { session: session.id, workdir: workdir ?? ".", text, secret } },
  };
}
