import { answerHost } from "../adapter/engine.ts";
import { hostNamed } from "../hosts/index.ts";
import { exitWith, print, readJsonInput } from "../system/stdio.ts";

/** `cdsh hook HOST`. It runs around every tool call, so it is as light as shell mode. */
export async function runHook(name: string, isServer: boolean): Promise<never> {
  try {
    const { adapter } = await hostNamed(name).adapter();
    if (isServer) await (await import("../adapter/plugin/server.ts")).serve(adapter);
    else {
      const reply = await answerHost(adapter, readJsonInput("the host's event"));
      if (reply !== null) print(JSON.stringify(reply));
    }
  } catch (error) {
    exitWith(error);
  }
  process.exit(0);
}
