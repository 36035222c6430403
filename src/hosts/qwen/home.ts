import { resolve } from "node:path";
import { programOf } from "../../relocate/presence.ts";
import { homeDirectory } from "../../system/paths.ts";

export function qwenHome(env: Record<string, string | undefined> = process.env): string {
  return resolve(env.QWEN_HOME || `${env.HOME || homeDirectory()}/.qwen`);
}

/** Two directories can share one. */
export function projectFolder(directory: string): string {
  return `${resolve(process.env.QWEN_RUNTIME_DIR || qwenHome())}/projects/${directory.replace(/[^a-zA-Z0-9]/g, "-")}`;
}

export function isQwen(argv: string[]): boolean {
  return /(^|\/)qwen$|\/qwen-code\/[\w-]+\.js$/.test(programOf(argv));
}
