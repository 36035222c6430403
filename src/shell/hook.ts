import { HOSTS } from "../hosts/index.ts";
import { markHostCall } from "../session/host-calls.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { exitWith, print } from "../system/output.ts";
import { readJsonInput } from "../system/stdin.ts";
import { printable } from "../system/text.ts";

/** `cdsh hook HOST`. It runs around every tool call, so it is as light as shell mode. */
export async function runHook(host: string, _serves: boolean): Promise<never> {
  try {
    const load = HOSTS.find(({ name }) => name === host)?.adapter;
    if (!load)
      throw new CdshError(
        `no host is called ${printable(host)}. The hosts are ${HOSTS.map(({ name }) => name).join(", ")}.`,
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
