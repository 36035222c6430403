import { rmSync } from "node:fs";
import { settingsOf } from "../checkout/git.ts";
import { environmentVariables } from "../environment/apply.ts";
import { planEnvironment } from "../environment/plan.ts";
import { type Environment, withChanges } from "../environment/source.ts";
import { portBlockOf } from "../session/activity/ports.ts";
import { loadConfig } from "../session/config.ts";
import { sessionFolder } from "../session/store/locations.ts";
import { endDescendants } from "../system/process-tree.ts";
import { findRealShell, isBourneShell } from "../system/real-shell.ts";
import { spawn } from "../system/spawn.ts";

// Runs `cdsh.check`, `cdsh.setup` and `cdsh.teardown` from the repository's local git configuration. A clone does not
// copy that configuration, so the commands are the user's own.

export function projectCommand(commonDirectory: string, name: "check" | "setup" | "teardown"): string | undefined {
  const [command] = settingsOf(commonDirectory, `^cdsh\\.${name}$`, ["--local", "--includes"]).values();
  return command?.trim() ? command : undefined;
}

export interface CommandOptions {
  /** Whose cache of the environment to use. */
  session?: string;
  signal?: AbortSignal;
  variables?: Record<string, string>;
  /** The value of `CDSH_PORT`. By default the first of the worktree's ports. */
  port?: number;
}

/** Set to the worktree's root for a set-up or teardown, so that a cdsh which it calls does not wait for the set-up. */
const SETUP_VARIABLE = "CDSH_SETUP";

export function isInsideSetupCommand(root: string): boolean {
  return process.env[SETUP_VARIABLE] === root;
}

/** As `runInWorktree`, for the set-up and the teardown. */
export function runSetupCommand(command: string, root: string, options: CommandOptions = {}): Promise<string | null> {
  return runInWorktree(command, root, { ...options, variables: { [SETUP_VARIABLE]: root } });
}

/** Runs the command in the worktree's environment, with its output on stderr. Returns how it failed, or null. */
export async function runInWorktree(
  command: string,
  root: string,
  options: CommandOptions = {},
): Promise<string | null> {
  const { session, signal, variables, port = portBlockOf(root) } = options;
  const env = {
    ...(await environmentIn(root, session)),
    ...variables,
    PWD: root,
    CDSH_PORT: String(port),
  };
  signal?.throwIfAborted();
  const child = spawn([bourneShell(), "-c", command], { cwd: root, env, stdio: ["ignore", 2, 2] });
  await Promise.race([child.exited, new Promise((stop) => signal?.addEventListener("abort", stop))]);
  if (signal?.aborted) await endDescendants("SIGTERM");
  signal?.throwIfAborted();
  return child.exitCode === 0 ? null : String(child.signalCode ?? `status ${child.exitCode}`);
}

/** A repository's command must mean the same for every caller. To PowerShell, `$CDSH_PORT` would be empty. */
function bourneShell(): string {
  const { path } = findRealShell(null);
  return isBourneShell(path) ? path : findRealShell(null, "bash").path;
}

/** The worktree's own environment. With the caller's, a check could test the main checkout's code. */
async function environmentIn(root: string, session: string | undefined): Promise<Environment> {
  const plan = await planEnvironment(root, root, loadConfig().environment);
  if (plan === null) return process.env;
  const id = session ?? `check-${crypto.randomUUID()}`;
  try {
    return withChanges(process.env, await environmentVariables(plan, { id, guard: null, prefix: [], variables: {} }));
  } finally {
    // The cache holds the project's secrets.
    if (session === undefined) rmSync(sessionFolder(id), { recursive: true, force: true });
  }
}
