import { attempt } from "./errors.ts";
import { findProgram } from "./files.ts";
import { spawnSync } from "./spawn.ts";

/** Not the caller's PATH, where a project may put a program of its own: cdsh may be outside the host's sandbox. */
const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin:/run/current-system/sw/bin";
const TIMEOUT_MS = 3000;
const OUTPUT_LIMIT = 16 << 20;

/** What one of the system's own programs prints, as bytes. Empty when it is not installed, or cannot be started. */
export function runSystemProgram(
  [name = "", ...args]: string[],
  input = "",
  directory = "/",
  variables: Record<string, string> = {},
): string {
  const program = findProgram(name, SYSTEM_PATH);
  if (program === null) return "";
  const env = { PATH: SYSTEM_PATH, ...variables };
  const options = { cwd: directory, env, timeout: TIMEOUT_MS, maxBuffer: OUTPUT_LIMIT };
  const done = attempt(() => spawnSync([program, ...args], { ...options, stdin: Buffer.from(input, "latin1") }));
  return done?.stdout.toString("latin1") ?? "";
}
