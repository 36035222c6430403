import { rmSync } from "node:fs";
import { environmentVariables } from "../environment/apply.ts";
import { planEnvironment } from "../environment/plan.ts";
import { changed, type Environment } from "../environment/source.ts";
import { sessionFolder } from "../session/locations.ts";
import { portBlockOf } from "../session/ports.ts";
import { CdshError } from "../system/errors.ts";
import { endDescendants } from "../system/process-tree.ts";
import { findRealShell } from "../system/real-shell.ts";
import { printable } from "../system/text.ts";
import type { Finisher } from "./finishing.ts";

/** Runs a landing's check as a command in the worktree would run. Its output goes to standard error. */
export async function runCheck(command: string, root: string, finisher: Finisher, signal: AbortSignal): Promise<void> {
  const env = { ...(await environmentIn(root, finisher)), PWD: root, CDSH_PORT: String(portBlockOf(root)) };
  signal.throwIfAborted();
  const child = Bun.spawn([findRealShell(null).path, "-c", command], { cwd: root, env, stdio: ["ignore", 2, 2] });
  await Promise.race([child.exited, new Promise((stop) => signal.addEventListener("abort", stop))]);
  if (signal.aborted) await endDescendants("SIGTERM");
  signal.throwIfAborted();
  if (child.exitCode === 0) return;
  throw new CdshError(
    `the check \`${printable(command)}\` failed (${child.signalCode ?? `status ${child.exitCode}`}).\n` +
      `Mend that in ${printable(root)}, commit, and land again.`,
  );
}

/** With the caller's own, a check could test the main checkout's code. */
async function environmentIn(root: string, { session, config }: Finisher): Promise<Environment> {
  const plan = await planEnvironment(root, root, config.environment);
  if (plan === null) return process.env;
  const id = session?.id ?? `check-${crypto.randomUUID()}`;
  try {
    return changed(process.env, await environmentVariables(plan, { id, guard: null, prefix: [], variables: {} }));
  } finally {
    // The cache holds the project's secrets.
    if (session === null) rmSync(sessionFolder(id), { recursive: true, force: true });
  }
}
