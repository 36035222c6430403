import type { Start } from "../script/visits.ts";
import { canEnter, sessionPosition } from "../session/directory.ts";
import { inheritsOldPwd } from "../system/real-shell.ts";
import type { Variables } from "../system/replace-process.ts";
import { printable, suggestedWord } from "../system/text.ts";
import type { Call } from "./call.ts";
import { byteWord, plainCd, prefixed } from "./words.ts";

const LOOKS_BACK = /OLDPWD|~-|\b(cd|pushd)\s[^\n;&|]*?-["']?(\s|$|[;&|)])/;
const CLOSING_NAME = /(?:^|[;&\n])\s*([\w.:-]+)(?:[ \t][^;&|\n]*)?[;\s]*$/;

/** The script with the words that must come before it. `typed` is what the agent wrote. */
export function withOpeningWords(call: Call, start: Start, script: string, variables: Variables): string {
  const { shell, readsStartUp } = call;
  const typed = call.script ?? "";
  const enter = `${plainCd(shell, start.directory)} || exit 125`;
  const words: string[] = [];
  // A start-up file may change directory.
  if (readsStartUp) words.push(`[ . -ef ${byteWord(start.directory, suggestedWord)} ] || ${enter}`);
  // Only when it is asked for: bash looks OLDPWD up as it starts, which would hang on a dead mount.
  if (LOOKS_BACK.test(typed)) {
    const { previous } = start.session.record;
    // The host's own OLDPWD is nowhere that this session has been.
    variables.OLDPWD = previous;
    const isLost = previous !== null && (readsStartUp || !inheritsOldPwd(call.shellPath));
    if (isLost && canEnter(previous)) words.push(plainCd(shell, previous), enter);
  }
  // Values travel in that variable, where no list of processes shows them. The code that it holds first removes it.
  if (call.restores) words.push('eval "${CDSH_ENVIRONMENT-}"');
  const opening = words.length > 0 ? [`{ ${words.join("; ")}; } >/dev/null 2>&1`] : [];
  const all = [...opening, ...functionWarning(call, start)];
  return all.length > 0 ? prefixed(all.join(" && "), script) : script;
}

/** Worktree tools move by a function or alias from a start-up file, which only the shell can see. */
function functionWarning({ script, config, wrapped, readsStartUp }: Call, { session }: Start): string[] {
  const follow = wrapped?.follow ?? config.follow;
  const name = follow === "last" ? CLOSING_NAME.exec(script?.slice(-4096) ?? "")?.[1] : undefined;
  if (!name || /^(cd|pushd|popd)$/.test(name) || !(readsStartUp || `BASH_FUNC_${name}%%` in process.env)) return [];
  const stays = `the session stays in ${printable(sessionPosition(session.record, config).directory)}`;
  const line = byteWord(`cdsh: ${name} changes directory only for this command; ${stays}`);
  const shown = `typeset -f -- ${name} || alias -- ${name}`;
  const check = `if ${shown}; then case $(${shown}) in *[!_[:alnum:]]cd\\ *|*pushd\\ *) printf '%s\\n' ${line} >&9;; esac; fi`;
  return [`{ ${check}; } 9>&2 >/dev/null 2>&1`];
}
