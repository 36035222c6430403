import { basename } from "node:path";
import { staysLine } from "../call/follow.ts";
import { changesDirectory, commandNameOf } from "../script/directory-commands.ts";
import { mentionsPreviousDirectory } from "../script/tokens.ts";
import { canEnter } from "../session/directory.ts";
import { inheritsOldPwd } from "../system/real-shell.ts";
import type { Variables } from "../system/replace-process.ts";
import { shellQuote, suggestedWord } from "../system/text.ts";
import type { ShellCall } from "./shell-call.ts";
import { byteWord, prefixed, preservingLastArgument } from "./shell-code.ts";

// The shell code that goes before a command, to put right what the shell's start and its start-up files have changed.

/** Also sets OLDPWD in `variables`, for a command that may use it. */
export function withPrologue(call: ShellCall, script: string, variables: Variables): string {
  const { shellPath, readsStartUp, directory } = call;
  const enter = (): string => `${plainCd(shellPath, directory)} || exit 125`;
  const statements: string[] = [];
  // A start-up file may change directory.
  if (readsStartUp) statements.push(`[ . -ef ${byteWord(directory, suggestedWord)} ] || ${enter()}`);
  // OLDPWD is set only for a command that mentions it: bash looks it up at start, and would hang on a dead mount.
  if (mentionsPreviousDirectory(call.command.text)) {
    const { previous } = call.session.record;
    // This replaces the host's own OLDPWD, which is not this session's previous directory.
    variables.OLDPWD = previous;
    const shellLosesOldPwd = previous !== null && (readsStartUp || !inheritsOldPwd(shellPath));
    if (shellLosesOldPwd && canEnter(previous)) statements.push(plainCd(shellPath, previous), enter());
  }
  // CDSH_ENVIRONMENT holds code that sets the environment again, so that no value shows in a list of processes.
  if (call.restores) statements.push('eval "${CDSH_ENVIRONMENT-}"');
  const warning = functionWarning(call);
  if (warning) statements.push(warning);
  if (statements.length === 0) return script;
  const keepStderr = warning ? "9>&2 " : "";
  return prefixed(`{ ${preservingLastArgument(statements.join("; "))}; } ${keepStderr}>/dev/null 2>&1`, script);
}

/**
 * Code that warns if the last command is a function or alias with a `cd` in it, as worktree tools define in start-up
 * files. Only the shell can see such a definition.
 */
function functionWarning(call: ShellCall): string | null {
  const last = call.command.script?.commands.at(-1);
  if (call.follow !== "last" || !last?.isClosing || last.inSubshell || changesDirectory(last)) return null;
  const name = commandNameOf(last);
  const mayBeFunction = call.readsStartUp || `BASH_FUNC_${name}%%` in process.env;
  if (!name || !mayBeFunction || !/^[\w.:-]+$/.test(name)) return null;
  const line = byteWord(`cdsh: ${name} changes directory only for this command; ${staysLine(call)}`);
  const showDefinition = `typeset -f -- ${name} || alias -- ${name}`;
  return `if ${showDefinition}; then case $(${showDefinition}) in *[!_[:alnum:]]cd\\ *|*pushd\\ *) printf '%s\\n' ${line} >&9;; esac; fi`;
}

/** A `cd` that no function of the user's can take over. */
function plainCd(shellPath: string, directory: string): string {
  const isPlainSh = !/^(ba|z)sh/.test(basename(shellPath));
  return `${isPlainSh ? "command" : "builtin"} cd ${byteWord(directory, isPlainSh ? shellQuote : suggestedWord)}`;
}
