import { basename, dirname } from "node:path";
import { isatty } from "node:tty";
import type { Launch } from "../../adapter/contract.ts";
import { parseJsonSettings, settingAt } from "../../install/json-settings.ts";
import { swallow } from "../../system/errors.ts";
import { realPath } from "../../system/native-files.ts";
import { isWithin } from "../../system/paths.ts";
import type { Variables } from "../../system/replace-process.ts";
import { readSettingsText } from "../../system/user-files.ts";
import { hookVariable } from "./command-end.ts";
import { geminiHome } from "./home.ts";

/** These start no conversation, and refuse `--include-directories`. The last five are Qwen Code's. */
const SUBCOMMANDS = /^(mcp|extensions?|skills?|hooks?|gemma|auth|channel|serve|review|sessions)$/;

/** `--include-directories` is split at commas, so a path with one would name other folders. */
export function withoutCommas(folders: string[]): string[] {
  return folders.filter((folder) => !folder.includes(","));
}

export function launchVariables(launch: Launch): Variables {
  // Gemini CLI wraps each command in bash code, so the real shell must be a bash.
  const isBash = basename(process.env.CDSH_SHELL || "bash").startsWith("bash");
  return { ...hookVariable(launch), ...(!isBash && { CDSH_SHELL: null }) };
}

export function launchOptions({ words, worktrees }: Launch): string[] {
  if (SUBCOMMANDS.test(words[1] ?? "")) return [];
  return (worktrees?.folders ?? []).map((folder) => `--include-directories=${folder}`);
}

/**
 * Gemini CLI's terminal interface would open with a question about each included folder that the user has not trusted.
 * cdsh does not answer for the user, so such a folder waits for `/directory add`.
 */
export function acceptedFolders(offered: string[], words: string[]): string[] {
  const folders = withoutCommas(offered);
  const isHeadless = !isatty(0) || !isatty(1) || words.some((word) => /^(-p|--prompt)(=|$)/.test(word));
  if (isHeadless) return folders;
  try {
    const settings = readSettingsText(`${geminiHome()}/settings.json`);
    if (settingAt(settings, ["security", "folderTrust", "enabled"]) === false) return folders;
    const file = process.env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || `${geminiHome()}/trustedFolders.json`;
    const decisions = Object.entries(parseJsonSettings(readSettingsText(file)));
    return folders.filter((folder) => isTrusted(folder, decisions));
  } catch (error) {
    // Gemini CLI reports its own damaged files.
    swallow(error);
    return [];
  }
}

/** The decision with the longest path wins. */
function isTrusted(folder: string, decisions: [string, unknown][]): boolean {
  const [nearest] = decisions
    .filter(([path, level]) => {
      const covered = realPath(level === "TRUST_PARENT" ? dirname(path) : path);
      return covered !== null && isWithin(folder, covered);
    })
    .sort(([a], [b]) => b.length - a.length);
  return nearest !== undefined && nearest[1] !== "DO_NOT_TRUST";
}
