import { git } from "../checkout/git.ts";
import { listCheckouts } from "../checkout/listing.ts";
import { findRepository } from "../checkout/repository.ts";
import { callerDirectory } from "../session/directory.ts";
import { attempt } from "../system/errors.ts";
import { printable } from "../system/text.ts";
import { listChanges } from "../undo/history.ts";

// yargs offers commands and options. This file adds the words that only the repository knows.

const MAX_DESCRIPTION_LENGTH = 80;
const MAX_CHANGES_OFFERED = 30;
/** The shell puts a word on the command line as it is, so none is offered that would need quotes. */
const UNQUOTED_WORD = /^[\p{L}\p{N}\p{M}_/.,@%+-]+$/u;
const OPTION_WITH_VALUE = /^(--(session|from|into|check|message|path|worktree)|-m)$/;

type Offer = [word: string, description?: string];

/** `words` is the command line up to the word being typed, and `fromYargs` is what yargs offers there. */
export function completions(words: string[], fromYargs: string[]): string[] {
  const [current = "", previous = ""] = words.toReversed();
  // The slice drops the program's name, so `words[at]` is the word before `word`.
  const positionals = words
    .slice(1, -1)
    .filter((word, at) => !word.startsWith("-") && !OPTION_WITH_VALUE.test(words[at] ?? ""));
  // yargs offers a default command as `$0`.
  const yargsOffers = fromYargs.filter((line) => !line.startsWith("$0"));
  if (current.startsWith("-") || words.slice(0, -1).includes("--")) return yargsOffers;
  // Errors are dropped, since a message would be printed in the middle of the command line.
  const candidates = attempt(() => offersAfter(positionals, previous)) ?? [];
  const offers = candidates.filter(([word]) => UNQUOTED_WORD.test(word) && !positionals.slice(2).includes(word));
  const commands = OPTION_WITH_VALUE.test(previous) ? [] : yargsOffers.filter((line) => !line.startsWith("-"));
  return offers.length > 0 ? [...commands, ...offers.map(withDescription)] : yargsOffers;
}

function offersAfter([command, action, ...rest]: string[], previous: string): Offer[] {
  const repository = findRepository(callerDirectory());
  if (repository === null) return [];
  const { commonDirectory } = repository;
  const refsIn = (...namespaces: string[]): Offer[] =>
    git(commonDirectory, ["for-each-ref", "--format=%(refname:lstrip=2)", ...namespaces.map((name) => `refs/${name}`)])
      .split("\n")
      .filter((name) => !name.endsWith("/HEAD"))
      .map((name) => [name]);
  if (previous === "--into") return refsIn("heads");
  if (previous === "--from") return refsIn("heads", "remotes", "tags");
  if (previous === "--worktree" && command === "run") return refsIn("heads", "remotes");
  if (OPTION_WITH_VALUE.test(previous)) return [];
  if ((command === "undo" || command === "changes") && action === undefined) {
    const changes = listChanges({ repository: commonDirectory }).take(MAX_CHANGES_OFFERED);
    return [...changes].map(({ id, call }) => [String(id), call?.command]);
  }
  if (command !== "worktree" || (rest.length > 0 && action !== "remove")) return [];
  if (action === undefined || action === "add") return refsIn("heads", "remotes");
  if (!["diff", "land", "remove"].includes(action)) return [];
  const checkouts = listCheckouts(commonDirectory).filter(({ isMain }) => !isMain || action === "diff");
  return checkouts.map(({ branch, root }) => [branch ?? root, root]);
}

/** Adds the description in the form that the user's shell expects, which is detected as yargs detects it. */
function withDescription([word, description]: Offer): string {
  const { SHELL = "", ZSH_NAME = "" } = process.env;
  if (!description) return word;
  const text = printable(description).slice(0, MAX_DESCRIPTION_LENGTH);
  if (SHELL.includes("fish")) return `${word}\t${text}`;
  return `${SHELL}${ZSH_NAME}`.includes("zsh") ? `${word}:${text}` : word;
}
