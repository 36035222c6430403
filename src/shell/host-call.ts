import type { Unwrap } from "../adapter/contract.ts";
import { HOSTS } from "../hosts/index.ts";

/** What the host that called makes of a `-c` script; null when no host that cdsh knows did. */
export async function hostCommand(script: string): Promise<Awaited<ReturnType<Unwrap>>> {
  for (const { shell } of HOSTS) {
    if (!shell?.marks.some((name) => name in process.env)) continue;
    const command = await (await shell.load()).unwrap(script);
    if (command !== null) return command;
  }
  return null;
}
