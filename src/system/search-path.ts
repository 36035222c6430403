import { factsOf, isExecutable } from "./files.ts";

const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

/** The first executable file called `name` that `accepts` agrees to. A name with a slash is not searched for. */
export function findProgram(
  name: string,
  path: string | undefined,
  accepts: (candidate: string) => boolean = () => true,
): string | null {
  const candidates = name.includes("/")
    ? [name]
    : (path ?? DEFAULT_PATH).split(":").map((folder) => `${folder || "."}/${name}`);
  return candidates.find((file) => isExecutable(file) && factsOf(file)?.kind === "file" && accepts(file)) ?? null;
}
