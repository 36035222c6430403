import type { CallChanges, CommandCall } from "../../adapter/contract.ts";
import { filesMatching } from "../../adapter/settings.ts";
import { unenforceableGuard } from "../../adapter/tools/commands.ts";
import { wayOut } from "../../call/place.ts";
import { CHANGE_DIRECTORY, endsInCd } from "../../script/directory-commands.ts";
import { isPlainWords, tokensOf } from "../../script/tokens.ts";
import { sessionPosition } from "../../session/directory.ts";
import { isFirstBash } from "../../session/shell-links.ts";
import { hashedName } from "../../session/store/locations.ts";
import { CdshError, swallow } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { resolveLinks } from "../../system/resolve-links.ts";
import { hasHookAfterCommands } from "./command-end.ts";
import { launchName, leaveHandoff } from "./handoff.ts";
import { hasOtherCommandHook, settingsFolders } from "./home.ts";
import { requestReport } from "./reporter/hook.ts";

// The hook before Gemini CLI's shell tool. The tool's workdir is `dir_path`, which the user's policies can test.
// After a command, either a hook runs or the shell starts a reporter (see reporter/start.ts) that does the hook's work.

const MAX_LISTED_COMMANDS = 100;
const MAX_CHECKED_CHARACTERS = 1000;
const NOT_THE_SHELL = "cdsh is not Gemini CLI's shell.\nStart it with `cdsh run -- gemini`.";

export function shellFault(): string | null {
  return isFirstBash() ? null : NOT_THE_SHELL;
}

/** Never changes the command's text. Either `dir_path` is filled in, or cdsh's shell goes to the directory itself. */
export function placeCommand(call: CommandCall): CallChanges {
  // Inside Gemini CLI's sandbox, the shell can find its session only by the name that `cdsh run` gives.
  if (call.isGuarded && launchName() === "") throw new CdshError(unenforceableGuard(NOT_THE_SHELL));
  const hasHookAfter = hasHookAfterCommands();
  const hasReporter = !hasHookAfter && isFirstBash();
  if (!hasHookAfter && !hasReporter && endsInCd(call.start.typed))
    throw new CdshError(`its cd would not be kept, so use the cd tool: ${NOT_THE_SHELL}`);
  const isPlacedByShell = call.workdir === null && (leavesRefusedDirectory(call) || hasSameVerdict(call));
  tellShell(call, { isPlacedByShell, hasHookAfter });
  // With a broken directory there is no `dir_path` to fill in, and the shell would take the root for the call's choice.
  if (!isPlacedByShell && call.workdir === null) call.requireDirectory();
  const changes = isPlacedByShell ? {} : call.changes;
  if (hasReporter) return { changes, pending: requestReport(call) };
  return { changes, pending: hasHookAfter && "dir_path" in changes ? { changes } : undefined };
}

/** Leaves the session's id where the shell will look, and whether the shell itself must enter the directory. */
function tellShell(
  { session, text, isGuarded }: CommandCall,
  { isPlacedByShell, hasHookAfter }: { isPlacedByShell: boolean; hasHookAfter: boolean },
): void {
  const hash = hashedName(text.trim());
  try {
    leaveHandoff((last) => {
      // Gemini CLI may run the hooks of several commands before any of them, so the earlier ones stay listed.
      const earlier = last?.id === session.id ? (last.placedByShell ?? []) : [];
      const placedByShell = earlier.filter((other) => other !== hash);
      if (isPlacedByShell) placedByShell.push(hash);
      return { id: session.id, placedByShell: placedByShell.slice(-MAX_LISTED_COMMANDS), hasHookAfter };
    });
  } catch (error) {
    // A command with its `dir_path` and no guard runs rightly even if the shell does not know its session.
    if (isGuarded || isPlacedByShell) throw error;
    swallow(error);
  }
}

/** Gemini CLI refuses a directory that is gone or outside its workspace, which must not stop a `cd` out of it. */
function leavesRefusedDirectory({ session, config, directory, hostDirectory, start }: CommandCall): boolean {
  if ((directory !== null && isWithin(directory, hostDirectory)) || shellFault()) return false;
  return wayOut(start.typed, sessionPosition(session.record, config).directory) !== null;
}

/**
 * Whether the user's policies decide the same with and without `dir_path`: the command only reads, and only inside the
 * workspace. Such a call is left unchanged, since Gemini CLI adds a sentence to the result of each that a hook changes.
 */
function hasSameVerdict({ text, start, directory, hostDirectory: root, isGuarded }: CommandCall): boolean {
  if (directory === null || directory === root || !isWithin(directory, root) || isGuarded) return false;
  const isSimpleRead = start.effects.length === 0 && text.length <= MAX_CHECKED_CHARACTERS && isPlainWords(text);
  if (!isSimpleRead || shellFault()) return false;
  const leavesRoot = (word: string): boolean =>
    CHANGE_DIRECTORY.includes(word) ||
    !isWithin(resolveLinks(word.startsWith("/") ? word : `${directory}/${word}`), root);
  if (tokensOf(text).some(leavesRoot)) return false;
  const folders = settingsFolders(root);
  const policies = folders.flatMap((folder) => filesMatching(`${folder}/policies`, "*.toml"));
  // The shell knows such a command by its text, which another hook could change.
  return !policies.some((file) => readText(file)?.includes("dir_path")) && !hasOtherCommandHook(folders);
}
