import { resolve } from "node:path";
import type { EnvironmentPlan } from "../environment/plan.ts";
import { hasGitLocations, mayHaveEnvironment } from "../environment/quick-check.ts";
import type { Command } from "../script/command.ts";
import { literalCommands } from "../script/command.ts";
import { commandNameOf, literalTarget } from "../script/directory-commands.ts";
import { READ_ONLY_PROGRAMS } from "../script/effects.ts";
import type { SimpleCommand } from "../script/parser.ts";
import { mentionsExpansion } from "../script/tokens.ts";
import { isDirectory } from "../system/files.ts";
import { realPath } from "../system/native-files.ts";
import type { Call } from "./call.ts";
import { unfinishedWorktree } from "./place.ts";

// Decides whether a call needs its directory's environment.

/** Programs that usually only read. A write by any of them shows in the call's effects. */
const USUALLY_READ_ONLY = ["cd", "file", "find", "rg", "sed", "sort", "ss", "uniq"];
const READ_ONLY_GIT_VERBS = ["blame", "branch", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"];

/** The plan for where the command starts, or where its opening `cd` leads. Planning runs nothing, so hooks may ask. */
export async function environmentPlan({ config, session, directory, command }: Call): Promise<EnvironmentPlan | null> {
  const effectiveDirectory = openingDirectory(command, directory);
  const { workspace } = session.record;
  if (!mayHaveEnvironment(effectiveDirectory, workspace, config.environment)) return null;
  return (await import("../environment/plan.ts")).planEnvironment(effectiveDirectory, workspace, config.environment);
}

/** Whether a hook must rewrite the command to give it its directory's environment. `remarks` name blocked files. */
export async function environmentNeed(
  call: Call,
  { readsProfile } = { readsProfile: false },
): Promise<{ isNeeded: boolean; remarks: string[] }> {
  // The same rewrite also finishes a worktree whose preparation is incomplete.
  if (unfinishedWorktree(call) !== null) return { isNeeded: true, remarks: [] };
  const plan = isReadOnlyCall(call) ? null : await environmentPlan(call);
  if (plan === null) return { isNeeded: false, remarks: [] };
  return (await import("../environment/apply.ts")).previewPlan(plan, call.session.id, { resetsPath: readsProfile });
}

/** Where the command starts, or where the `cd`s that open it lead. */
export function openingDirectory({ script, openingCd }: Command, start: string): string {
  const openingTarget = openingCd && realPath(resolve(start, openingCd));
  if (openingTarget && isDirectory(openingTarget)) return openingTarget;
  const commands = script?.commands ?? [];
  let directory = start;
  for (const command of commands) {
    if (commandNameOf(command) === "set") continue;
    const { inFunction, subshellEnd = Number.POSITIVE_INFINITY } = command;
    const target = inFunction === undefined ? literalTarget(command) : null;
    const reached = target === null ? null : realPath(resolve(directory, target));
    if (reached === null || !isDirectory(reached)) break;
    // What follows `(cd sub && make)` runs outside sub again.
    if (commands.some((other) => other.end > subshellEnd && !isLiteralRead(other))) break;
    directory = reached;
  }
  return directory;
}

/** Whether the command only reads. Hosts run such a command without asking, but only if it is not rewritten. */
export function isReadOnlyCall({ command, effects }: Call): boolean {
  const commands = literalCommands(command);
  if (commands === null || effects.length > 0 || mentionsExpansion(command.text)) return false;
  return commands.every(([name, verb]) => {
    if (name === "git") return READ_ONLY_GIT_VERBS.includes(verb ?? "") && !hasGitLocations();
    return USUALLY_READ_ONLY.includes(name ?? "") || readsWithoutEnvironment(name ?? null);
  });
}

function isLiteralRead(command: SimpleCommand): boolean {
  return readsWithoutEnvironment(commandNameOf(command)) && command.words.every(({ literal }) => literal !== null);
}

/** True for read-only programs, except those that show the environment, or are often installed by it. */
function readsWithoutEnvironment(name: string | null): boolean {
  return READ_ONLY_PROGRAMS.includes(name ?? "") && !["printenv", "type", "which", "jq", "date"].includes(name ?? "");
}
