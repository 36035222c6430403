import type { CommandCall } from "../../adapter/contract.ts";
import { changesDirectory, goesBack, isLone, leadsWithAnd, literalTarget } from "../../script/directory-commands.ts";
import { parseCommands, type SimpleCommand } from "../../script/parser.ts";
import type { SessionRecord } from "../../session/record.ts";
import { isDirectory } from "../../system/files.ts";
import { isWithin, resolve } from "../../system/paths.ts";
import { suggestedWord, toBytes, toText } from "../../system/text.ts";
import { isJudgedAlike } from "./path-rules.ts";

/**
 * A command for a session that is not in the host's directory. The host judges relative paths against its own, so
 * where that could make it more lenient, it is shown a `cd`. Always showing one would cost prompts: after a `cd`, the
 * host asks before git commands and writes that its rules allow.
 */
export function shownToHost(call: CommandCall, command: string): { text: string; showsCd: boolean } {
  const { session, directory, hostDirectory } = call;
  const isOurShell = !call.adapter.shellFault?.();
  const asItIs = { text: command, showsCd: false };
  const script = toBytes(command);
  const [first] = parseCommands(script) ?? [];
  const cd = first && !first.inSubshell && changesDirectory(first) ? first : null;
  const isAlone = cd !== null && isLone(script, cd);
  const target = cd && (isAlone || leadsWithAnd(script, cd)) ? literalTarget(cd) : null;
  if (target?.startsWith("/") && isDirectory(target)) return asItIs;
  // Shell mode refuses the command itself, unless it is a way out.
  if (directory === null && isOurShell) return asItIs;

  const base = call.base();
  // An opening `cd` is spelled out instead, since the host asks about any command with two.
  const spelled = cd && target && isDirectory(resolve(base, target)) && withTarget(script, cd, resolve(base, target));
  if (spelled) return { text: spelled, showsCd: false };
  const places = { project: session.record.workspace, host: hostDirectory, session: base };
  if (isOurShell && (isAlone || isJudgedAlike(command, places))) return asItIs;
  return { text: `cd ${suggestedWord(base)} &&\n${command}`, showsCd: true };
}

/** The host lets `cd - && cat file` through, as it knows of no previous directory outside the project. */
export function withPreviousShown(command: string, { workspace, previous }: SessionRecord): string {
  if (previous === null || isWithin(previous, workspace)) return command;
  const script = toBytes(command);
  // After the first `cd`, `-` is a place that the command itself names.
  const cd = parseCommands(script)?.find(changesDirectory);
  return (cd && goesBack(cd) && !isLone(script, cd) && withTarget(script, cd, previous)) || command;
}

/** The command with another operand for one plain `cd` in its script; null for any other form. */
function withTarget(
  script: string,
  { words: [, operand, extra], start }: SimpleCommand,
  target: string,
): string | null {
  if (!operand || extra || !script.startsWith("cd", start)) return null;
  const at = script.indexOf(operand.raw, start + "cd".length);
  return toText(script.slice(0, at)) + suggestedWord(target) + toText(script.slice(at + operand.raw.length));
}
