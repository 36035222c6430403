import { unseenNotice } from "../../adapter/adapter-state.ts";
import type { Config } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import type { Session } from "../../session/session.ts";
import type { HookEvent } from "./event.ts";

const TOOLS = "Bash, Read, Write, Edit, Glob and Grep";
const WHILE_APART =
  "This outranks the primary working directory in Claude Code's own notes. Give Edit and Write absolute paths.";

/** What the model has not been told yet, or null. */
export function noticeAt(event: HookEvent, session: Session, config: Config): string | null {
  const notice = unseenNotice(session, config, TOOLS, event.name === "SessionStart");
  const isApart = sessionPosition(session.record, config).directory !== event.directory;
  return notice !== null && isApart ? `${notice}\n${WHILE_APART}` : notice;
}
