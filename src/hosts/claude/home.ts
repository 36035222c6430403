import { resolve } from "node:path";
import { hostHome } from "../../adapter/settings.ts";
import { mainCheckoutAround } from "../../checkout/repository.ts";
import type { HostSignature } from "../../relocate/host-processes.ts";
import { homeDirectory } from "../../system/paths.ts";

/** Claude Code cuts a longer `projectKey` to this length, and appends a hash. */
export const KEY_LIMIT = 200;

export function claudeHome(env: NodeJS.ProcessEnv = process.env): string {
  return hostHome(env, "CLAUDE_CONFIG_DIR", ".claude");
}

/** The folder under `projects` that holds a directory's conversations. Two directories can share a folder. */
export function projectKey(directory: string): string {
  return keyOf(process.platform === "darwin" ? directory.normalize() : directory);
}

/** A directory's key as spelled, and after Unicode normalisation (NFC), which Claude Code applies on macOS. */
export function possibleKeys(directory: string): string[] {
  return [keyOf(directory), keyOf(directory.normalize())];
}

function keyOf(directory: string): string {
  const key = directory.replace(/[^a-zA-Z0-9]/g, "-");
  if (key.length <= KEY_LIMIT) return key;
  let hash = 0;
  for (let index = 0; index < directory.length; index++) hash = (hash * 31 + directory.charCodeAt(index)) | 0;
  return `${key.slice(0, KEY_LIMIT)}-${Math.abs(hash).toString(36)}`;
}

/** Whichever of `directory` and its parents has `key` as its `projectKey`, or null. */
export function projectAround(directory: string, key: string): string | null {
  for (let path = directory; ; path = resolve(path, "..")) {
    if (possibleKeys(path).includes(key)) return path;
    if (path === "/") return null;
  }
}

/** The settings that apply in a project, weakest first. */
export function settingsFiles(project: string): string[] {
  const managed = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
  return [
    `${claudeHome()}/settings.json`,
    `${project}/.claude/settings.json`,
    `${project}/.claude/settings.local.json`,
    `${managed}/managed-settings.json`,
  ];
}

/** `settingsFiles`, and the main checkout's local settings, which also apply in a worktree. */
export function settingsFilesInRepository(project: string): string[] {
  const mainLocal = `${mainCheckoutAround(project)}/.claude/settings.local.json`;
  // The managed settings stay last, since they override all others.
  return [...new Set(settingsFiles(project).toSpliced(-1, 0, mainLocal))];
}

export const CLAUDE: HostSignature = { title: "Claude Code", isHost: isClaude, homeOf: ({ env }) => claudeHome(env) };

/** Matches the native program (`claude`, or `claude/versions/VERSION`), and the older npm script. */
export function isClaude([program = "", script = ""]: string[]): boolean {
  return /(^|\/)claude(\.exe)?$|\/claude\/versions\/[^/]+$/.test(program) || script.endsWith("/claude-code/cli.js");
}

/** Holds MCP servers, and what the user has allowed in each project. */
export function stateFile(): string {
  return `${process.env.CLAUDE_CONFIG_DIR ? claudeHome() : homeDirectory()}/.claude.json`;
}
