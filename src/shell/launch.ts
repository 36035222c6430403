import type { HostCommand } from "../adapter/host-command.ts";
import { callerDirectory } from "../session/directory.ts";
import type { Guard } from "../session/guard-record.ts";
import { markHostCall } from "../session/host-calls.ts";
import { findIdentity, insideMarker } from "../session/identity.ts";
import { type Session, useSession } from "../session/session.ts";
import { systemError } from "../system/errors.ts";
import { processDirectory } from "../system/files.ts";
import { cString, libc } from "../system/libc.ts";
import { replaceProcess, type Variables } from "../system/replace-process.ts";

/** Goes to `directory`. Returns the variables that tell a command where it is and whose it is. */
export function enter(session: Session, directory: string): Variables {
  const variables: Variables = { CDSH_WORKDIR: null, ...goTo(directory) };
  // An id from --session must reach the `cdsh` commands inside.
  if (findIdentity()?.id !== session.id) {
    process.env.CDSH_SESSION = session.id;
    variables.CDSH_SESSION = session.id;
  }
  variables.CDSH_INSIDE = insideMarker(session);
  useSession(session);
  if (session.host !== null) markHostCall(session.host, "shell");
  return variables;
}

export function goTo(directory: string): Variables {
  if (directory === processDirectory()) return {};
  if (libc.chdir(cString(directory)) !== 0) throw systemError(directory);
  return { PWD: callerDirectory() };
}

/** Becomes `program`, under the session's guard if it has one. */
export async function launch(
  { session, guard }: { session: Session; guard: Guard | null },
  program: string,
  argv: (Buffer | string)[],
  variables: Variables,
  hostFiles?: HostCommand["ownFiles"],
): Promise<never> {
  if (guard === null) return replaceProcess(program, argv, variables);
  const { replaceGuarded } = await import("../guard/enforce.ts");
  return replaceGuarded(session, guard, program, argv, variables, hostFiles?.());
}
