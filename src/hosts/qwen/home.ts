import { resolve } from "node:path";
import { hostHome } from "../../adapter/settings.ts";
import { type HostSignature, programOf } from "../../relocate/host-processes.ts";

export function qwenHome(env: NodeJS.ProcessEnv = process.env): string {
  return hostHome(env, "QWEN_HOME", ".qwen");
}

/** The folder that holds a directory's conversations. Two directories can share a folder. */
export function projectFolder(directory: string): string {
  return `${resolve(process.env.QWEN_RUNTIME_DIR || qwenHome())}/projects/${directory.replace(/[^a-zA-Z0-9]/g, "-")}`;
}

export const QWEN: HostSignature = {
  title: "Qwen Code",
  isHost: (argv) => /(^|\/)qwen$|\/qwen-code\/[\w-]+\.js$/.test(programOf(argv)),
  homeOf: ({ env }) => qwenHome(env),
};
