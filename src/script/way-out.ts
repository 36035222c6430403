import { callerDirectory, canEnter } from "../session/directory.ts";
import { isCommandName } from "../system/arguments.ts";
import { basename, resolve } from "../system/paths.ts";
import { changesDirectory, isLone, leadsWithAnd, literalTarget } from "./directory-commands.ts";
import { parseCommands, type SimpleCommand } from "./parser.ts";

export interface WayOut {
  directory: string;
  /** Replaces the script. */
  script?: string;
}

/**
 * Where a script starts although the session's directory cannot be used, or null if it must be refused. `broken` is
 * that directory, and null when the record itself is damaged. Scripts hold one character a byte.
 */
export function wayOut(script: string, broken: string | null): WayOut | null {
  const [command] = parseCommands(script) ?? [];
  if (command === undefined || command.inSubshell) return null;
  const target = literalTarget(command);
  if (target?.startsWith("/") && canEnter(target) && leadsWithAnd(script, command)) return { directory: target };
  if (!isLone(script, command)) return null;
  if (isCdshCommand(command)) return { directory: canEnter(callerDirectory()) ? callerDirectory() : "/" };
  if (!changesDirectory(command)) return null;

  if (broken && canEnter(broken)) return { directory: broken };
  if (target === null || target.startsWith("/")) return { directory: "/" };
  // The shell cannot start in a directory that is gone, so `cd ..` is worked out here.
  const meant = broken && resolve(broken, target);
  return meant && canEnter(meant) ? { directory: meant, script: "cd ." } : null;
}

/** Not shell mode or `run`, which would start work in a directory that nobody chose. */
function isCdshCommand({ words: [program, name] }: SimpleCommand): boolean {
  return basename(program?.literal ?? "") === "cdsh" && isCommandName(name?.literal ?? "") && name?.literal !== "run";
}
