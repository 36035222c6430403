import { queueForUser } from "../../relocate/requests.ts";
import { loadConfig } from "../../session/config.ts";
import { isInsideCommand } from "../../session/identity.ts";
import { changeDirectory } from "../../session/move.ts";
import type { Session } from "../../session/session.ts";
import { describeStatus, statusOf } from "../../session/status.ts";
import { printable } from "../../system/text.ts";

/** `/cd [DIR]`. Typing it is the user's agreement, unless this Gemini CLI is another agent's command. */
export function userCd(session: Session, typed: string): string {
  const target = typed.trim().replace(/^(["'])(.*)\1$/s, "$2");
  if (target === "") return describeStatus(statusOf(session, loadConfig()));
  const byAgent = isInsideCommand();
  const { directory, record } = changeDirectory(session, { target, byAgent, relocate: { confirmed: false } });
  const arrived = `Now in ${printable(directory)}.`;
  if (record.relocation === null || byAgent) return arrived;
  queueForUser(record.id, directory);
  return `${arrived} The conversation moves there when you quit; then run \`cdsh run -- gemini --resume\` in it.`;
}
