import { resolve } from "node:path";
import type { CommandCall } from "../../adapter/contract.ts";
import type { Command } from "../../script/command.ts";
import { changesDirectory, goesBack, isLone, leadsWithAnd, literalTarget } from "../../script/directory-commands.ts";
import type { SimpleCommand } from "../../script/parser.ts";
import type { SessionRecord } from "../../session/record.ts";
import { isDirectory } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { suggestedWord, toText } from "../../system/text.ts";
import { hasSameVerdict } from "./path-rules.ts";

/**
 * A command for a session that is not in the host's directory. The host judges relative paths against its own, so
 * where that could make it more lenient, it is shown a `cd`. Always showing one would cost prompts: after a `cd`, the
 * host asks before git commands and writes that its rules allow.
 */
export function shownToHost(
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
  // The command is a way out of a broken directory.
  if (directory === null && isOurShell) return unchanged;

  const sessionDirectory = call.requireDirectory();
  // An opening `cd` is spelled out instead, since the host asks about any command with two.
  const withAbsoluteCd =
    cd &&
    target &&
    isDirectory(resolve(sessionDirectory, target)) &&
    withTarget(script, cd, resolve(sessionDirectory, target));
  if (withAbsoluteCd) return { text: withAbsoluteCd, showsCd: false };
  const places = { project: session.record.workspace, host: hostDirectory, session: sessionDirectory };
  if (isOurShell && (isAlone || hasSameVerdict(command, places))) return unchanged;
  return { text: `cd ${suggestedWord(sessionDirectory)} &&\n${command}`, showsCd: true };
}

/** The host lets `cd - && cat file` through, as it knows of no previous directory outside the project. */
export function withPreviousShown({ text, script }: Command, { workspace, previous }: SessionRecord): string | null {
  if (previous === null || isWithin(previous, workspace)) return null;
  // After the first `cd`, `-` is a place that the command itself names.
  const cd = script?.commands.find(changesDirectory);
  return cd && goesBack(cd) && !isLone(text, cd) ? withTarget(text, cd, previous) : null;
}

/** The command with another operand for one plain `cd` in its script; null for any other form. */
function withTarget(
  script: string,
  { words: [, operand, extra], start }: SimpleCommand,
  target: string,
): string | null {
  if (!operand || extra || !script.startsWith("cd", start)) return null;
  return (
    toText(script.slice(0, operand.start)) +
    suggestedWord(target) +
    toText(script.slice(operand.start + operand.raw.length))
  );
}
