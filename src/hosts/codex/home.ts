import { hostHome, projectFolders } from "../../adapter/settings.ts";
import type { HostSignature } from "../../relocate/host-processes.ts";

export function codexHome(env: NodeJS.ProcessEnv = process.env): string {
  return hostHome(env, "CODEX_HOME", ".codex");
}

export function isCodex([program = ""]: string[]): boolean {
  return /(^|\/)codex[^/]*$/.test(program);
}

export const CODEX: HostSignature = {
  title: "Codex",
  // The shared server is left out: its directory means nothing, and its locks show which threads it has open.
  isHost: (argv) => isCodex(argv) && !argv.includes("app-server"),
  homeOf: ({ env }) => codexHome(env),
};

/** The folders whose settings apply in a project, weakest first. */
export function settingsFolders(project: string): string[] {
  const own = projectFolders(project).map((folder) => `${folder}/.codex`);
  return ["/etc/codex", codexHome(), ...own.reverse()];
}

/** An administrator's settings, which outrank all others. */
export const MANAGED_FILES: readonly string[] = ["/etc/codex/managed_config.toml", "/etc/codex/requirements.toml"];
