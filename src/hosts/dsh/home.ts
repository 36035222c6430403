import { homeDirectory, resolve } from "../../system/paths.ts";

/** By dsh's own rule, for this process or another one. */
export function dshHome(env: Record<string, string | undefined> = process.env, directory = "."): string {
  const home = env.HOME || homeDirectory();
  const named = env.DSH_HOME?.trim() ? env.DSH_HOME : "~/.dsh";
  return /^~($|[/\\])/.test(named)
    ? resolve(home, `./${named.slice(2)}`)
    : resolve(named.startsWith("/") ? "/" : directory, named);
}
