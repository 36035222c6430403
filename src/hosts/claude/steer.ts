import { resolve } from "node:path";
import { isLone, leadsWithAnd, literalTarget } from "../../system/bash/directory-commands.ts";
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
  const script = Buffer.from(command).toString("latin1");
  const [first] = parseCommands(script) ?? [];
  const opensWithCd = first && !first.inSubshell && (isLone(script, first) || leadsWithAnd(script, first));
  const target = opensWithCd ? literalTarget(first) : null;
  if (target?.startsWith("/")) return { text: command, showsCd: false };
  // Shell mode refuses the command itself, unless it is a way out.
  if (directory === null && isOurShell) return { text: command, showsCd: false };

  const base = call.base();
  const [name, operand, extra] = first?.words ?? [];
  if (target !== null && name?.raw === "cd" && operand && !extra && isDirectory(resolve(base, target))) {
    const text = (part: string): string => Buffer.from(part, "latin1").toString();
    const [before, after] = [text(script.slice(0, first?.start)), text(script.slice(first?.end))];
    return { text: `${before}cd ${suggestedWord(resolve(base, target))}${after}`, showsCd: false };
  }
  const places = { project: session.record.workspace, host: event.directory, session: base };
  if (isOurShell && isJudgedAlike(command, places)) return { text: command, showsCd: false };
  return { text: `cd ${suggestedWord(base)} &&\n${command}`, showsCd: true };
}
