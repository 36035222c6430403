import { errorMessage, systemError } from "../system/errors.ts";
import { libc } from "../system/libc.ts";
import { noteDescriptors } from "../system/replace-process.ts";
import { spawnSync } from "../system/spawn.ts";
import { printable } from "../system/text.ts";
import { type Cache, contentOf } from "./cache.ts";
import type { Step } from "./plan.ts";
import { forgetProblem, placeOf } from "./problems.ts";
import type { Site } from "./site.ts";
import { type Environment, type Loaded, type Loading, layerOf } from "./source.ts";

const TIME_LIMIT_SECONDS = Number(process.env.CDSH_ENVIRONMENT_TIMEOUT) || 15;
const OUTPUT_LIMIT = 16 << 20;
/** A file that hangs is not tried again for every command. */
const REST_MS = 5 * 60_000;

/** Runs its arguments, and kills its process group if its input closes first, as it does when cdsh is killed. */
const WATCHED = `exec 9<&0 </dev/null
  { read -r _ <&9; kill -KILL 0; } >/dev/null 2>&1 &
  "$@" 9<&-
  status=$?; kill $!; exit $status`;

export interface Evaluation {
  /** Words before a program that confine it, where this process is not confined itself. */
  prefix: string[];
  /** Tells a `bash` that is cdsh, and that the program may start, to leave the call alone. */
  inside: string | undefined;
  cache: Cache;
  key: string;
}

class TooSlow extends Error {}

/** Loads one source, and keeps the result. It never throws. */
export async function evaluate(
  site: Site,
  step: Step,
  environment: Environment,
  evaluation: Evaluation,
): Promise<Loaded> {
  const { source, files, program } = step;
  const { cache, key } = evaluation;
  const began = Date.now();
  const own = [...files, ...(program ? [program] : [])];
  try {
    const run = runner(site.directory, evaluation, began + TIME_LIMIT_SECONDS * 1000);
    const loaded = await source.load({ site, files, environment, program: program ?? "", run });
    cache.keepResult(key, { ...loaded, watched: loaded.watched && [...new Set([...own, ...loaded.watched])] }, began);
    if (loaded.changes && program) {
      cache.saveLastLoad(placeOf(site, step), {
        layer: layerOf(environment, loaded.changes),
        contents: files.map(contentOf),
        trust: loaded.trust,
      });
      forgetProblem(cache, files);
    }
    return loaded;
  } catch (error) {
    const cause =
      error instanceof TooSlow
        ? `took over ${TIME_LIMIT_SECONDS} seconds`
        : `could not be loaded (${error instanceof SyntaxError ? "its answer was not understood" : errorMessage(error)})`;
    const loaded = {
      changes: null,
      watched: own,
      problem: { cause: `${printable(files[0] ?? program ?? "")} ${cause}` },
    };
    if (error instanceof TooSlow) cache.keepResult(key, loaded, began, Date.now() + REST_MS);
    return loaded;
  }
}

/** With no terminal and no input, nothing can prompt or take what is meant for the command. */
function runner(start: string, { prefix, inside }: Evaluation, deadline: number): Loading["run"] {
  return (argv, environment, { errors, directory = start } = {}) => {
    noteDescriptors();
    const pipe = new Int32Array(2);
    if (libc.pipe(pipe) !== 0) throw systemError("a pipe");
    try {
      const done = spawnSync(["/bin/sh", "-c", WATCHED, "sh", ...prefix, ...argv], {
        cwd: directory,
        env: { ...environment, PWD: directory, CDSH_INSIDE: inside },
        stdio: [pipe[0], "pipe", errors ? "pipe" : "ignore"],
        detached: true,
        timeout: Math.max(1, deadline - Date.now()),
        killSignal: "SIGKILL",
        maxBuffer: OUTPUT_LIMIT,
      });
      if (done.exitedDueToTimeout) throw new TooSlow();
      return { isSuccess: done.success, output: `${done.stdout}`, errors: `${done.stderr ?? ""}` };
    } finally {
      for (const end of pipe) libc.close(end);
    }
  };
}
