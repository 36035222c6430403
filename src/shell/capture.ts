import { changesDirectory, commandNameOf } from "../script/directory-commands.ts";
import type { Script, SimpleCommand } from "../script/parser.ts";
import { mayCloseStderr, mentionsLastCommand } from "../script/tokens.ts";
import type { Config } from "../session/config.ts";
import type { Opening } from "../session/types.ts";
import { ENTRIES } from "../system/entries.ts";
import { type ByteString, shellQuote } from "../system/text.ts";
import { byteWord, prefixed, preservingLastArgument } from "./shell-code.ts";

// Adds the code by which the shell reports a `cd`.
//
// cdsh has become the shell by the time a `cd` runs, so the script gets one function, which calls cdsh again if the
// directory has changed. What is added holds no newline, which keeps line numbers, and runs with stdout and stderr
// closed off, which hides it from `set -x` and DEBUG traps. Descriptor 9 carries the real stderr past that.

/** What a call knew when it began. The values travel in the script, because the command may change any variable. */
export interface CallSnapshot {
  opening: Opening;
  state: string;
  config: Config;
  call: { id: string; revision: number };
  /** The host runs the command in a subshell, so `$$` is not the shell that reports. */
  inSubshell: boolean;
  /** If true, a final directory that no longer exists is an error. If false, the session then just stays. */
  endsInCd: boolean;
}

/** The exit code of `--cdsh-moved` when it has said why. Any other failure is a crash. */
export const NOT_SAVED = 3;

export interface CaptureRequest {
  text: ByteString;
  script: Script;
  snapshot(): CallSnapshot;
  /** The directory is reported even if the command ends where it began. */
  isForced: boolean;
  isZsh: boolean;
  /** The shell may start with functions, any of which could change directory. */
  mayHaveFunctions: boolean;
  /** An exit trap that the host has set, and that must still run. */
  hostTrap?: string;
}

/** `length` characters at `at` are replaced. */
interface Edit {
  at: number;
  text: string;
  length?: number;
}

const EDIT_LIMIT = 32;
const RUNS_UNSEEN_CODE = ["source", ".", "eval", null];
const EXITS = ["exit", "return", "logout"];

/** For follow mode `last`: adds a report after each `cd` that may end the script. Null if there are too many. */
export function captureClosingCd(capture: CaptureRequest): string | null {
  const closing = capture.script.commands.filter((command) => command.isClosing && changesDirectory(command));
  if (closing.length === 0) return capture.text;
  if (closing.length > EDIT_LIMIT) return null;
  const edits = closing.flatMap(({ start, end }) => [
    { at: start, text: "{ " },
    { at: end, text: `; ${reportCode(capture, 1)}; }` },
  ]);
  return prefixed(`{ ${defineReporter(capture, '[ "$1" != 0 ]')}; } 2>/dev/null`, edited(capture.text, edits));
}

/** For follow mode `always`: reports from an exit trap, and adds more reports where that trap would not run. */
export function captureAnyChange(capture: CaptureRequest): string {
  const { text, script, hostTrap, mayHaveFunctions } = capture;
  const commands = script.commands.filter(({ inSubshell }) => !inSubshell);
  const hasUnseenCode = commands.some((command) => RUNS_UNSEEN_CODE.includes(commandNameOf(command)));
  if (!hasUnseenCode && !mayHaveFunctions && !commands.some(changesDirectory)) return text;

  const mayLoseTrap = hasUnseenCode || commands.some((command) => commandNameOf(command) === "trap");
  const beforeLast = beforeLastCommand(capture, mayLoseTrap);
  const innerEdits = commands.flatMap((command) => editsOf(capture, command, mayLoseTrap));
  const edits = innerEdits.length > EDIT_LIMIT ? [] : innerEdits;
  if (beforeLast) edits.push(beforeLast);
  else if (mayLoseTrap && script.end !== null) edits.push({ at: script.end, text: `; ${reportCode(capture, 1)}` });
  // `own-trap` is an unused argument, by which the code of `beforeLastCommand` recognises this trap.
  const onExit = `{ __cdsh 0 1 own-trap || exit 1; } ${silencingRedirections(text)}${hostTrap ? `; ${hostTrap}` : ""}`;
  return prefixed(
    `{ ${preservingLastArgument(`${defineReporter(capture)}; trap ${shellQuote(onExit)} EXIT`)}; } 2>/dev/null`,
    edited(text, edits),
  );
}

/** Code that defines `__cdsh`. It returns the status `$1`, or `$2` in place of 0 if the move cannot be saved. */
function defineReporter({ snapshot, isForced }: CaptureRequest, skipCondition?: string): string {
  const crashed = shellQuote("cdsh: the move was not saved: cdsh cannot start under this command's limits.");
  const body = [
    `if ${skipCondition ? `${skipCondition} || ` : ""}[ "$PWD" = "$__cdsh_at" ]; then return "$1"; fi`,
    "__cdsh_at=$PWD",
    `${byteWord(process.execPath)} ${ENTRIES.recordMove} ${byteWord(JSON.stringify(snapshot()))} "$$" && return "$1"`,
    `[ "$?" = ${NOT_SAVED} ] || echo ${crashed} >&9`,
    'return "$(($1 ? $1 : $2))"',
  ];
  // Unlike an assignment, a loop leaves `$_` and PIPESTATUS as they are.
  return `for __cdsh_at in "${isForced ? "" : "$PWD"}"; do __cdsh() { ${body.join("; ")}; }; done`;
}

/** Code that calls `__cdsh`, and preserves `$?`. `&& :` keeps a failure from firing ERR twice, and restores `$_`. */
function reportCode({ text, isZsh }: CaptureRequest, statusIfUnsaved: 0 | 1): string {
  // zsh leaves the redirections of a script's last command in place, where they would silence an exit trap.
  const restore = isZsh ? " && { }" : "";
  return `{ __cdsh "$?" ${statusIfUnsaved} "\${_-}" && : "\${_-}"; } ${silencingRedirections(text)}${restore}`;
}

function silencingRedirections(script: string): string {
  // A closed descriptor cannot be copied.
  return `${mayCloseStderr(script) ? "9>/dev/null" : "9>&2"} >/dev/null 2>&1`;
}

/** The edits that add a report to a `trap`, or before an `exec` or an exit that may bypass the exit trap. */
function editsOf(capture: CaptureRequest, command: SimpleCommand, mayLoseTrap: boolean): Edit[] {
  const name = commandNameOf(command) ?? "";
  if (name === "trap") return trapEdits(capture, command);
  const replacesShell = name === "exec" && command.words.length > 1;
  const mayExitWithoutTrap = mayLoseTrap && EXITS.includes(name);
  if (!replacesShell && !mayExitWithoutTrap) return [];
  return [
    { at: command.start, text: `{ ${reportCode(capture, 0)}; ` },
    { at: command.end, text: "; }" },
  ];
}

/** A script's own exit trap replaces cdsh's, so the report is put at the start of its action. */
function trapEdits(capture: CaptureRequest, { words }: SimpleCommand): Edit[] {
  const [action, ...signals] = words.slice(1).filter(({ literal }) => literal !== "--");
  const isExit = signals.map(({ literal }) => /^(0|EXIT)$/i.test(literal ?? ""));
  if (!action || !isExit.includes(true) || /^-./.test(action.literal ?? "")) return [];
  const isReset = action.literal === "-";
  if ((isReset || action.literal === "") && isExit.includes(false)) return [];
  return [
    { at: action.start, text: shellQuote(`${reportCode(capture, 0)}; `), length: isReset ? action.raw.length : 0 },
  ];
}

/**
 * The edit that reports and removes the exit trap before the last command, if that is a program, which cannot move the
 * shell. Only a shell without an exit trap replaces itself with its last command, so that signals reach the program.
 */
function beforeLastCommand(
  { text, script: { commands }, hostTrap, isZsh }: CaptureRequest,
  mayLoseTrap: boolean,
): Edit | null {
  const last = commands.at(-1);
  const name = last?.lastAfter && commandNameOf(last);
  // With CDSH_RELAY the report is printed in the output. It must come last: hosts keep only the end of a long output.
  if (!last || !name || hostTrap !== undefined || process.env.CDSH_RELAY) return null;
  if (changesDirectory(last) || [...RUNS_UNSEEN_CODE, ...EXITS, "trap", "exec"].includes(name)) return null;
  if (commands.some(({ inFunction }) => inFunction === name)) return null;
  if (mentionsLastCommand(text.slice(last.start))) return null;
  const word = shellQuote(name);
  if (word.includes("\n")) return null;
  const untrapIfOurs = isZsh ? ":" : "case $(trap -p EXIT) in *own-trap*) trap - EXIT;; esac";
  const untrap = mayLoseTrap ? untrapIfOurs : "trap - EXIT";
  const statusForOperator = last.lastAfter === "||" ? "! :" : ":";
  // If the move is not saved the trap stays, to fail the call.
  const reportNow = `if __cdsh 0 1; then ${untrap}; else __cdsh() { return "$(($1 ? $1 : $2))"; }; fi`;
  const code = `{ typeset -f -- ${word} || alias -- ${word} || ${reportNow}; ${statusForOperator}; }`;
  return { at: last.start, text: `${code} ${silencingRedirections(text)} ${last.lastAfter} ` };
}

function edited(script: string, edits: Edit[]): string {
  let result = "";
  let copied = 0;
  for (const { at, text, length = 0 } of edits.toSorted((a, b) => a.at - b.at)) {
    result += script.slice(copied, at) + text;
    copied = at + length;
  }
  return result + script.slice(copied);
}
