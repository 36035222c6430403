import type { CommandCall, CommandChanges } from "../../adapter/contract.ts";
import { wayOut } from "../../call/place.ts";
import { endsInCd } from "../../script/directory-commands.ts";
import { sessionPosition } from "../../session/directory.ts";
import { isFirstBash } from "../../session/shell-links.ts";
import { CdshError } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { launchName, leaveHandoff } from "./handoff.ts";
import { AFTER_COMMANDS_TOO, geminiHome } from "./home.ts";

const NOT_THE_SHELL = "cdsh is not Gemini CLI's shell.\nStart it with `cdsh run -- gemini`.";

export function shellFault(): string | null {
  return isFirstBash() ? null : NOT_THE_SHELL;
}

/** The command's text is never changed. Its directory is filled in, so that Gemini CLI's policy judges it there. */
export function directCommand(call: CommandCall): CommandChanges {
  const { session, isGuarded, workdir, changes } = call;
  const command = call.text.trim();
  // A shell in the sandbox finds its session by that name.
  if (isGuarded && launchName() === "")
    throw new CdshError(`this session has a guard, which cannot be enforced: ${NOT_THE_SHELL}`);
  const isHeard = readText(`${geminiHome()}/settings.json`)?.includes(JSON.stringify(AFTER_COMMANDS_TOO)) === true;
  if (!isHeard && shellFault() && endsInCd(call.start.typed))
    throw new CdshError(`its cd would not be kept, so use the cd tool: ${NOT_THE_SHELL}`);
  const isWayOut = workdir === null && leadsOut(call);
  try {
    leaveHandoff((last) => {
      // An earlier way out may not have run yet.
      const earlier = last?.id === session.id && last.wayOut !== command ? last.wayOut : null;
      return { id: session.id, wayOut: isWayOut ? command : earlier, isUnheard: !isHeard };
    });
  } catch (error) {
    if (isGuarded || isWayOut) throw error;
  }
  if (isWayOut) return {};
  // The shell would take the root, where Gemini CLI starts it, for the call's own workdir.
  if (workdir === null) call.base();
  return { changes, pending: isHeard && "dir_path" in changes ? { changes } : undefined };
}

/** Gemini CLI refuses a directory that is gone or outside its workspace, which must not stop a `cd` out of it. */
function leadsOut({ session, config, directory, hostDirectory, start }: CommandCall): boolean {
  if ((directory !== null && isWithin(directory, hostDirectory)) || shellFault()) return false;
  return wayOut(start.typed, sessionPosition(session.record, config).directory) !== null;
}
