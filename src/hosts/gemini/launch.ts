import type { Launch } from "../../adapter/contract.ts";

/** These start no conversation, and refuse the option. Qwen Code shares the option, and adds the last five. */
const SUBCOMMANDS = /^(mcp|extensions?|skills?|hooks?|gemma|auth|channel|serve|review|sessions)$/;

export function launchOptions({ words, worktrees }: Launch): string[] {
  if (SUBCOMMANDS.test(words[1] ?? "")) return [];
  // It splits the value at commas, which would name other folders.
  const folders = (worktrees?.folders ?? []).filter((folder) => !folder.includes(","));
  return folders.map((folder) => `--include-directories=${folder}`);
}
