import { resolve } from "node:path";
import { changesDirectory, isLone, leadsWithAnd, literalTarget } from "../../system/bash/directory-commands.ts";
import { parseCommands } from "../../system/bash/parser.ts";
import { isDirectory } from "../../system/files.ts";
import { suggestedWord } from "../../system/text.ts";
import type { ToolCall } from "./before-tool.ts";
import { isJudgedAlike } from "./judgement.ts";

/**
 * A command for a session that is not in the host's directory. The host judges relative paths against its own, so
 * where that could make it more lenient, it is shown a `cd`. Always showing one would cost prompts: after a `cd`, the
 * host asks before git commands and writes that its rules allow.
 */
export function steered(call: ToolCall, command: string, isOurShell: boolean): { text: string; showsCd: boolean } {
  const { event, session, directory } = call;
  const asItIs = { text: command, showsCd: false };
  const script = Buffer.from(command).toString("latin1");
  const [first] = parseCommands(script) ?? [];
  const cd = first && !first.inSubshell && changesDirectory(first) ? first : null;
  const isAlone = cd !== null && isLone(script, cd);
  const target = cd && (isAlone || leadsWithAnd(script, cd)) ? literalTarget(cd) : null;
  if (target?.startsWith("/") && isDirectory(target)) return asItIs;
  // Shell mode refuses the command itself, unless it is a way out.
  if (directory === null && isOurShell) return asItIs;

  const base = call.base();
  const [, operand, extra] = cd?.words ?? [];
  // An opening `cd` is spelled out instead, since the host asks about any command with two.
  if (cd && operand && !extra && script.startsWith("cd", cd.start) && target && isDirectory(resolve(base, target))) {
    const decoded = (part: string): string => Buffer.from(part, "latin1").toString();
    const start = script.indexOf(operand.raw, cd.start + "cd".length);
    const [before, after] = [script.slice(0, start), script.slice(start + operand.raw.length)].map(decoded);
    return { text: `${before}${suggestedWord(resolve(base, target))}${after}`, showsCd: false };
  }
  const places = { project: session.record.workspace, host: event.directory, session: base };
  if (isOurShell && (isAlone || isJudgedAlike(command, places))) return asItIs;
  return { text: `cd ${suggestedWord(base)} &&\n${command}`, showsCd: true };
}
