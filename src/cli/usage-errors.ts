import { CdshError, EXIT } from "../system/errors.ts";
import { findProgram } from "../system/files.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { type CliCommand, nameOf } from "./command.ts";
import { didYouMean, guessCommands } from "./guesses.ts";
import { beforeDoubleDash } from "./yargs.ts";

// Words the error for a command line that yargs has rejected. Common mistakes get advice in place of its message.

const NAMES_SESSION = "name the session with --session ID.";
/** The advice for each command that is often given an operand by mistake, as in `cdsh setup HOST`. */
const ADVICE_ON_OPERAND: Record<string, string> = {
  run: "put -- before the agent's name, as in `cdsh run -- AGENT`.",
  exec: "put -- before the program's name, as in `cdsh exec -- ls`.",
  setup: "setup wires up every host. For one, run `cdsh init HOST`.",
  completion: "completion takes no shell's name. It prints the script for $SHELL.",
  status: NAMES_SESSION,
  history: NAMES_SESSION,
  "session close": NAMES_SESSION,
};

/** The arguments before `--`, without the global option `--session`, which may stand anywhere. */
export function commandWords(args: string[]): string[] {
  return beforeDoubleDash(args).filter((word, at) => !/^--session(=|$)/.test(word) && args[at - 1] !== "--session");
}

export function usageError(args: string[], commands: CliCommand[], message: string): CdshError {
  const words = commandWords(args);
  const path: string[] = [];
  let choices: CliCommand[] | undefined = commands;
  while (choices) {
    const command: CliCommand | undefined = choices.find((each) => nameOf(each) === words[path.length]);
    if (command === undefined) break;
    path.push(nameOf(command));
    choices = command.subcommands;
  }
  const commandName = path.join(" ");
  const rest = words.slice(path.length);
  const hasOperand = rest.length > 0 && !args.includes("--") && (commandName === "run" || !rest[0]?.startsWith("-"));
  const operandAdvice = hasOperand ? ADVICE_ON_OPERAND[commandName] : undefined;
  const advice = choices ? adviceOnCommand(commandName, rest, choices.map(nameOf)) : operandAdvice;
  return new CdshError(
    `${advice ?? plainMessage(message)}\nSee \`${["cdsh", ...path, "--help"].join(" ")}\`.`,
    EXIT.usage,
  );
}

/** `words` should have started with one of `names`, the commands of `group`. */
function adviceOnCommand(group: string, words: string[], names: string[]): string | undefined {
  const [word] = words;
  if (word === undefined) return `name a command: ${names.join(", ")}.`;
  if (word.startsWith("-")) {
    const command = words.find((each) => names.includes(each));
    if (command === undefined) return group === "" ? `there is no option ${printable(word)}.` : undefined;
    return `put options after the command, as in \`cdsh ${`${group} ${command}`.trim()} ${printable(word)}\`.`;
  }
  const missing = `there is no command \`${printable(`${group} ${word}`.trim())}\`.`;
  const guesses = guessCommands(group, word, names);
  if (guesses.length > 0) return `${missing} ${didYouMean(guesses)}`;
  // Any other word after `worktree` is a branch, so the fault lies elsewhere.
  if (group === "worktree") return undefined;
  if (group !== "") return `${missing} There are ${names.join(", ")}.`;
  if (findProgram(word, process.env.PATH) === null) return missing;
  const program = suggestedWord(word);
  return `${missing} \`cdsh run -- ${program}\` starts an agent, and \`cdsh exec -- ${program}\` runs any other program.`;
}

/** Rewords those of yargs's messages that speak of its internals. */
function plainMessage(message: string): string {
  if (message.startsWith("Not enough non-option arguments")) return "a name is missing.";
  const [, option, needed] = /^Implications failed:\s*(\S+) -> (\S+)/.exec(message) ?? [];
  return option ? `--${option} needs --${needed}.` : message;
}
