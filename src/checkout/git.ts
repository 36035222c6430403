import { debug } from "../system/debug.ts";
import { CdshError } from "../system/errors.ts";
import { findProgram, stat } from "../system/files.ts";
import { spawn, spawnSync } from "../system/spawn.ts";

// cdsh may run git outside a host's sandbox, in a repository that an agent can write. So git is kept from starting any
// program: hooks, the file monitor, and the transports by which a partial clone would fetch.

const NO_PROGRAM_SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "submodule.recurse=false",
  "gc.auto=0",
];
/** Lets git run inside a git directory, as cdsh does to ask about a repository. Some hosts and users forbid that. */
const ALLOW_GIT_DIRECTORY = "safe.bareRepository=all";
/** Marks the command line of a git that may outlive cdsh, so that the next cdsh can wait for it. */
export const DETACHED_MARK = "cdsh.sheltered=true";
const OUTPUT_LIMIT = 1 << 30;
/** How long output is still read after git has exited. */
const DRAIN_MS = 500;

/** Matches all of git's variables except those that give settings, such as `safe.directory`. */
const ALL_BUT_CONFIG_VARIABLES = /^GIT_(?!CONFIG_)/;
/** Matches the variables that would point git at another repository, or change how it reads a path. */
const LOCATION_VARIABLES = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|PREFIX|CONFIG|\w+_PATHSPECS)$/;

export interface GitOptions {
  variables?: Record<string, string>;
  input?: string;
  /** The encoding of the input and the output. With `latin1`, a name that is not UTF-8 passes through as it came. */
  encoding?: "utf8" | "latin1";
  /** Lets git run hooks, filters and transports. Only for a process that is inside whatever sandbox applies. */
  asUser?: boolean;
  /** Git's messages and progress go to our own standard error. */
  isShown?: boolean;
  /**
   * Runs git in a process session of its own, with no terminal, so that a signal to our process group cannot stop it
   * halfway.
   */
  isDetached?: boolean;
}

export class GitFailure extends CdshError {
  /** All that git wrote to its standard error. */
  readonly said: string;

  constructor(message: string, said: string) {
    super(message);
    this.said = said;
  }
}

export interface RunOptions extends Omit<GitOptions, "isShown"> {
  /** Gives up on git, without waiting for it to end. */
  signal?: AbortSignal;
  /** The exit statuses that are no failure. */
  successes?: number[];
}

/** Git's output. Throws git's own message when it fails. */
export function git(directory: string, args: string[], options: GitOptions = {}): string {
  const { argv, env, stdin } = spawnArguments(directory, args, options);
  const stderr = options.isShown ? "inherit" : "pipe";
  const detached = options.isDetached;
  const done = spawnSync(argv, { cwd: directory, env, stdin, stderr, detached, maxBuffer: OUTPUT_LIMIT });
  if (done.success) return done.stdout.toString(options.encoding);
  throw failureOf(args, done.stderr?.toString(), done);
}

/** As `git`, but never blocks, even when the directory lies on a dead mount. */
export async function runGit(directory: string, args: string[], options: RunOptions = {}): Promise<string> {
  const { signal, isDetached, encoding, successes = [0] } = options;
  signal?.throwIfAborted();
  const { argv, env, stdin } = spawnArguments(directory, args, options);
  const child = spawn(argv.toSpliced(1, 0, "-C", directory), {
    cwd: "/",
    env,
    stdio: [stdin.length > 0 ? stdin : "ignore", "pipe", "pipe"],
    detached: isDetached,
    signal,
    killSignal: "SIGKILL",
  });
  const aborted = new Promise<never>((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
  // A process that a hook leaves running would hold the pipes open after git exits.
  const read = (stream: ReadableStream<Uint8Array>): Promise<Uint8Array> =>
    options.asUser ? readUntilExit(stream, child.exited) : stream.bytes();
  const ended = Promise.all([read(child.stdout), read(child.stderr), child.exited]);
  const [output, errorOutput, status] = await Promise.race([ended, aborted]);
  if (successes.includes(status)) return Buffer.from(output).toString(encoding);
  throw failureOf(args, Buffer.from(errorOutput).toString(), child);
}

async function readUntilExit(stream: ReadableStream<Uint8Array>, exit: Promise<number>): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  const copied = stream.pipeTo(new WritableStream({ write: (chunk) => void chunks.push(chunk) }));
  await Promise.race([copied, exit.then(() => Bun.sleep(DRAIN_MS))]);
  return Buffer.concat(chunks);
}

/** Turns a failure of git into null, for a question that git answers "no" to by failing. */
export function unlessRefused<Answer>(asked: Promise<Answer>): Promise<Answer | null> {
  return asked.catch((error) => (error instanceof GitFailure ? null : Promise.reject(error)));
}

function spawnArguments(directory: string, args: string[], options: GitOptions) {
  const { variables, input = "", encoding, asUser, isDetached } = options;
  const inherited = Object.entries(process.env).filter(
    ([name]) => !(asUser ? LOCATION_VARIABLES : ALL_BUT_CONFIG_VARIABLES).test(name),
  );
  const program = findProgram("git", process.env.PATH, (path) => path.startsWith("/"));
  if (program === null) throw new CdshError("git is not installed, or not on PATH.");
  // The user's hooks would inherit this setting, so a git that runs hooks gets it only inside a git directory.
  const findsGitDirectory = !asUser || stat(`${directory}/HEAD`) !== null;
  const ownSettings = [
    ...(findsGitDirectory ? [ALLOW_GIT_DIRECTORY] : []),
    ...(asUser ? [] : NO_PROGRAM_SETTINGS),
    ...(isDetached ? [DETACHED_MARK] : []),
  ];
  const settings = ownSettings.flatMap((setting) => ["-c", setting]);
  const offline = asUser ? {} : { GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1" };
  const env = { ...Object.fromEntries(inherited), ...offline, ...variables };
  return { argv: [program, ...settings, ...args], env, stdin: Buffer.from(input, encoding) };
}

function failureOf(args: string[], said = "", end: { signalCode?: unknown; exitCode: number | null }): Error {
  // After an empty line git only gives advice, unless the text before it ends in a colon and so announces what follows.
  const [cause = ""] = said.trim().split(/(?<!:)\n\n/);
  const summary = cause.split(/\n\s*/).slice(-3).join(" ");
  const verb = args.find((word, at) => !word.startsWith("-") && args[at - 1] !== "-c");
  // The user's hooks may print anything, so only git's own verdict is logged.
  if (cause.startsWith("fatal: ")) debug?.("git", `${verb}: ${cause.split("\n")[0]}`);
  return new GitFailure(`git ${verb} failed: ${summary || (end.signalCode ?? `status ${end.exitCode}`)}`, said);
}

/** Git's answer without its newline. Null if git fails, which is how it answers some questions with "no". */
export function askGit(directory: string, args: string[], options?: GitOptions): string | null {
  try {
    return git(directory, args, options).replace(/\n$/, "");
  } catch (error) {
    if (error instanceof GitFailure) return null;
    throw error;
  }
}

/** The items of a `-z` list. */
export function splitNul(output: string | null): string[] {
  return (output ?? "").split("\0").slice(0, -1);
}

/** The input for `-z --stdin`. */
export function joinNul(names: string[]): string {
  return names.map((name) => `${name}\0`).join("");
}

/** The settings whose keys match, as the user's own git sees them. A key with no value is true. */
export function settingList(directory: string, keys: string, flags: string[] = []): [key: string, value: string][] {
  const found = splitNul(askGit(directory, ["config", ...flags, "-z", "--get-regexp", keys], { asUser: true }));
  return found.map((item) => item.split(/\n(.*)/s)).map(([key = "", value = "true"]) => [key, value]);
}

/** As `settingList`, with only the last value of each key. */
export function settingsOf(directory: string, keys: string, flags: string[] = []): Map<string, string> {
  return new Map(settingList(directory, keys, flags));
}

/** Variables that switch off the hooks which later versions of git take from the configuration. */
export function withoutConfiguredHooks(directory: string): Record<string, string> {
  const keys = [...settingsOf(directory, "^hook\\..*\\.command$").keys()];
  const given = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const pairs = keys.flatMap((key, index) => [
    [`GIT_CONFIG_KEY_${given + index}`, key.replace(/command$/, "enabled")],
    [`GIT_CONFIG_VALUE_${given + index}`, "false"],
  ]);
  return { GIT_CONFIG_COUNT: String(given + keys.length), ...Object.fromEntries(pairs) };
}
