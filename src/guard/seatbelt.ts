import { isExecutable } from "../system/files.ts";
import { spawnSync } from "../system/spawn.ts";
import { printable } from "../system/text.ts";
import type { Policy } from "./policy.ts";

// The macOS back end of the guard: a profile for sandbox-exec(1).

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

const ALLOW_ALL = ["(version 1)", "(allow default)"];
const DENY_WRITES = [...ALLOW_ALL, "(deny file-write*)"];
/** bash 3.2 puts here-documents there, whatever TMPDIR says. */
const HERE_DOCUMENTS = '(regex #"^/private/(var/)?tmp/sh-thd[^/]*$")';

/** Why Seatbelt cannot enforce a guard here, or null. Only trying tells whether this process is sandboxed already. */
export function seatbeltFault(program: string = SANDBOX_EXEC): string | null {
  if (!isExecutable(program)) return `${program} is missing. Use a macOS that has it`;
  const { success, stderr } = spawnSync([program, "-p", DENY_WRITES.join("\n"), "/usr/bin/true"], { cwd: "/" });
  if (success) return null;
  const said = printable(stderr.toString().trim());
  return `macOS cannot put one sandbox inside another (${said}). Switch off the agent's own sandbox`;
}

/** The command line that goes in front of a program. Paths are parameters, so no name is ever read as profile text. */
export function seatbeltPrefix(policy: Policy): string[] {
  const parameters: string[] = [];
  const filters = (paths: string[]): string =>
    paths.map((path) => `(subpath (param "P${parameters.push(path) - 1}"))`).join(" ");
  const { closed } = policy;
  const writable = closed ? "" : `${HERE_DOCUMENTS} ${filters([...policy.write, ...policy.devices])}`;
  const profile = closed ? [...ALLOW_ALL] : [...DENY_WRITES, `(allow file-write* ${writable})`];
  if (closed) {
    // The last rule that matches decides, so a fence's paths go from the outermost in.
    for (const path of [...closed, ...policy.write].sort((a, b) => a.length - b.length))
      profile.push(`(${closed.includes(path) ? "deny" : "allow"} file-write* ${filters([path])})`);
  }
  if (policy.read) {
    // Only contents are denied, so `realpath` can still look at each ancestor. The loader reads the root itself.
    profile.push("(deny file-read-data)", `(allow file-read-data (literal "/") ${writable} ${filters(policy.read)})`);
  }
  return [SANDBOX_EXEC, "-p", profile.join("\n"), ...parameters.map((path, index) => `-DP${index}=${path}`), "--"];
}
