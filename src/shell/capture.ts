import { changesDirectory, nameOf } from "../script/directory-commands.ts";
import type { SimpleCommand } from "../script/parser.ts";
import { shellQuote, suggestedWord } from "../system/text.ts";
import type { Ticket } from "./record-move.ts";

// cdsh has become the shell by the time a `cd` runs, so the script is made to call cdsh again. What is added holds no
// newline, which keeps line numbers, and runs with stdout and stderr closed off, which hides it from `set -x` and
// DEBUG traps. Descriptor 9 carries the real stderr past that.

const SILENCED = "9>&2 >/dev/null 2>&1";
const RUNS_UNSEEN_CODE = ["source", ".", "eval", null];

/** Follow mode `last`. */
export function captureClosingCd(script: string, commands: SimpleCommand[], ticket: Ticket): string {
  return recordAfter(
    script,
    commands.filter((command) => command.isClosing && changesDirectory(command)),
    ticket,
  );
}

/** Follow mode `always`. */
export function captureAnyChange(
  script: string,
  all: SimpleCommand[],
  ticket: Ticket,
  mayHaveFunctions: boolean,
): string {
  const commands = all.filter(({ inSubshell }) => !inSubshell);
  const movers = commands.filter((command) => changesDirectory(command) || RUNS_UNSEEN_CODE.includes(nameOf(command)));
  if (ticket.inSubshell) return recordAfter(script, movers, ticket);
  if (movers.length === 0 && !mayHaveFunctions) return script;

  // An exit trap sees every way of moving, and reports once. Where the script could replace the trap or the shell
  // itself, each command that may move reports as well.
  const names = commands.map(nameOf);
  const mayLoseTrap = names.some((name) => name === "trap" || name === "exec" || RUNS_UNSEEN_CODE.includes(name));
  const body = mayLoseTrap ? recordAfter(script, movers, ticket) : script;
  if (names.includes("trap")) return body;
  const unmoved = ticket.start === null || ticket.start.includes("\n") ? "" : `[ "$PWD" = ${word(ticket.start)} ] || `;
  const onExit = `{ ${unmoved}${recorder(ticket)} 0 "$$" 2>&9 || exit 1; } ${SILENCED}`;
  return `{ trap ${shellQuote(onExit)} EXIT; } 2>/dev/null; ${body}`;
}

/** Makes `previous` the shell's old directory by going through it. */
export function previousDirectoryPrefix(previous: string, directory: string): string {
  return `{ cd ${word(previous, suggestedWord)}; cd ${word(directory, suggestedWord)} || exit 125; } >/dev/null 2>&1; `;
}

/** The recorder exits with the status that it is given. `&& :` keeps a failure from firing ERR twice, and restores `$_`. */
function recordAfter(script: string, commands: SimpleCommand[], ticket: Ticket): string {
  // zsh leaves the redirections of a script's last command in place, where they would silence an exit trap.
  const restore = ticket.isZsh ? " && { }" : "";
  const report = `{ ${recorder(ticket)} "$?" "$$" "\${_-}" 2>&9 && : "\${_-}"; } ${SILENCED}${restore}`;
  let result = "";
  let copied = 0;
  for (const { start, end } of commands) {
    result += `${script.slice(copied, start)}{ ${script.slice(start, end)}; ${report}; }`;
    copied = end;
  }
  return result + script.slice(copied);
}

function recorder(ticket: Ticket): string {
  return `${word(process.execPath)} --cdsh-record ${word(JSON.stringify(ticket))}`;
}

function word(text: string, quote: (text: string) => string = shellQuote): string {
  return Buffer.from(quote(text)).toString("latin1");
}
