import { HOOK_HANDLERS } from "../hosts/hook-handlers.ts";
import { markHostCall } from "../session/host-calls.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { exitWith, print } from "../system/output.ts";
import { readJsonInput } from "../system/stdin.ts";
import { printable } from "../system/text.ts";

/** `cdsh hook HOST`. It runs around every tool call, so it is as light as shell mode. */
export async function runHook(host: string): Promise<never> {
  try {
    const load = Object.hasOwn(HOOK_HANDLERS, host) ? HOOK_HANDLERS[host] : undefined;
    if (!load)
      throw new CdshError(
        `no host is called ${printable(host)}. The hosts are ${Object.keys(HOOK_HANDLERS).join(", ")}.`,
        EXIT.usage,
      );
    const event = readJsonInput("the host's event");
    markHostCall(host, "hook");
    const reply = await (await load()).handleHook(event);
    if (reply !== null) print(JSON.stringify(reply));
  } catch (error) {
    exitWith(error);
  }
  process.exit(0);
}
