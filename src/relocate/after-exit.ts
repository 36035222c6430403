import { ID_VARIABLES } from "../session/identity.ts";
import type { Session } from "../session/session.ts";

const EXIT_WAIT_SECONDS = 60;

/**
 * For the hook that a host calls as it closes a conversation. If a move is queued, leaves one process behind that
 * carries it out once the host has gone, and gives up after a minute; `relocate` and `doctor` pick up the rest.
 */
export function relocateAfterExit({ record }: Session): void {
  if (record.relocation?.state !== "queued") return;
  const env: typeof process.env = { ...process.env, CDSH_INSIDE: undefined };
  for (const [variable] of ID_VARIABLES) delete env[variable];
  const command = [process.execPath, "turn", "settle", `--session=${record.id}`, `--wait=${EXIT_WAIT_SECONDS}`];
  Bun.spawn(command, { env, stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
}
