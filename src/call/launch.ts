import { findCheckout } from "../checkout/checkout.ts";
import type { EnvironmentPlan } from "../environment/plan.ts";
import { portBlockOf } from "../session/activity/ports.ts";
import { isSubagent } from "../session/activity/presence.ts";
import { callerDirectory } from "../session/directory.ts";
import { findIdentity, insideMarker } from "../session/identity.ts";
import { markHostCall } from "../session/store/state-folder.ts";
import { CdshError, systemError } from "../system/errors.ts";
import { findProgram } from "../system/files.ts";
import { cString, libc } from "../system/libc.ts";
import { processDirectory } from "../system/native-files.ts";
import { replaceProcess, type Variables } from "../system/replace-process.ts";
import { printable } from "../system/text.ts";
import type { Call } from "./call.ts";
import { openingDirectory } from "./environment.ts";

// The last steps of a call, in the process that becomes its command.

/** Changes to the call's directory. Returns the variables that give the command its directory, session and port. */
export function enter({ session, directory, command }: Call): Variables {
  const variables: Variables = { CDSH_WORKDIR: null, ...goTo(directory) };
  // An id from --session must reach the `cdsh` commands inside.
  if (findIdentity()?.id !== session.id) {
    process.env.CDSH_SESSION = session.id;
    variables.CDSH_SESSION = session.id;
  }
  variables.CDSH_INSIDE = insideMarker(session, isSubagent(session.record) ? session.record.parent : null);
  const checkout = findCheckout(openingDirectory(command, directory));
  variables.CDSH_PORT = checkout && String(portBlockOf(checkout.root));
  if (session.host !== null) markHostCall(session.host, "shell");
  return variables;
}

export function goTo(directory: string): Variables {
  if (directory === processDirectory()) return {};
  if (libc.chdir(cString(directory)) !== 0) throw systemError(directory);
  return { PWD: callerDirectory() };
}

type HostFiles = { read: string[]; write: string[] };

export interface LaunchRequest extends Pick<Call, "session" | "guard">, Partial<Pick<Call, "effects">> {
  /** The environment to load or unload. Null when there is none. */
  plan?: EnvironmentPlan | null;
  /** The script sets the environment again, after a start-up file. */
  restores?: boolean;
  /** What a host's wrapper must reach under a guard. */
  hostFiles?(): HostFiles | Promise<HostFiles>;
}

/**
 * Replaces this process with `program`, under the session's guard and with its directory's environment. A bare name is
 * looked up on that environment's PATH.
 */
export async function launch(
  { session, guard, effects, plan, restores = false, hostFiles }: LaunchRequest,
  program: string,
  argv: (Buffer | string)[],
  given: Variables,
): Promise<never> {
  let prefix: string[] = [];
  let variables = { ...given };
  if (guard) {
    const { confine } = await import("../guard/enforce.ts");
    const confined = confine(session, guard, locateProgram(program, given) ?? program, await hostFiles?.(), effects);
    prefix = confined.prefix;
    variables = { ...confined.variables, ...given };
  }
  if (plan) {
    const { environmentVariables } = await import("../environment/apply.ts");
    variables = {
      ...(await environmentVariables(plan, { id: session.id, guard, prefix, variables }, { restores })),
      ...variables,
    };
  }
  const path = locateProgram(program, variables);
  if (path === null) throw new CdshError(`command not found: ${printable(program)}`, 127);
  return prefix[0] === undefined
    ? replaceProcess(path, argv, variables)
    : replaceProcess(prefix[0], [...prefix, path, ...argv.slice(1)], variables);
}

function locateProgram(program: string, { PATH }: Variables): string | null {
  return program.includes("/") ? program : findProgram(program, PATH ?? process.env.PATH);
}
