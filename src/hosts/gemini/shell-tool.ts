import type { CommandCall, CommandChanges } from "../../adapter/contract.ts";
import { filesMatching } from "../../adapter/settings.ts";
import { unenforceableGuard } from "../../adapter/tools/commands.ts";
import { wayOut } from "../../call/place.ts";
import { CHANGE_DIRECTORY, endsInCd } from "../../script/directory-commands.ts";
import { isPlainWords, tokensOf } from "../../script/tokens.ts";
import { sessionPosition } from "../../session/directory.ts";
import { hashedName } from "../../session/locations.ts";
import { isFirstBash } from "../../session/shell-links.ts";
import { CdshError, swallow } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import { landingPath } from "../../system/landing.ts";
import { isWithin } from "../../system/paths.ts";
import { hasHookAfterCommands } from "./command-end.ts";
import { launchName, leaveHandoff } from "./handoff.ts";
import { hasOtherCommandHook, settingsFolders } from "./home.ts";
import { requestReport } from "./reporter/hook.ts";

// The hook before Gemini CLI's shell tool.

const UNPLACED_LIMIT = 100;
const NOT_THE_SHELL = "cdsh is not Gemini CLI's shell.\nStart it with `cdsh run -- gemini`.";

export function shellFault(): string | null {
  return isFirstBash() ? null : NOT_THE_SHELL;
}

/** The command's text is never changed. The `dir_path` is filled in where that matters, so that Gemini CLI's policy judges it there. */
export function directCommand(call: CommandCall): CommandChanges {
  const { session, isGuarded, workdir, changes } = call;
  const command = call.text.trim();
  // A shell in the sandbox finds its session by that name.
  if (isGuarded && launchName() === "") throw new CdshError(unenforceableGuard(NOT_THE_SHELL));
  const hasHookAfter = hasHookAfterCommands();
  const hasReporter = !hasHookAfter && isFirstBash();
  if (!hasHookAfter && !hasReporter && endsInCd(call.start.typed))
    throw new CdshError(`its cd would not be kept, so use the cd tool: ${NOT_THE_SHELL}`);
  const isUnplaced = workdir === null && (leadsOut(call) || isJudgedAlike(call));
  try {
    leaveHandoff((last) => {
      // Earlier commands may not have run yet.
      const name = hashedName(command);
      const earlier = (last?.id === session.id && last.unplaced?.filter((other) => other !== name)) || [];
      const unplaced = isUnplaced ? [...earlier, name].slice(-UNPLACED_LIMIT) : earlier;
      return { id: session.id, unplaced, hasHookAfter };
    });
  } catch (error) {
    if (isGuarded || isUnplaced) throw error;
    swallow(error);
  }
  // The shell would take the root, where Gemini CLI starts it, for the call's own workdir.
  if (!isUnplaced && workdir === null) call.base();
  const made = isUnplaced ? {} : changes;
  if (hasReporter) return { changes: made, pending: requestReport(call) };
  return { changes: made, pending: hasHookAfter && "dir_path" in made ? { changes } : undefined };
}

/** Gemini CLI refuses a directory that is gone or outside its workspace, which must not stop a `cd` out of it. */
function leadsOut({ session, config, directory, hostDirectory, start }: CommandCall): boolean {
  if ((directory !== null && isWithin(directory, hostDirectory)) || shellFault()) return false;
  return wayOut(start.typed, sessionPosition(session.record, config).directory) !== null;
}

/**
 * Gemini CLI adds a sentence to the result of each call that a hook has changed. So a command is left to the shell to
 * place when its directory cannot change the verdict: it only looks, and only at what lies in the workspace.
 */
function isJudgedAlike({ text, start, directory, hostDirectory: root, isGuarded }: CommandCall): boolean {
  if (directory === null || directory === root || !isWithin(directory, root) || isGuarded) return false;
  if (start.effects.length > 0 || text.length > 1000 || !isPlainWords(text) || shellFault()) return false;
  const leaves = (word: string): boolean =>
    CHANGE_DIRECTORY.includes(word) ||
    !isWithin(landingPath(word.startsWith("/") ? word : `${directory}/${word}`), root);
  if (tokensOf(text).some(leaves)) return false;
  const folders = settingsFolders(root);
  const policies = folders.flatMap((folder) => filesMatching(`${folder}/policies`, "*.toml"));
  // The shell knows such a command by its text, which another hook could change.
  return !policies.some((file) => readText(file)?.includes("dir_path")) && !hasOtherCommandHook(folders);
}
