import { CdshError } from "../system/errors.ts";
import { findProgram } from "../system/files.ts";

// cdsh may run git outside a host's sandbox, in a repository that an agent can write. So git is kept from starting any
// program: hooks, the file monitor, and the transports by which a partial clone would fetch.

const SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "submodule.recurse=false", "gc.auto=0"];
const OUTPUT_LIMIT = 1 << 30;

export interface GitOptions {
  variables?: Record<string, string>;
  input?: string;
}

class GitFailure extends CdshError {}

/** Git's output. Throws git's own words when it fails. */
export function git(directory: string, args: string[], { variables, input = "" }: GitOptions = {}): string {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))/.test(name),
  );
  const program = findProgram("git", process.env.PATH, (path) => path.startsWith("/"));
  if (program === null) throw new CdshError("git is not installed, or not on PATH.");
  const done = Bun.spawnSync([program, ...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    cwd: directory,
    env: { ...Object.fromEntries(inherited), GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", ...variables },
    stdin: Buffer.from(input),
    maxBuffer: OUTPUT_LIMIT,
  });
  if (done.success) return done.stdout.toString();
  const words = done.stderr.toString().trim().split("\n").slice(-3).join(" ");
  throw new GitFailure(`git ${args[0]} failed: ${words || (done.signalCode ?? `status ${done.exitCode}`)}`);
}

/** For a question that git answers "no" to by failing. Null then, and otherwise the answer without its newline. */
export function askGit(directory: string, args: string[], options?: GitOptions): string | null {
  try {
    return git(directory, args, options).replace(/\n$/, "");
  } catch (error) {
    if (error instanceof GitFailure) return null;
    throw error;
  }
}

/** The items of a `-z` list. */
export function items(output: string | null): string[] {
  return (output ?? "").split("\0").slice(0, -1);
}

/** Variables that switch off the hooks which later versions of git take from the configuration. */
export function withoutConfiguredHooks(directory: string): Record<string, string> {
  const keys = items(askGit(directory, ["config", "-z", "--name-only", "--get-regexp", "^hook\\..*\\.command$"]));
  const pairs = keys.flatMap((key, index) => [
    [`GIT_CONFIG_KEY_${index}`, key.replace(/command$/, "enabled")],
    [`GIT_CONFIG_VALUE_${index}`, "false"],
  ]);
  return { GIT_CONFIG_COUNT: String(keys.length), ...Object.fromEntries(pairs) };
}
