import { resolve } from "node:path";
import type { CommandCall } from "../../adapter/contract.ts";
import type { Command } from "../../script/command.ts";
import { changesDirectory, goesBack, isLone, leadsWithAnd, literalTarget } from "../../script/directory-commands.ts";
import type { SimpleCommand } from "../../script/parser.ts";
import type { SessionRecord } from "../../session/store/record.ts";
import { isDirectory } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { suggestedWord, toText } from "../../system/text.ts";
import { hasSameVerdict } from "./path-rules.ts";

/**
 * Returns the command to give the host while the session is in another directory. The host checks relative paths
 * against its own, so where that could make it more lenient, a `cd` is put in front. Always adding one would cost
 * prompts: after a `cd`, the host asks even before git commands and writes that its rules allow.
 */
export function commandForPermissionCheck(
  call: CommandCall,
  { text: script, script: parsed }: Command,
): { text: string; showsCd: boolean } {
  const { session, directory, hostDirectory } = call;
  const isOurShell = !call.adapter.shellFault?.();
  const command = toText(script);
  const unchanged = { text: command, showsCd: false };
  const [first] = parsed?.commands ?? [];
  const cd = first && !first.inSubshell && changesDirectory(first) ? first : null;
  const isAlone = cd !== null && isLone(script, cd);
  const target = cd && (isAlone || leadsWithAnd(script, cd)) ? literalTarget(cd) : null;
  if (target?.startsWith("/") && isDirectory(target)) return unchanged;
  // The session's directory is broken (null), and this command may be the one that leaves it.
  if (directory === null && isOurShell) return unchanged;

  const sessionDirectory = call.requireDirectory();
  // An opening `cd` gets an absolute target instead, since the host asks about any command with two `cd`s.
  if (cd && target && isDirectory(resolve(sessionDirectory, target))) {
    const text = withTarget(script, cd, resolve(sessionDirectory, target));
    if (text) return { text, showsCd: false };
  }
  const places = { project: session.record.workspace, host: hostDirectory, session: sessionDirectory };
  if (isOurShell && (isAlone || hasSameVerdict(command, places))) return unchanged;
  return { text: `cd ${suggestedWord(sessionDirectory)} &&\n${command}`, showsCd: true };
}

/**
 * Spells out `cd -` when it leads outside the project; otherwise null. The host knows of no such previous directory,
 * and would let `cd - && cat file` through.
 */
export function withCdDashExpanded({ text, script }: Command, { workspace, previous }: SessionRecord): string | null {
  if (previous === null || isWithin(previous, workspace)) return null;
  // After the first `cd`, `-` is a place that the command itself names.
  const cd = script?.commands.find(changesDirectory);
  return cd && goesBack(cd) && !isLone(text, cd) ? withTarget(text, cd, previous) : null;
}

/** The script with `target` as the operand of this `cd`. Null unless that has the plain form `cd OPERAND`. */
function withTarget(script: string, cd: SimpleCommand, target: string): string | null {
  const [, operand, extra] = cd.words;
  if (!operand || extra || !script.startsWith("cd", cd.start)) return null;
  const operandEnd = operand.start + operand.raw.length;
  return toText(script.slice(0, operand.start)) + suggestedWord(target) + toText(script.slice(operandEnd));
}
