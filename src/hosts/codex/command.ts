import type { CommandCall, CommandChanges } from "../../adapter/contract.ts";
import { hostRoot } from "../../adapter/conversation/state.ts";
import { rewriteCommand } from "../../adapter/rewrite/command.ts";
import { ownProgram, plainCommand, type Wording } from "../../adapter/rewrite/wording.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import { leadsWithAnd, literalTarget, nameOf } from "../../script/directory-commands.ts";
import type { SimpleCommand } from "../../script/parser.ts";
import { sessionPosition } from "../../session/directory.ts";
import { isWithin, resolve } from "../../system/paths.ts";
import { printable, toText } from "../../system/text.ts";
import { entering, REPORT_FLAG } from "./words.ts";

const WORDING: Wording = {
  entering,
  report: (secret) => plainCommand(ownProgram(), REPORT_FLAG, secret),
  keepShape: patchCommand,
};

export async function directCommand(call: CommandCall): Promise<CommandChanges> {
  const { context = [], ...changes } = await rewriteCommand(call, WORDING);
  const remark = placeRemark(call);
  return { ...changes, context: remark ? [`cdsh: ${remark}`, ...context] : context };
}

/** The hook cannot tell a workdir equal to the root from none, or a relative one from an absolute one. */
function placeRemark({ session, config, start: { directory, reason } }: CommandCall): string | null {
  const root = hostRoot(session);
  const home = sessionPosition(session.record, config).directory;
  if (home === root || reason === "recovery") return null;
  const runsIn = `this command runs in ${printable(directory)}`;
  if (reason === "session") return findCheckout(home)?.root === findCheckout(root)?.root ? null : runsIn;
  return isWithin(directory, root) && !isWithin(directory, home)
    ? `${runsIn}, its own workdir. A relative workdir starts from the workspace, not from ${printable(home)}.`
    : null;
}

/** Codex applies `apply_patch <<END` itself, but only alone or after one `cd DIR &&`, so that shape is kept. */
function patchCommand(script: string, commands: SimpleCommand[], start: string): string | null {
  const [first] = commands;
  const patch = commands.at(-1);
  if (!first || !patch || commands.length > 2 || !/^apply_?patch$/.test(nameOf(patch) ?? "")) return null;
  if (patch.inSubshell || (first === patch ? script.slice(0, patch.start).trim() !== "" : !leadsWithAnd(script, first)))
    return null;
  const target = first === patch ? "." : literalTarget(first);
  return target && `${plainCommand("cd", resolve(start, target))} && ${toText(script.slice(patch.start))}`;
}
