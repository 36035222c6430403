import { basename, resolve } from "node:path";
import type { HostCommand } from "../adapter/contract.ts";
import { type FollowRule, followRule, staysLine } from "../call/follow.ts";
import type { Call } from "../call/start.ts";
import { changesDirectory, endsInCd, literalTarget, nameOf } from "../script/directory-commands.ts";
import { mentionsPreviousDirectory } from "../script/tokens.ts";
import { callerDirectory, canEnter, defaultPosition } from "../session/directory.ts";
import { stateDirectory } from "../session/locations.ts";
import { isAlias, type Opening } from "../session/session.ts";
import { uniqueName } from "../system/atomic.ts";
import { isDirectory } from "../system/files.ts";
import { processDirectory } from "../system/native-files.ts";
import { inheritsOldPwd, isBourneShell } from "../system/real-shell.ts";
import type { Variables } from "../system/replace-process.ts";
import { exitWith, tell } from "../system/stdio.ts";
import { shellQuote, suggestedWord, toText } from "../system/text.ts";
import {
  byteWord,
  type Capture,
  captureAnyChange,
  captureClosingCd,
  keepingLastArgument,
  prefixed,
  type Ticket,
} from "./capture.ts";

// Writes the text that the real shell gets. What is to happen has been decided in src/call.

export interface ShellCall extends Call {
  opening: Opening;
  shellPath: string;
  /** The shell runs a file of the user's before the command. */
  readsStartUp: boolean;
  /** The script must set the directory's environment again, after a start-up file or a host's snapshot. */
  restores: boolean;
  hasEnvironment: boolean;
  /** Set when the command is the agent's part of a host's wrapper. */
  wrapped: HostCommand | null;
}

/** Linux takes no longer argument. */
const ARGUMENT_LIMIT = 131_071;

/** A command that cannot move the session, and needs no words before it, comes back as it is. */
export async function finalScript(call: ShellCall, variables: Variables): Promise<string> {
  if (!isBourneShell(call.shellPath)) return forOtherShell(call);
  const rule = followRule(call);
  const target = rule.isLoneCd && rule.mode !== "never" ? certainTarget(call) : null;
  // Saving the move now spares the shell a second start of cdsh.
  if (target !== null) await saveMove(call, target);
  const visit = rule.isVisit ? { from: call.directory, endsInCd: endsInCd(call.command) } : undefined;
  const wrap = (text: string): string => call.wrapped?.wrap(text, visit) ?? text;
  const text = withOpeningWords(call, target === null ? withCapture(call, rule) : call.command.text, variables);
  const whole = wrap(text);
  if (whole.length <= ARGUMENT_LIMIT || text === call.command.text) return whole;
  tell(staysLine(call, "this command is too long to be followed"));
  return wrap(call.command.text);
}

/** No code can be added, so a lone `cd` is saved beforehand, and nothing else moves the session. */
async function forOtherShell(call: ShellCall): Promise<string> {
  const { dialectOf, endsInOtherCd, loneCdTarget } = await import("../script/plain-cd.ts");
  const { text } = call.command;
  const given = loneCdTarget(toText(text), dialectOf(call.shellPath));
  const target = given === "-" ? call.session.record.previous : given && resolve(call.directory, given);
  const follows = call.reason === "recovery" || (call.follow !== "never" && !isAlias(call.session));
  const isMove = follows && target && canEnter(target);
  if (isMove) await saveMove(call, target);
  else if (endsInOtherCd(text))
    tell(
      staysLine(
        call,
        follows && !target ? `in ${basename(call.shellPath)} only a lone cd to a plain path is followed` : undefined,
      ),
    );
  // A new shell has no previous directory of its own.
  const script = isMove && given === "-" ? "cd ." : text;
  return call.wrapped?.wrap(script) ?? script;
}

/** Where a lone `cd` will arrive, when no start-up file, variable or host's wrapper has a say in that. */
function certainTarget(call: ShellCall): string | null {
  const [cd] = call.command.script?.commands ?? [];
  const [name, operand, more] = cd?.words ?? [];
  const isPlain = cd && name?.raw === "cd" && name.start === cd.start && operand?.literal && !more;
  if (!isPlain || call.command.text.includes(">") || call.reason === "recovery" || call.guard || call.wrapped)
    return null;
  if (mayHaveFunctions(call) || call.hasEnvironment || process.env.CDPATH || process.env.SHELLOPTS) return null;
  const given = operand.raw === "-" ? call.session.record.previous : literalTarget(cd);
  // The shell checks each folder before a `..`, and takes that from the name that it was started under.
  if (given === null || /[^./].*\.\./.test(given) || callerDirectory() !== processDirectory()) return null;
  const target = resolve(call.directory, given);
  return canEnter(target) ? target : null;
}

async function saveMove(call: ShellCall, target: string): Promise<void> {
  try {
    await (await import("./record-move.ts")).announceMove(ticketFor(call, true), target);
  } catch (error) {
    exitWith(error, 1);
  }
}

function withCapture(call: ShellCall, { mode, isLoneCd, remark }: FollowRule): string {
  const { text, script } = call.command;
  if (remark) tell(remark);
  if (script === null || mode === "never") return text;
  const needsClosingCd = mode === "last" || isLoneCd;
  const capture: Capture = {
    text,
    script,
    ticket: () => ticketFor(call, needsClosingCd),
    isForced: isLoneCd || (call.reason === "recovery" && script.commands.some(changesDirectory)),
    isZsh: basename(call.shellPath).startsWith("zsh"),
    hostTrap: call.wrapped?.subshellTrap,
  };
  const captured = needsClosingCd ? captureClosingCd(capture) : captureAnyChange(capture, mayHaveFunctions(call));
  if (captured === null) tell(staysLine(call, "this command has too many ways to end in a cd"));
  return captured ?? text;
}

function ticketFor({ opening, config, wrapped, session: { record } }: ShellCall, endsInCd: boolean): Ticket {
  return {
    opening: { ...opening, workspace: isDirectory(record.workspace) ? record.workspace : undefined },
    state: stateDirectory(),
    config: { ...config, defaultDir: defaultPosition(record, config)?.directory ?? null },
    call: { id: uniqueName(), revision: record.revision },
    inSubshell: wrapped?.subshellTrap !== undefined,
    endsInCd,
  };
}

/** Whether the shell may start with functions, any of which could change directory. */
function mayHaveFunctions({ readsStartUp, wrapped }: ShellCall): boolean {
  return (
    readsStartUp || wrapped?.hasFunctions || Object.keys(process.env).some((name) => name.startsWith("BASH_FUNC_"))
  );
}

function withOpeningWords(call: ShellCall, script: string, variables: Variables): string {
  const { shellPath, readsStartUp, directory } = call;
  const enter = (): string => `${plainCd(shellPath, directory)} || exit 125`;
  const words: string[] = [];
  // A start-up file may change directory.
  if (readsStartUp) words.push(`[ . -ef ${byteWord(directory, suggestedWord)} ] || ${enter()}`);
  // Only when it is asked for: bash looks OLDPWD up as it starts, which would hang on a dead mount.
  if (mentionsPreviousDirectory(call.command.text)) {
    const { previous } = call.session.record;
    // The host's own OLDPWD is nowhere that this session has been.
    variables.OLDPWD = previous;
    const isLost = previous !== null && (readsStartUp || !inheritsOldPwd(shellPath));
    if (isLost && canEnter(previous)) words.push(plainCd(shellPath, previous), enter());
  }
  // Values travel in that variable, where no list of processes shows them. The code that it holds first removes it.
  if (call.restores) words.push('eval "${CDSH_ENVIRONMENT-}"');
  const warning = functionWarning(call);
  if (words.length + warning.length === 0) return script;
  const errors = warning.length > 0 ? "9>&2 " : "";
  return prefixed(`{ ${keepingLastArgument([...words, ...warning].join("; "))}; } ${errors}>/dev/null 2>&1`, script);
}

/** Worktree tools move by a function or alias from a start-up file, which only the shell can see. */
function functionWarning(call: ShellCall): string[] {
  const last = call.command.script?.commands.at(-1);
  const name = call.follow === "last" && last?.isClosing && !last.inSubshell && !changesDirectory(last) && nameOf(last);
  if (!name || !(call.readsStartUp || `BASH_FUNC_${name}%%` in process.env) || !/^[\w.:-]+$/.test(name)) return [];
  const line = byteWord(`cdsh: ${name} changes directory only for this command; ${staysLine(call)}`);
  const shown = `typeset -f -- ${name} || alias -- ${name}`;
  return [
    `if ${shown}; then case $(${shown}) in *[!_[:alnum:]]cd\\ *|*pushd\\ *) printf '%s\\n' ${line} >&9;; esac; fi`,
  ];
}

/** A `cd` that no function of the user's can take over. */
function plainCd(shellPath: string, directory: string): string {
  const isPlainSh = !/^(ba|z)sh/.test(basename(shellPath));
  return `${isPlainSh ? "command" : "builtin"} cd ${byteWord(directory, isPlainSh ? shellQuote : suggestedWord)}`;
}
