import { resolve } from "node:path";
import { absolutePath } from "../system/paths.ts";
import { toText } from "../system/text.ts";
import type { Command } from "./command.ts";
import type { SimpleCommand, Word } from "./parser.ts";

/** The words from the command's real name on, past `builtin` and `command`. */
function invocation({ words }: SimpleCommand): Word[] {
  const name = words.findIndex(({ literal }) => literal !== "builtin" && literal !== "command");
  return name < 0 ? [] : words.slice(name);
}

/** Null when an expansion decides the name, and empty when the command only assigns or redirects. */
export function nameOf(command: SimpleCommand): string | null {
  const [name] = invocation(command);
  if (name === undefined) return "";
  return name.raw === "[" ? name.raw : name.literal;
}

export function changesDirectory(command: SimpleCommand): boolean {
  return ["cd", "pushd", "popd"].includes(nameOf(command) ?? "");
}

/** The directory that a `cd` or `pushd` names outright, with `~` expanded; null when only the shell can know. */
export function literalTarget(command: SimpleCommand): string | null {
  const [name, ...rest] = invocation(command);
  if (name?.literal !== "cd" && name?.literal !== "pushd") return null;
  const [operand, extra] = rest.filter(({ raw }) => !/^(-[LPe]+|--)$/.test(raw));
  if (!operand?.literal || extra || /^(-|[+-]\d+)$/.test(operand.literal)) return null;
  const target = toText(operand.literal);
  if (!operand.raw.startsWith("~")) return target.startsWith("~") ? `./${target}` : target;
  return /^~(\/|$)/.test(operand.raw) ? absolutePath(target, resolve) : null;
}

/** Whether a `cd` may end it. Of a command that was not understood, that is a guess from its last line. */
export function endsInCd({ text, script }: Command): boolean {
  if (script === null) return /(^|[;&\n])\s*(cd|pushd|popd)\b[^;&|\n]*[;\s]*$/.test(text.slice(-4096));
  return script.commands.some((command) => command.isClosing && changesDirectory(command));
}

export function goesBack(command: SimpleCommand): boolean {
  return changesDirectory(command) && command.words.some(({ literal }) => literal === "-");
}

/** Whether the command is all there is to the script, and does nothing on the side. */
export function isLone(script: string, command: SimpleCommand): boolean {
  const rest = script.slice(0, command.start) + script.slice(command.end);
  return !command.hasSideEffects && /^[\s;]*$/.test(rest.replace(/#.*/g, ""));
}

/** Whether the script starts with this command followed by `&&`. */
export function leadsWithAnd(script: string, command: SimpleCommand): boolean {
  const before = script.slice(0, command.start).replace(/#.*/g, "");
  return !command.hasSideEffects && before.trim() === "" && script.slice(command.end).trimStart().startsWith("&&");
}
