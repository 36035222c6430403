import { hostRoot, textIn } from "../../adapter/hook-session.ts";
import type { Config } from "../../session/config.ts";
import { faultOf, sessionPosition, startDirectory } from "../../session/directory.ts";
import { readGuard } from "../../session/guard-record.ts";
import type { Session } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import { realPath } from "../../system/files.ts";
import type { JsonObject } from "../../system/json.ts";
import { isWithin } from "../../system/paths.ts";
import { findProgram } from "../../system/search-path.ts";
import { launchName, leaveHandoff } from "./handoff.ts";

/** Whether Gemini CLI's commands go through cdsh. */
export function isShellOurs(): boolean {
  return realPath(findProgram("bash", process.env.PATH) ?? "") === process.execPath;
}

/** The command's text is never changed. Its directory is filled in, so that Gemini CLI's policy judges it there. */
export async function beforeCommand(session: Session, config: Config, input: JsonObject): Promise<JsonObject> {
  const command = textIn(input, "command").trim();
  const given = input.dir_path ? textIn(input, "dir_path") : undefined;
  const isGuarded = readGuard(session.id) !== null;
  if (isGuarded && !(isShellOurs() && launchName() !== "")) {
    throw new CdshError(
      "the guard cannot be enforced on this command, because cdsh is not Gemini CLI's shell.\n" +
        "Ask the user to start it with `cdsh run -- gemini`.",
    );
  }
  const isWayOut = given === undefined && (await leadsOut(session, config, command));
  try {
    leaveHandoff((last) => {
      // An earlier way out may not have run yet.
      const earlier = last?.id === session.id && last.wayOut !== command ? last.wayOut : null;
      return { id: session.id, wayOut: isWayOut ? command : earlier };
    });
  } catch (error) {
    if (isGuarded || isWayOut) throw error;
  }
  if (isWayOut) return input;
  const directory = startDirectory(session.record, config, given);
  const root = hostRoot(session);
  const isInPlace =
    given === undefined
      ? directory === root
      : given.startsWith("/") || sessionPosition(session.record, config).directory === root;
  return isInPlace ? input : { ...input, dir_path: directory };
}

/** Gemini CLI refuses a directory that is gone or outside its workspace, which must not stop a `cd` out of it. */
async function leadsOut(session: Session, config: Config, command: string): Promise<boolean> {
  const { directory } = sessionPosition(session.record, config);
  if (isWithin(directory, hostRoot(session)) && faultOf(session.record, config) === null) return false;
  if (!/cd|pushd|popd/.test(command) || !isShellOurs()) return false;
  return (await import("../../script/way-out.ts")).wayOut(Buffer.from(command).toString("latin1"), directory) !== null;
}
