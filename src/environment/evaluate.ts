import { errorMessage } from "../system/errors.ts";
import { printable } from "../system/text.ts";
import { writeCache } from "./cache.ts";
import type { Plan } from "./plan.ts";
import type { Environment, Loaded, Loading, Place } from "./source.ts";

const TIME_LIMIT_SECONDS = Number(process.env.CDSH_ENVIRONMENT_TIMEOUT) || 15;
const OUTPUT_LIMIT = 16 << 20;
/** A file that hangs is not tried again for every command. */
const REST_MS = 5 * 60_000;

export interface Evaluation {
  /** Words before a program that confine it, where this process is not confined itself. */
  prefix: string[];
  /** Tells a `bash` that is cdsh, and that the program may start, to leave the call alone. */
  inside: string | undefined;
  folder: string;
  key: string;
}

class TooSlow extends Error {}

/** Loads one source, and keeps the result. It never throws: the command then runs without that environment. */
export async function evaluate(
  { source, files, program }: Plan["found"][number],
  place: Place,
  environment: Environment,
  { prefix, inside, folder, key }: Evaluation,
): Promise<Loaded> {
  const began = Date.now();
  const own = [...files, ...(program ? [program] : [])];
  try {
    const run = runner([...prefix, program ?? ""], place.directory, inside, began + TIME_LIMIT_SECONDS * 1000);
    const loaded = await source.load({ place, files, environment, run });
    writeCache(folder, key, { ...loaded, watched: loaded.watched && [...new Set([...own, ...loaded.watched])] }, began);
    return loaded;
  } catch (error) {
    const cause =
      error instanceof TooSlow
        ? `took over ${TIME_LIMIT_SECONDS} seconds`
        : `could not be loaded (${error instanceof SyntaxError ? "its answer was not understood" : errorMessage(error)})`;
    const loaded = {
      changes: {},
      watched: own,
      problem: `${printable(files[0] ?? "")} ${cause}, so commands run without it`,
    };
    if (error instanceof TooSlow) writeCache(folder, key, loaded, began, Date.now() + REST_MS);
    return loaded;
  }
}

/** With no terminal and no input, nothing can prompt or take what is meant for the command. */
function runner(command: string[], cwd: string, inside: string | undefined, deadline: number): Loading["run"] {
  return (args, environment, { errors } = {}) => {
    const done = Bun.spawnSync([...command, ...args], {
      cwd,
      env: { ...environment, PWD: cwd, CDSH_INSIDE: inside },
      stdio: ["ignore", "pipe", errors ? "pipe" : "ignore"],
      detached: true,
      timeout: Math.max(1, deadline - Date.now()),
      killSignal: "SIGKILL",
      maxBuffer: OUTPUT_LIMIT,
    });
    if (!done.exitedDueToTimeout)
      return { isSuccess: done.success, output: `${done.stdout}`, errors: `${done.stderr ?? ""}` };
    try {
      process.kill(-done.pid, "SIGKILL");
    } catch {
      // It had started nothing.
    }
    throw new TooSlow();
  };
}
