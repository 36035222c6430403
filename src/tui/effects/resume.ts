import { HOSTS } from "../../hosts/index.ts";
import { isBoundName } from "../../session/identity.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { suggestedWord } from "../../system/text.ts";
import type { SessionSummary } from "../state/state.ts";

/**
 * The shell command that resumes a session's conversation. A session that the user named does not hold that
 * conversation's id, so the host then shows its own list.
 */
export function resumeCommand({ id, host, workspace }: SessionSummary): string {
  const entry = HOSTS.find(({ name }) => name === host);
  if (!entry) throw new CdshError("no host that cdsh knows keeps this session's conversation.");
  if (!isDirectory(workspace))
    throw new CdshError(
      "its workspace is gone. Undo the removal, or give it another with ^O on a directory of its history.",
    );
  const { byId, unknown } = entry.resume;
  const words = byId === undefined || isBoundName(id) ? unknown : byId + suggestedWord(id);
  return `cd ${suggestedWord(workspace)} && ${entry.launch ? "cdsh run -- " : ""}${entry.name} ${words}`;
}
