import { resolve } from "node:path";
import { homeDirectory } from "../../system/paths.ts";

export const FILE_TOOLS: readonly string[] = [
  "read_file",
  "write_file",
  "replace",
  "list_directory",
  "glob",
  "grep_search",
];

/** What `/cd` expands to. It reads as a request in case no hook is there to catch it. */
export const CD_PROMPT = "cdsh /cd: change to this directory:";

export function geminiHome(env: Record<string, string | undefined> = process.env): string {
  return resolve(env.GEMINI_CLI_HOME || env.HOME || homeDirectory(), ".gemini");
}
