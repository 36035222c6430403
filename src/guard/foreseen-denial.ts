import { gitCallOf, mayChangeCheckout } from "../git/calls.ts";
import { type Program, pathFrom, programsOf } from "../script/programs.ts";
import type { Guard } from "../session/guard-record.ts";
import type { Session } from "../session/session.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { tell } from "../system/stdio.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { checkAccess, nameOfGuard } from "./check.ts";

const WRITE_EVERY_OPERAND = ["touch", "mkdir", "rm", "rmdir", "mv", "tee", "truncate"];
const WRITE_LAST_OPERAND = ["cp", "ln"];
const PATH_LIMIT = 50;

/**
 * The kernel says only "Permission denied", and cdsh is gone by then. Where the text shows a write that the guard will
 * refuse, that is said first. The script holds one character a byte.
 */
export function foreseeDenial(session: Session, guard: Guard, script: string, start: string): void {
  const programs = programsOf(script, start) ?? [];
  for (const program of programs) refuseStrayGit(guard, program);
  // One that sends its errors elsewhere expects them.
  const paths = programs
    .filter(({ hidesErrors }) => !hidesErrors)
    .flatMap((program) => written(program).flatMap((path) => pathFrom(program.directory, path) ?? []));
  try {
    for (const path of paths.slice(0, PATH_LIMIT)) if (!path.startsWith("/dev/")) checkAccess(session, "write", path);
  } catch (error) {
    tell(errorMessage(error).replace("\n", " "));
  }
}

/** The kernel cannot stop this: every checkout's HEAD and index lie in the git directory that they share. */
function refuseStrayGit(guard: Guard, program: Program): void {
  const call = guard.worktree === null ? null : gitCallOf(program);
  const other = call?.checkouts.find((root) => guard.otherCheckouts.includes(root));
  if (!call || !other || !mayChangeCheckout(call)) return;
  const wayOut = guard.isFence ? ` If that is meant, first run \`cd ${suggestedWord(other)}\` on its own.` : "";
  throw new CdshError(
    `the ${nameOfGuard(guard)} does not allow \`git ${printable(call.verb)}\` in another checkout, ${printable(other)}.\n` +
      `This session's worktree is ${printable(guard.worktree ?? "")}.${wayOut}`,
  );
}

function written({ name, args, outputs }: Program): (string | null)[] {
  // After an option that takes a value, operands cannot be told from values.
  const takesValue = (word: string | null): boolean =>
    word === "-t" || (/^-(\w*[dmrst]$|-)/.test(word ?? "") && name !== "rm" && name !== "cp");
  const operands = args.some(takesValue) ? [] : args.filter((word) => !word?.startsWith("-"));
  if (WRITE_EVERY_OPERAND.includes(name ?? "")) return [...outputs, ...operands];
  return WRITE_LAST_OPERAND.includes(name ?? "") && operands.length > 1 ? [...outputs, ...operands.slice(-1)] : outputs;
}
