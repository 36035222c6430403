import { basename, resolve } from "node:path";
import { callerDirectory, sessionPosition } from "../session/directory.ts";
import { firstRecord, type Session, sessionOf } from "../session/session.ts";
import { changesDirectory, isLone, leadsWithAnd, literalTarget } from "../system/bash/directory-commands.ts";
import { parseCommands, type SimpleCommand } from "../system/bash/parser.ts";
import { isCommandName } from "../system/command-names.ts";
import { isDirectory } from "../system/files.ts";
import type { Call, Start } from "./call.ts";

/**
 * Where a call starts although the session's directory is broken, or null if it must be refused. `known` is null when
 * the record itself is damaged.
 */
export function recoveryStart(call: Call, known: Session | null): Start | null {
  const session = known ?? sessionOf(firstRecord(call.identity));
  const startIn = (directory: string, script?: string): Start => ({ session, directory, reason: "recovery", script });
  const workdir = call.workdir || process.env.CDSH_WORKDIR;
  if (workdir?.startsWith("/") && isDirectory(workdir)) return startIn(workdir);

  const script = call.script ?? "";
  const [command] = parseCommands(script) ?? [];
  if (command === undefined || command.inSubshell) return null;
  const target = literalTarget(command);
  if (target?.startsWith("/") && isDirectory(target) && leadsWithAnd(script, command)) return startIn(target);
  if (!isLone(script, command)) return null;
  if (isCdshCommand(command)) return startIn(isDirectory(callerDirectory()) ? callerDirectory() : "/");
  if (!changesDirectory(command)) return null;

  const broken = known && sessionPosition(known.record, call.config).directory;
  if (broken && isDirectory(broken)) return startIn(broken);
  if (target === null || target.startsWith("/")) return startIn("/");
  // The shell cannot start in a directory that is gone, so `cd ..` is worked out here.
  const meant = broken && resolve(broken, target);
  return meant && isDirectory(meant) ? startIn(meant, "cd .") : null;
}

/** Not shell mode or `run`, which would start work in a directory that nobody chose. */
function isCdshCommand({ words: [program, name] }: SimpleCommand): boolean {
  return basename(program?.literal ?? "") === "cdsh" && isCommandName(name?.literal ?? "") && name?.literal !== "run";
}
