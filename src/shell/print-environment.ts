import { environmentVariables } from "../environment/apply.ts";
import { planEnvironment } from "../environment/plan.ts";
import { loadConfig } from "../session/config.ts";
import { insideMarker } from "../session/identity.ts";
import { exitWith, print } from "../system/stdio.ts";

/**
 * Prints what a directory changes in this process's environment, for a shell that a host starts without cdsh. Each
 * line is `NAME=VALUE`, or `NAME` for a variable to remove, both percent-encoded. The shell runs this as part of the
 * command, so the project's files are evaluated inside the host's sandbox. Such a shell is refused under a guard.
 */
export async function printEnvironment([state, id = "", workspace = "", directory = ""]: string[]): Promise<void> {
  try {
    process.env.CDSH_HOME = state;
    const plan = await planEnvironment(directory, workspace, loadConfig().environment);
    const variables = { CDSH_INSIDE: insideMarker({ id, host: null }, null) };
    const changes = plan ? await environmentVariables(plan, { id, guard: null, prefix: [], variables }) : {};
    for (const [name, value] of Object.entries(changes))
      print(encodeURIComponent(name) + (value === null ? "" : `=${encodeURIComponent(value.toWellFormed())}`));
  } catch (error) {
    exitWith(error);
  }
}
