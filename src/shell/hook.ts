import { answerHost } from "../adapter/engine.ts";
import { hostNamed } from "../hosts/index.ts";
import { errorMessage } from "../system/errors.ts";
import { libc } from "../system/libc.ts";
import { exitWith, print, readJsonInput } from "../system/stdio.ts";

/** `cdsh hook HOST`. It runs around every tool call, so it is as light as shell mode. */
export async function runHook(name: string, serves: boolean): Promise<never> {
  try {
    const { adapter } = await hostNamed(name).adapter();
    if (serves) await (await import("../adapter/plugin/server.ts")).serve(adapter);
    else {
      const reply = await answerHost(adapter, readJsonInput("the host's event"));
      if (reply !== null) print(JSON.stringify(reply));
    }
  } catch (error) {
    exitWith(error);
  }
  process.exit(0);
}

/** In place of the hook after a command, where the shell starts that. Its output is added to the command's. */
export async function runReporter([name = "", token = "", shell]: string[]): Promise<never> {
  try {
    const { adapter } = await hostNamed(name).adapter();
    await (await import("../adapter/reporter/report.ts")).reportEnd(adapter, token, Number(shell));
  } catch (error) {
    print(`cdsh: ${errorMessage(error)}`);
  }
  // The shell need not wait for the runtime to end.
  libc.close(1);
  process.exit(0);
}
