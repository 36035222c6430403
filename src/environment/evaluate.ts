import { closeSync } from "node:fs";
import { debug } from "../system/debug.ts";
import { errorMessage, systemError } from "../system/errors.ts";
import { libc } from "../system/libc.ts";
import { noteDescriptors } from "../system/replace-process.ts";
import { describeProgram, spawnSync } from "../system/spawn.ts";
import { printable } from "../system/text.ts";
import { type Cache, contentHashOf } from "./cache.ts";
import type { DirectoryContext } from "./context.ts";
import type { SourcePlan } from "./plan.ts";
import { forgetProblem, lastLoadKeyOf } from "./problems.ts";
import { type Environment, type LoadRequest, type LoadResult, layerOf } from "./source.ts";

// Runs the program of one source, such as direnv, with a time limit, and caches what it gives.

const TIME_LIMIT_SECONDS = Number(process.env.CDSH_ENVIRONMENT_TIMEOUT) || 15;
const OUTPUT_LIMIT = 16 << 20;
/** A file that hangs is not tried again for every command. */
const RETRY_AFTER_MS = 5 * 60_000;

/** A script that runs its arguments. It kills its process group if its input closes first, as when cdsh is killed. */
const WATCHDOG = `exec 9<&0 </dev/null
  { read -r _ <&9; kill -KILL 0; } >/dev/null 2>&1 &
  "$@" 9<&-
  status=$?; kill $!; exit $status`;

export interface Evaluation {
  /** As in `Recipient` (apply.ts). */
  prefix: string[];
  /** The value of CDSH_INSIDE. If the program starts a `bash` that is cdsh, this tells it to leave the call alone. */
  inside: string | undefined;
  cache: Cache;
  key: string;
}

class TooSlow extends Error {}

/** Loads one source, and caches the result. A failure comes back as a problem, and is never thrown. */
export async function evaluate(
  context: DirectoryContext,
  step: SourcePlan,
  environment: Environment,
  evaluation: Evaluation,
): Promise<LoadResult> {
  const { source, files, program } = step;
  const { cache, key } = evaluation;
  const startedAt = Date.now();
  const ownFiles = [...files, ...(program ? [program] : [])];
  try {
    const run = runner(context.directory, evaluation, startedAt + TIME_LIMIT_SECONDS * 1000);
    const loaded = await source.load({ context, files, environment, program: program ?? "", run });
    const watched = loaded.watched && [...new Set([...ownFiles, ...loaded.watched])];
    cache.saveResult(key, { ...loaded, watched }, startedAt);
    if (loaded.changes && program) {
      cache.saveLastLoad(lastLoadKeyOf(context, step), {
        layer: layerOf(environment, loaded.changes),
        contents: files.map(contentHashOf),
        trust: loaded.trust,
      });
      forgetProblem(cache, files);
    }
    return loaded;
  } catch (error) {
    const cause = `${printable(files[0] ?? program ?? "")} ${describeFailure(error)}`;
    const loaded = { changes: null, watched: ownFiles, problem: { cause } };
    if (error instanceof TooSlow) cache.saveResult(key, loaded, startedAt, Date.now() + RETRY_AFTER_MS);
    return loaded;
  }
}

function describeFailure(error: unknown): string {
  if (error instanceof TooSlow) return `took over ${TIME_LIMIT_SECONDS} seconds`;
  // The message of a SyntaxError quotes the program's output, which may hold secrets.
  return `could not be loaded (${error instanceof SyntaxError ? "its answer was not understood" : errorMessage(error)})`;
}

/** Makes a `run` whose programs get no terminal and no input, so they cannot prompt or consume the command's input. */
function runner(start: string, { prefix, inside }: Evaluation, deadline: number): LoadRequest["run"] {
  return (argv, environment, { stderr, directory = start } = {}) => {
    debug?.("environment", `running ${describeProgram(argv)} under a watchdog`);
    noteDescriptors();
    const pipe = new Int32Array(2);
    if (libc.pipe(pipe) !== 0) throw systemError("a pipe");
    try {
      const done = spawnSync(["/bin/sh", "-c", WATCHDOG, "sh", ...prefix, ...argv], {
        cwd: directory,
        env: { ...environment, PWD: directory, CDSH_INSIDE: inside },
        stdio: [pipe[0], "pipe", stderr ?? "ignore"],
        detached: true,
        timeout: Math.max(1, deadline - Date.now()),
        killSignal: "SIGKILL",
        maxBuffer: OUTPUT_LIMIT,
      });
      if (done.exitedDueToTimeout) throw new TooSlow();
      return { isSuccess: done.success, output: `${done.stdout}`, errors: `${done.stderr ?? ""}` };
    } finally {
      for (const end of pipe) closeSync(end);
    }
  };
}
