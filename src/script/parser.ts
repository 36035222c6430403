import type { AndOr, Command, Redirection, SyntaxNode, WordPart } from "unbash";
import { forEachChild, parse } from "unbash";

export interface Word {
  start: number;
  raw: string;
  /** The word without its quoting, or null when the shell would expand it. A leading `~` is left in. */
  literal: string | null;
}

export interface SimpleCommand {
  start: number;
  end: number;
  /** The name and arguments, without leading assignments or redirections. */
  words: Word[];
  /** The files that its redirections open for writing. */
  outputs: Word[];
  /** Whether it runs a substitution or opens a file. */
  hasSideEffects: boolean;
  /** In a subshell, pipeline, substitution or background job, where a `cd` cannot reach the top-level shell. */
  inSubshell: boolean;
  /** Where the innermost of those ends, and with it any `cd` that this command makes. */
  subshellEnd?: number;
  /** Nothing runs after it when it succeeds. */
  isClosing: boolean;
  /** Set on the script's very last command, which a shell may replace itself with: what joins it to the one before. */
  lastAfter?: "&&" | "||" | ";";
  /** The function whose body it is in. */
  inFunction?: string;
}

export interface Script {
  /** In order of their end. */
  commands: SimpleCommand[];
  /** Where another statement could be added; null when the last one runs in the background. */
  end: number | null;
}

/** Where a node stands in the script. */
type Place = Pick<SimpleCommand, "inSubshell" | "subshellEnd" | "isClosing" | "lastAfter" | "inFunction">;

class Unparsable extends Error {}

export function parseCommands(script: string): SimpleCommand[] | null {
  return parseScript(script)?.commands ?? null;
}

/** Null when the script is not understood. */
export function parseScript(script: string): Script | null {
  const commands: SimpleCommand[] = [];
  try {
    const tree = parse(script);
    collect(tree, { inSubshell: false, isClosing: true, lastAfter: ";" }, commands);
    const last = tree.commands.at(-1);
    // Words put after a last backslash would change what it means.
    if (last?.command.end === script.length && script.endsWith("\\") && !script.endsWith("\\\\")) return null;
    return { commands, end: last && !last.background ? last.command.end : null };
  } catch (error) {
    if (error instanceof Unparsable || error instanceof RangeError) return null;
    throw error;
  }
}

function collect(node: SyntaxNode, place: Place, commands: SimpleCommand[]): void {
  if (node.type === "HereDocBody") return;
  if (node.type === "Script" && node.errors?.length) throw new Unparsable();
  const before = commands.length;
  const inFunction = node.type === "Function" ? node.name.value : place.inFunction;
  forEachChild(node, (child) => collect(child, { ...placeOf(child, node, place), inFunction }, commands));
  if (node.type === "Command") commands.push(simpleCommand(node, place, commands.length > before));
  if (node.type === "CommandExpansion" && node.script?.source !== undefined) {
    // Backticks with escapes are parsed from a decoded copy, whose positions are not the script's.
    for (const command of commands.slice(before)) Object.assign(command, { start: node.pos, end: node.end });
  }
}

function placeOf(child: SyntaxNode, parent: SyntaxNode, place: Place): Place {
  const passing = { inSubshell: place.inSubshell, subshellEnd: place.subshellEnd, isClosing: false };
  const ending = { ...passing, isClosing: place.isClosing };
  const apart = { inSubshell: true, subshellEnd: child.end, isClosing: false };
  switch (parent.type) {
    case "Script":
    case "CompoundList":
      return child === parent.commands.at(-1) ? place : passing;
    case "Statement":
      return parent.background ? apart : place;
    case "AndOr": {
      const index = parent.commands.indexOf(child as AndOr["commands"][number]);
      if (index < parent.operators.length) return parent.operators.includes("&&", index) ? passing : ending;
      return { ...ending, lastAfter: place.lastAfter && parent.operators.at(-1) };
    }
    case "Pipeline":
      // `time` is a program in some shells, and `!` makes success go on to `||`: neither closes.
      return parent.commands.length > 1 ? apart : parent.prefixes.length > 0 ? passing : place;
    case "If":
    case "Elif":
      return child === parent.clause ? passing : ending;
    case "CaseItem":
      return parent.terminator?.endsWith("&") ? passing : ending;
    case "BraceGroup":
    case "Redirected":
    case "Case":
      return ending;
    case "Subshell":
    case "Coproc":
    case "CommandExpansion":
    case "ArithmeticCommandExpansion":
    case "ProcessSubstitution":
      return apart;
    default:
      return passing;
  }
}

function simpleCommand(node: Command, place: Place, runsOthers: boolean): SimpleCommand {
  const words: Word[] = [];
  for (const word of node.name ? [node.name, ...node.args] : []) {
    words.push(word.type === "Word" ? wordOf(word) : { start: word.pos, raw: word.text, literal: null });
  }
  const opened = node.redirects.filter(opensFile);
  const outputs: Word[] = [];
  for (const each of opened) {
    if (each.type === "Redirect" && each.target && each.operator.includes(">")) outputs.push(wordOf(each.target));
  }
  return { start: node.pos, end: node.end, words, outputs, hasSideEffects: runsOthers || opened.length > 0, ...place };
}

/** False when it only copies a descriptor or discards output. */
function opensFile(redirection: Redirection): boolean {
  if (redirection.type !== "Redirect") return true;
  const target = redirection.target?.value ?? "";
  return !(target === "/dev/null" || (redirection.operator.endsWith("&") && /^(\d+|-)$/.test(target)));
}

function wordOf({ pos, text, value, parts }: NonNullable<Command["name"]>): Word {
  return { start: pos, raw: text, literal: parts === undefined || parts.every(isLiteral) ? value : null };
}

function isLiteral(part: WordPart): boolean {
  return part.type === "DoubleQuoted" ? part.parts.every(isLiteral) : ["Literal", "SingleQuoted"].includes(part.type);
}
