import { followHost, lastHostDirectory } from "../../adapter/conversation/host-directory.ts";
import type { HostEvent } from "../../adapter/event.ts";
import { type Config, loadConfig } from "../../session/config.ts";
import { sessionPosition, whyBroken } from "../../session/directory.ts";
import { findSession } from "../../session/session.ts";
import type { Session } from "../../session/types.ts";
import { CdshError } from "../../system/errors.ts";
import { isAbsolutePath, type JsonObject } from "../../system/json.ts";
import { PERSISTENT_PREFIX } from "./protocol.ts";

// From 0.2.1 dsh has a working directory of its own. When dsh changes it, the session follows. When the session moves,
// the plugin sets dsh's directory to match.

export function withOwnDirectory(event: HostEvent, { directory }: JsonObject): HostEvent {
  const call = event.kind === "before-tool" ? event.call : null;
  if (!isAbsolutePath(directory)) {
    if (call?.tool !== "working_directory" || call.input.cd === undefined) return event;
    throw new CdshError(
      "cdsh's plugin cannot see dsh's own directory.\nUse the cd tool, and ask the user to run `cdsh setup`.",
    );
  }
  // A shell that stays open does not follow that directory.
  if (call?.tool.startsWith(PERSISTENT_PREFIX)) return event;
  // dsh may start a subagent in a directory that its parent has chosen for it.
  const isSubagentStart = event.kind === "start" && event.subagent !== undefined;
  return isSubagentStart ? { ...event, kind: "subagent-start", directory } : { ...event, directory };
}

/** Where the plugin must move dsh. Undefined if dsh is there, or has made a move that the session has yet to see. */
export function directoryToSet({ record }: Session, config: Config, { directory }: JsonObject): string | undefined {
  if (directory !== lastHostDirectory(record) || whyBroken(record, config) !== null) return undefined;
  const sessionDirectory = sessionPosition(record, config).directory;
  return sessionDirectory === directory ? undefined : sessionDirectory;
}

export function noteDirectorySet({ session: id, directory }: JsonObject): void {
  const session = findSession(String(id));
  if (session && isAbsolutePath(directory)) followHost(session, directory, "never", loadConfig());
}
