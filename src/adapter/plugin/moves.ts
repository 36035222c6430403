import { carryOutQueued, refuseInsideCommand, revertLiveRelocation } from "../../relocate/relocation.ts";
import { queueForUser } from "../../relocate/requests.ts";
import { loadConfig } from "../../session/config.ts";
import { changeDirectory } from "../../session/move.ts";
import { isAlias, type Session } from "../../session/session.ts";
import { describeStatus, statusOf } from "../../session/status.ts";
import { CdshError } from "../../system/errors.ts";
import { printable } from "../../system/text.ts";
import type { PluginReply } from "./protocol.ts";

/** The user's `/cd [DIR]`. Typing it is their agreement, so nothing more is asked. */
export function switchForUser(session: Session, typed: string, relocatesLive: boolean): PluginReply {
  const target = typed.trim().replace(/^(["'])(.*)\1$/s, "$2");
  if (target === "") return { text: describeStatus(statusOf(session, loadConfig())) };
  // A host that an agent started from its shell is not the user at the keyboard.
  refuseInsideCommand();
  if (isAlias(session))
    throw new CdshError(
      `this conversation shares the directory of ${printable(session.record.id)}, and cannot move it.`,
    );
  const { directory, record } = changeDirectory(session, { target, byAgent: false });
  queueForUser(session.id, directory);
  if (directory === record.workspace) return { text: `Now in the workspace, ${printable(directory)}` };
  const rest = relocatesLive
    ? ""
    : " The conversation itself moves there when you exit; continue it from that directory.";
  return { text: `Now in ${printable(directory)}.${rest}`, isQueued: true };
}

/** Moves the stored conversation while the plugin holds it still. */
export async function relocateLive(id: string): Promise<PluginReply> {
  const outcome = await carryOutQueued(id, { live: true });
  if (outcome === null) return {};
  const { from, to } = outcome.plan;
  if (outcome.state === "queued") return { text: `The move to ${printable(to)} waits: ${outcome.reason}` };
  return { moved: { from, to, file: outcome.transfers[0]?.to ?? null }, text: `The workspace is now ${printable(to)}` };
}

export async function revertMove(
  id: string,
  { from, to, reason }: { from: string; to: string; reason: string },
): Promise<PluginReply> {
  await revertLiveRelocation({ id, from, to }, reason);
  return { text: `The move to ${printable(to)} was undone: ${reason}` };
}
