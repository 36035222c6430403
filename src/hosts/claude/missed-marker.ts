import { wayOut } from "../../call/place.ts";
import { readCommand } from "../../script/command.ts";
import type { Config } from "../../session/config.ts";
import { callerDirectory, sessionPosition, whyBroken } from "../../session/directory.ts";
import { findSession } from "../../session/session.ts";
import { readGuard } from "../../session/store/guard-record.ts";
import type { Session } from "../../session/types.ts";
import { CdshError } from "../../system/errors.ts";
import { type ByteString, printable, suggestedWord, toText } from "../../system/text.ts";
import { hasSameVerdict } from "./path-rules.ts";

// A command reaches the shell without the marker (see marker.ts) when it needs none, and also when the hook has failed.

const CAUSE = "another hook rewrote this command, or cdsh's MCP server is not running (see /mcp)";

/**
 * Throws if an unmarked command could run under the wrong guard, directory or permission check. The marker is lost when
 * the host cannot reach cdsh's hook, or lets another hook's rewrite replace ours.
 */
export async function refuseIfMarkerWasNeeded(session: Session, config: Config, script: ByteString): Promise<void> {
  const { record } = session;
  const { directory } = sessionPosition(record, config);
  const subagents = (record.adapter.subagents ?? []).flatMap((id) => findSession(id) ?? []);
  const guardOf = ({ id }: Session): unknown => ({ ...readGuard(id), id: null });
  if (subagents.some((subagent) => !Bun.deepEquals(guardOf(subagent), guardOf(session))))
    throw new CdshError(`cannot tell whose guard applies: ${CAUSE}.\nAsk the user to mend that.`);

  const isCallerUnknown = subagents.some(
    (subagent) => sessionPosition(subagent.record, config).directory !== directory,
  );
  const hostDirectory = callerDirectory();
  if (!isCallerUnknown && (directory === hostDirectory || whyBroken(record, config) !== null)) return;
  // A command such as `cd /path && make` chooses its own directory, so it does not matter where it starts.
  if (wayOut(await readCommand(script), directory)) return;
  if (isCallerUnknown)
    throw new CdshError(
      `cannot tell which agent is calling: ${CAUSE}.\nStart the command with \`cd /ABSOLUTE/PATH &&\`.`,
    );
  const command = toText(script);
  if (hasSameVerdict(command, { project: record.workspace, host: hostDirectory, session: directory })) return;
  throw new CdshError(
    `Claude Code judged this command from ${printable(hostDirectory)}, where it would not run: ${CAUSE}.\n` +
      `Start it with \`cd ${suggestedWord(directory)} &&\`.`,
  );
}
