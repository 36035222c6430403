import { changesDirectory, literalTarget, nameOf } from "../script/directory-commands.ts";
import { parseCommands, type SimpleCommand, type Word } from "../script/parser.ts";
import type { Session } from "../session/session.ts";
import { errorMessage } from "../system/errors.ts";
import { tell } from "../system/output.ts";
import { resolve } from "../system/path-text.ts";
import { absolutePath } from "../system/paths.ts";
import { checkAccess } from "./check.ts";

const WRITE_EVERY_OPERAND = ["touch", "mkdir", "rm", "rmdir", "mv", "tee", "truncate"];
const WRITE_LAST_OPERAND = ["cp", "ln"];
const PATH_LIMIT = 50;

/**
 * The kernel says only "Permission denied", and cdsh is gone by then. Where the text shows a write that the guard will
 * refuse, that is said first. The script holds one character a byte.
 */
export function warnOfDenial(session: Session, script: string, start: string): void {
  let directory: string | null = start;
  const paths: string[] = [];
  for (const command of parseCommands(script) ?? []) {
    const base: string | null = directory;
    // One that sends its errors elsewhere expects them.
    const isExpected = /\s[2&]>(?!&1)/.test(script.slice(command.start, command.end));
    for (const { literal, raw } of isExpected ? [] : written(command)) {
      const path = literal && !/^[^'"]*[*?[{]/.test(raw) ? Buffer.from(literal, "latin1").toString() : null;
      if (path && (base !== null || path.startsWith("/"))) paths.push(absolutePath(path, () => base ?? "/"));
    }
    if (!changesDirectory(command)) continue;
    const target = command.inSubshell ? null : literalTarget(command);
    directory = target !== null && (base !== null || target.startsWith("/")) ? resolve(base ?? "/", target) : null;
  }
  try {
    for (const path of paths.slice(0, PATH_LIMIT)) if (!path.startsWith("/dev/")) checkAccess(session, "write", path);
  } catch (error) {
    tell(errorMessage(error).replace("\n", " "));
  }
}

function written(command: SimpleCommand): Word[] {
  const name = nameOf(command) ?? "";
  const args = command.words.slice(1);
  // After an option that takes a value, operands cannot be told from values.
  const operands = args.some(({ raw }) => (/^-(\w*[dmrst]$|-)/.test(raw) && !/^(rm|cp)$/.test(name)) || raw === "-t")
    ? []
    : args.filter(({ raw }) => !raw.startsWith("-"));
  if (WRITE_EVERY_OPERAND.includes(name)) return [...command.outputs, ...operands];
  return WRITE_LAST_OPERAND.includes(name) && operands.length > 1
    ? [...command.outputs, ...operands.slice(-1)]
    : command.outputs;
}
