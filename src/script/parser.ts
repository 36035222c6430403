import type { Assignment, Command, Redirection, SyntaxNode, WordPart } from "unbash";
import { forEachChild, parse } from "unbash";
import type { ByteString } from "../system/text.ts";

// Parses a text as bash, into a flat list of its simple commands and where each stands.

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
  /** Whether it runs a substitution or opens a file. */
  hasSideEffects: boolean;
  /** In a subshell, pipeline, substitution or background job, where a `cd` cannot reach the top-level shell. */
  inSubshell: boolean;
  /** Where the innermost subshell around it ends. */
  subshellEnd?: number;
  /** Nothing runs after it when it succeeds. */
  isClosing: boolean;
  /** The operator before the command. Set only on the script's very last one, which a shell may `exec`. */
  lastAfter?: "&&" | "||" | ";";
  /** Whether `||` joins it to the command before. */
  followsOr: boolean;
  /** The function whose body it is in. */
  inFunction?: string;
}

export interface Script {
  /** In order of their end. */
  commands: SimpleCommand[];
  /** Where another statement could be added; null when the last one runs in the background. */
  end: number | null;
  tree?: SyntaxNode;
}

/** Where a node stands in the script. */
type Context = Omit<SimpleCommand, "start" | "end" | "words" | "hasSideEffects">;

/** The parser reads the inside of each `$(` once more, so deep nesting is slow. */
const NESTING_LIMIT = 16;

class Unparsable extends Error {}

/** The words of each simple command without their quoting, for text that a program has written. Nothing is run. */
export function literalWords(text: string): (string | null)[][] {
  return parseScript(text as ByteString)?.commands.map(({ words }) => words.map(({ literal }) => literal)) ?? [];
}

/** Null when the script is not understood. */
export function parseScript(script: ByteString): Script | null {
  const commands: SimpleCommand[] = [];
  try {
    const tree = parse(script);
    collect(tree, { inSubshell: false, isClosing: true, followsOr: false, lastAfter: ";" }, commands);
    const last = tree.commands.at(-1);
    // Words put after a last backslash would change what it means.
    if (last?.command.end === script.length && script.endsWith("\\") && !script.endsWith("\\\\")) return null;
    return { commands, end: last && !last.background ? last.command.end : null, tree };
  } catch (error) {
    if (error instanceof Unparsable || error instanceof RangeError) return null;
    throw error;
  }
}

function collect(node: SyntaxNode, context: Context, commands: SimpleCommand[], nesting = 0): void {
  if (node.type === "HereDocBody") return;
  const depth = nesting + Number(node.type === "Script" || node.type === "ArithmeticExpansion");
  if ((node.type === "Script" && node.errors?.length) || depth > NESTING_LIMIT) throw new Unparsable();
  const before = commands.length;
  const inFunction = node.type === "Function" ? node.name.value : context.inFunction;
  const lastAnd = node.type === "AndOr" ? node.operators.lastIndexOf("&&") : -1;
  let index = 0;
  forEachChild(node, (child) =>
    collect(child, { ...contextOf(child, node, context, index++, lastAnd), inFunction }, commands, depth),
  );
  if (node.type === "Command") commands.push(simpleCommand(node, context, commands.length > before));
  if (node.type === "CommandExpansion" && node.script?.source !== undefined) {
    // Backticks with escapes are parsed from a decoded copy, whose positions are not the script's.
    for (const command of commands.slice(before)) Object.assign(command, { start: node.pos, end: node.end });
  }
}

/** `index` is the child's position in its parent. `lastAnd` is the position of the last child before a `&&`, or -1. */
function contextOf(child: SyntaxNode, parent: SyntaxNode, context: Context, index: number, lastAnd: number): Context {
  const notClosing = {
    inSubshell: context.inSubshell,
    subshellEnd: context.subshellEnd,
    isClosing: false,
    followsOr: false,
  };
  const mayClose = { ...notClosing, isClosing: context.isClosing };
  const forked = { ...notClosing, inSubshell: true, subshellEnd: child.end };
  switch (parent.type) {
    case "Script":
    case "CompoundList":
      return child === parent.commands.at(-1) ? context : notClosing;
    case "Statement":
      return parent.background ? forked : context;
    case "AndOr": {
      const followsOr = parent.operators[index - 1] === "||";
      if (index < parent.operators.length) return { ...(index <= lastAnd ? notClosing : mayClose), followsOr };
      return { ...mayClose, followsOr, lastAfter: context.lastAfter && parent.operators.at(-1) };
    }
    case "Pipeline":
      if (parent.commands.length > 1) return forked;
      // `time` is a program in some shells, and `!` makes success go on to `||`, so neither command is closing.
      return parent.prefixes.length > 0 ? notClosing : context;
    case "If":
    case "Elif":
      return child === parent.clause ? notClosing : mayClose;
    case "CaseItem":
      return parent.terminator?.endsWith("&") ? notClosing : mayClose;
    case "BraceGroup":
    case "Redirected":
    case "Case":
      return mayClose;
    case "Subshell":
    case "Coproc":
    case "CommandExpansion":
    case "ArithmeticCommandExpansion":
    case "ProcessSubstitution":
      return forked;
    default:
      return notClosing;
  }
}

function simpleCommand(node: Command, context: Context, runsOthers: boolean): SimpleCommand {
  const wordNodes = node.name ? [node.name, ...node.args] : [];
  const words = wordNodes.map((word) => (word.type === "Word" ? wordOf(word) : assignmentOf(word)));
  const hasSideEffects = runsOthers || node.redirects.some(opensFile);
  return { start: node.pos, end: node.end, words, hasSideEffects, ...context };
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

/** As an argument of `export` and its like. */
function assignmentOf({ pos, text, name, value }: Assignment): Word {
  const literal = value.type === "Word" && text.startsWith(`${name}=`) ? wordOf(value).literal : null;
  return { start: pos, raw: text, literal: literal === null ? null : `${name}=${literal}` };
}

function isLiteral(part: WordPart): boolean {
  return part.type === "DoubleQuoted" ? part.parts.every(isLiteral) : ["Literal", "SingleQuoted"].includes(part.type);
}
