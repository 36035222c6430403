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
export function withOpeningWords(call: ShellCall, script: string, variables: Variables): string {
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
  // CDSH_ENVIRONMENT holds code that sets the environment again, so that no value shows in a list of processes.
  if (call.restores) words.push('eval "${CDSH_ENVIRONMENT-}"');
  const warning = functionWarning(call);
  if (words.length + warning.length === 0) return script;
  const errors = warning.length > 0 ? "9>&2 " : "";
  return prefixed(`{ ${preservingLastArgument([...words, ...warning].join("; "))}; } ${errors}>/dev/null 2>&1`, script);
}

/**
 * Code that warns if the last command is a function or alias with a `cd` in it, as worktree tools define in start-up
 * files. Only the shell can see such a definition.
 */
function functionWarning(call: ShellCall): string[] {
  const last = call.command.script?.commands.at(-1);
  const name =
    call.follow === "last" && last?.isClosing && !last.inSubshell && !changesDirectory(last) && commandNameOf(last);
  if (!name || !(call.readsStartUp || `BASH_FUNC_${name}%%` in process.env) || !/^[\w.:-]+$/.test(name)) return [];
  const line = byteWord(`cdsh: ${name} changes directory only for this command; ${staysLine(call)}`);
  const showDefinition = `typeset -f -- ${name} || alias -- ${name}`;
  return [
    `if ${showDefinition}; then case $(${showDefinition}) in *[!_[:alnum:]]cd\\ *|*pushd\\ *) printf '%s\\n' ${line} >&9;; esac; fi`,
  ];
}

/** A `cd` that no function of the user's can take over. */
function plainCd(shellPath: string, directory: string): string {
  const isPlainSh = !/^(ba|z)sh/.test(basename(shellPath));
  return `${isPlainSh ? "command" : "builtin"} cd ${byteWord(directory, isPlainSh ? shellQuote : suggestedWord)}`;
}
