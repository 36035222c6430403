import type { Launch } from "../../adapter/contract.ts";
import { hashedName } from "../../session/store/locations.ts";
import { attempt } from "../../system/errors.ts";
import { readText, stat } from "../../system/files.ts";
import type { Variables } from "../../system/replace-process.ts";
import { geminiHome, hasOtherCommandHook, SHELL_TOOL, settingsFolders } from "./home.ts";

// Undo has to know when a command has ended. A hook can tell, but Gemini CLI is slow to start one, so where cdsh is the
// shell, a helper process does: the reporter (see reporter/start.ts).

/** Names the tool that needs no hook after it. Gemini CLI passes a variable with this prefix on to every hook. */
const UNHOOKED_TOOL_VARIABLE = "GEMINI_CLI_CDSH_UNHOOKED";
const HOOKED_TOOLS = `(${SHELL_TOOL}|write_file|replace|invoke_agent|mcp_cdsh_.*)$`;

/** Gemini CLI fills in the variable as it starts. While the variable is unset, the look-ahead excludes no tool. */
export const AFTER_MATCHER = `^(?!\${${UNHOOKED_TOOL_VARIABLE}}$)${HOOKED_TOOLS}`;

/**
 * Returns the variable that turns off the hook after commands, unless that hook is needed. Only a hook sees the output,
 * which holds a guard's refusals and a sandboxed command's moves. And a reporter knows a command by its text, which
 * another hook could change.
 */
export function hookVariable({ words, isNamed, isFenced }: Launch): Variables {
  const asksForSandbox = process.env.GEMINI_SANDBOX || words.some((word) => /^(-\w*s\w*|--sandbox(=.*)?)$/.test(word));
  const needsHook = isNamed || isFenced || asksForSandbox || (attempt(settingsNeedHook) ?? true);
  return { [UNHOOKED_TOOL_VARIABLE]: needsHook ? null : SHELL_TOOL };
}

function settingsNeedHook(): boolean {
  const folders = settingsFolders(".");
  const settings = folders.map((folder) => readText(`${folder}/settings.json`)).join("\n");
  return /"(sandbox|toolSandboxing)"\s*:(?!\s*false)/.test(settings) || hasOtherCommandHook(folders);
}

export function hasHookAfterCommands(): boolean {
  const settings = readText(`${geminiHome()}/settings.json`) ?? "";
  const isTurnedOff = process.env[UNHOOKED_TOOL_VARIABLE] === SHELL_TOOL && settings.includes(UNHOOKED_TOOL_VARIABLE);
  return settings.includes(HOOKED_TOOLS) && !isTurnedOff;
}

/** A hash that the hook and the shell agree on, although Gemini CLI strips a `bash -c` and its quotes in between. */
export function commandKey(command: string): string {
  return hashedName(command.replace(/^(\W*(?:[\w./-]*\/)?(?:ba|z)?sh\s+-c\s)+/i, "").replace(/[\s"'\\]/g, ""));
}

export function isInBackground(shellPid: number): boolean {
  return stat(`${geminiHome()}/tmp/background-processes/background-${shellPid}.log`) !== null;
}
