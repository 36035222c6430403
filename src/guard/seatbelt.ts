import { isExecutable } from "../system/files.ts";
import type { Policy } from "./policy.ts";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** Why Seatbelt cannot enforce a guard here, or null. */
export function seatbeltFault(): string | null {
  return isExecutable(SANDBOX_EXEC) ? null : `${SANDBOX_EXEC} is missing. Use a macOS that has it`;
}

/** The command line that goes in front of a program. Paths are parameters, so no name is ever read as profile text. */
export function seatbeltPrefix(policy: Policy): string[] {
  const parameters: string[] = [];
  const filters = (paths: string[]): string =>
    paths.map((path) => `(subpath (param "P${parameters.push(path) - 1}"))`).join(" ");
  const writable = filters([...policy.write, ...policy.devices]);
  const profile = ["(version 1)", "(allow default)", "(deny file-write*)", `(allow file-write* ${writable})`];
  if (policy.read) {
    // The loader reads the root directory itself.
    profile.push("(deny file-read-data)", `(allow file-read-data (literal "/") ${writable} ${filters(policy.read)})`);
  }
  return [SANDBOX_EXEC, "-p", profile.join("\n"), ...parameters.map((path, index) => `-DP${index}=${path}`), "--"];
}
