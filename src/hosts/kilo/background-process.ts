import type { CallChanges, CallContext } from "../../adapter/contract.ts";
import { startCommand } from "../../adapter/tools/commands.ts";
import { environmentNeed } from "../../call/environment.ts";
import { type ShellTool, textIn } from "../../call/tool-call.ts";
import { linksDirectory } from "../../session/shell-links.ts";
import { ENTRIES } from "../../system/entries.ts";
import { shellQuote } from "../../system/text.ts";

/**
 * Kilo's `background_process` starts a shell that is not cdsh. Where a guard or an environment needs cdsh, the command
 * is wrapped so that this shell execs it.
 */
export async function beforeBackgroundProcess(context: CallContext, tool: ShellTool): Promise<CallChanges> {
  const { call, session, isGuarded } = context;
  // The tool also lists and stops processes.
  if (textIn(call.input, "command") === "") return {};
  const { text, start, workdir } = await startCommand(context, tool);
  const directory = workdir ?? context.requireDirectory();
  const { isNeeded, remarks } = isGuarded
    ? { isNeeded: true, remarks: [] }
    : await environmentNeed({ ...start, directory });
  const words = ["--session", session.id, "--workdir", directory, "-c", text].map(percentEncoded);
  const command = ["exec", `${linksDirectory()}/cdsh`, ENTRIES.encodedCommand, ...words].map(shellQuote).join(" ");
  return { changes: { workdir: directory, ...(isNeeded && { command }) }, remarks: [...start.remarks, ...remarks] };
}

/**
 * Kilo's shell may put the command in double quotes, where `$(...)` would run before the guard. Only the characters
 * that are unsafe there are encoded, so that the command stays readable.
 */
function percentEncoded(word: string): string {
  return word.replace(/[%$`\x00-\x1f]/g, (character) => encodeURIComponent(character));
}
