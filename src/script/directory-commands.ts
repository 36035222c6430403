import { resolve } from "node:path";
import { absolutePath, PATH_LIMIT } from "../system/paths.ts";
import { toText } from "../system/text.ts";
import type { Command } from "./command-type.ts";
import type { SimpleCommand, Word } from "./parser.ts";
import { mentionsCd } from "./tokens.ts";

// Questions about the `cd` commands of a parsed script.

/** `chdir` is zsh's and dash's. In bash it fails, and so moves nothing. */
const GO_TO_PATH = ["cd", "chdir", "pushd"];
export const CHANGE_DIRECTORY: readonly string[] = [...GO_TO_PATH, "popd"];
/** Words that may stand before a builtin. The last two are zsh's. */
const MODIFIERS = ["builtin", "command", "nocorrect", "noglob"];

function wordsAfterModifiers({ words }: SimpleCommand): Word[] {
  const nameAt = words.findIndex(({ literal }) => !MODIFIERS.includes(literal ?? ""));
  return nameAt < 0 ? [] : words.slice(nameAt);
}

/** Null when an expansion decides the name, and empty when the command only assigns or redirects. */
export function commandNameOf(command: SimpleCommand): string | null {
  const [name] = wordsAfterModifiers(command);
  if (name === undefined) return "";
  return name.raw === "[" ? name.raw : name.literal;
}

export function changesDirectory(command: SimpleCommand): boolean {
  return CHANGE_DIRECTORY.includes(commandNameOf(command) ?? "");
}

/** The directory that a `cd` or `pushd` names outright, with `~` expanded; null when only the shell can know. */
export function literalTarget(command: SimpleCommand): string | null {
  const [name, ...rest] = wordsAfterModifiers(command);
  if (!GO_TO_PATH.includes(name?.literal ?? "")) return null;
  const [operand, extra] = rest.filter(({ raw }) => !/^(-[LPe]+|--)$/.test(raw));
  if (!operand?.literal || extra || /^(-|[+-]\d+)$/.test(operand.literal)) return null;
  const target = toText(operand.literal);
  if (!operand.raw.startsWith("~")) return target.startsWith("~") ? `./${target}` : target;
  return /^~(\/|$)/.test(operand.raw) ? absolutePath(target, resolve) : null;
}

/** Whether the command may end with a `cd`. For a text that was not understood, this is a guess from its last line. */
export function endsInCd({ text, script }: Command): boolean {
  if (script === null) return /(^|[;&{\n])\s*(cd|chdir|pushd|popd)\b[^;&|\n]*[;}\s]*$/.test(text.slice(-PATH_LIMIT));
  return script.commands.some((command) => command.isClosing && changesDirectory(command));
}

/** Whether the command is a `cd` in the body of the function `name`, or defines an alias of that name with one. */
export function definesDirectoryChange(command: SimpleCommand, name: string): boolean {
  if (command.inFunction === name) return !command.inSubshell && changesDirectory(command);
  const definesAlias = ({ literal }: Word): boolean => literal?.startsWith(`${name}=`) === true && mentionsCd(literal);
  return commandNameOf(command) === "alias" && command.words.some(definesAlias);
}

/**
 * Whether an expansion says where git works, as in `git -C "$(git worktree list | …)"`. The checkout's own top and a
 * new temporary folder are no other checkout, and do not count.
 */
export function isAimedByExpansion({ text, script }: Command): boolean {
  const isHarmless = /--show-toplevel|\bmktemp\b/.test(text) && !/worktree list|--git-(common-)?dir/.test(text);
  if (isHarmless) return false;
  const expandsDirectory = (command: SimpleCommand): boolean =>
    command.words.some(({ literal, raw }, at) => {
      if (literal !== null) return false;
      const withPreviousWord = `${command.words[at - 1]?.raw} ${raw}`;
      return changesDirectory(command) || /(^| )(-C |--git-dir|--work-tree)/.test(withPreviousWord);
    });
  return script?.commands.some(expandsDirectory) === true || /\bGIT_(DIR|WORK_TREE)="?[$`]/.test(text);
}

/** Whether the command is `cd -` or its like. */
export function goesBack(command: SimpleCommand): boolean {
  return changesDirectory(command) && command.words.some(({ literal }) => literal === "-");
}

/** Whether the command is the whole script, and has no side effects. */
export function isLone(script: string, command: SimpleCommand): boolean {
  const rest = script.slice(0, command.start) + script.slice(command.end);
  return !command.hasSideEffects && /^[\s;]*$/.test(rest.replace(/#.*/g, ""));
}

/** Whether the script starts with this command followed by `&&`. */
export function leadsWithAnd(script: string, command: SimpleCommand): boolean {
  const before = script.slice(0, command.start).replace(/#.*/g, "");
  return !command.hasSideEffects && before.trim() === "" && script.slice(command.end).trimStart().startsWith("&&");
}
