import type { Command, Statement, SyntaxNode, Word, WordPart } from "unbash";
import { forEachChild } from "unbash";
import { CHANGE_DIRECTORY } from "./directory-commands.ts";
import { READ_ONLY_PROGRAMS } from "./effects.ts";

// The walk (walk.ts) guesses what a script does. This file says when that guess is certain, in both bash and zsh.

/** `exact`: the script does only what the walk found. `if-read-only`: the same, if the walk found no write. */
export type Proof = "exact" | "if-read-only" | "none";

/** Commands that write no file, whatever their arguments. */
const NEVER_WRITE = [...READ_ONLY_PROGRAMS, "break", "continue", "exit", "kill", "pkill", "return", "shift", "ulimit"];
const SET_VARIABLES = ["declare", "export", "local", "read", "readonly", "typeset", "unset"];
/** Variables that decide which program a name stands for, or what a listed program opens or runs. */
export const SENSITIVE_VARIABLE: RegExp =
  /^(?:PATH|path|HOME|CDPATH|cdpath|IFS|PWD|ENV|BASH_\w+|PS4|(?:READ)?NULLCMD|ZDOTDIR|POSIXLY_CORRECT|(?:LD|DYLD|GIT|GH|XDG|RIPGREP|CURL)_\w+|\w*PAGER)\b(?!=(?:cat)?$)/;
/** Characters that are patterns or other syntax to zsh. Bash expands a `~` after `=`. */
const UNQUOTED_SYNTAX = /^[=!]|[#^]|.~/s;
const ZSH_NUMBER_RANGE = /<\d*-\d*>/;
const LOOPS = ["ArithmeticFor", "For", "Select", "While"];

export function weakest(...proofs: Proof[]): Proof {
  if (proofs.includes("none")) return "none";
  return proofs.includes("if-read-only") ? "if-read-only" : "exact";
}

/** `certainCds` are the `cd` commands whose target is a folder that nothing before them could have changed. */
export function proofOf(tree: SyntaxNode, text: string, certainCds: Set<SyntaxNode>): Proof {
  const trackedCds = new Set<SyntaxNode>();
  const found = { loop: false, expansion: false, doubtfulCd: false, unsettled: false };

  const checkWords = (words: readonly Word[], loopVariables: string[]): void => {
    const expanded = words.filter((word) => !isLiteral(word));
    found.expansion ||= expanded.length > 0;
    found.unsettled ||= expanded.some((word) => !isSettled(word, loopVariables));
  };

  const checkCommand = (node: Command, loopVariables: string[]): void => {
    if (node.name === undefined) return;
    const name = node.name.value;
    const words = node.args.filter((each) => each.type === "Word");
    if (name !== "[" && !isLiteral(node.name)) found.unsettled = true;
    else if (CHANGE_DIRECTORY.includes(name)) found.doubtfulCd ||= !trackedCds.has(node) || !isPlainCd(node);
    else if (SET_VARIABLES.includes(name) || (name === "printf" && words[0]?.value === "-v"))
      found.unsettled ||= words.some((word) => !isLiteral(word) || SENSITIVE_VARIABLE.test(word.value));
    else if (!NEVER_WRITE.includes(name)) checkWords(words, loopVariables);
  };

  const visit = (node: SyntaxNode, loopVariables: string[]): void => {
    const statements = statementsOfShell(node);
    for (const statement of statements)
      for (const cd of trackableCds(statement, statements, certainCds)) trackedCds.add(cd);
    if (node.type === "Command") checkCommand(node, loopVariables);
    // To zsh, `>!` is an operator.
    else if (node.type === "Redirect" && node.operator.includes(">"))
      found.unsettled ||= node.target === undefined || !isLiteral(node.target) || node.target.text.startsWith("!");
    else found.unsettled ||= preventsProof(node);
    found.loop ||= LOOPS.includes(node.type) || (node.type === "Statement" && node.background === true);
    const isKnownLoop =
      node.type === "For" &&
      node.wordlist?.every((word) => isSettled(word, loopVariables) && !/\s/.test(word.value)) === true &&
      !isAssignedElsewhere(node.name.value, text);
    const inner = isKnownLoop ? [...loopVariables, node.name.value] : loopVariables;
    forEachChild(node, (child) => visit(child, inner));
  };

  visit(tree, []);
  if (found.unsettled || (found.expansion && found.doubtfulCd)) return "none";
  if (ZSH_NUMBER_RANGE.test(text)) return "none";
  return found.loop || found.expansion || found.doubtfulCd ? "if-read-only" : "exact";
}

/** The top-level statements of a script or a subshell. */
function statementsOfShell(node: SyntaxNode): readonly Statement[] {
  if (node.type === "Subshell") return node.body.commands;
  return node.type === "Script" ? node.commands : [];
}

function preventsProof(node: SyntaxNode): boolean {
  switch (node.type) {
    case "Assignment":
      return SENSITIVE_VARIABLE.test(node.text);
    case "For":
      return SENSITIVE_VARIABLE.test(node.name.value);
    // zsh's flags and pattern qualifiers can run commands.
    case "ParameterExpansion":
      return node.operation?.type === "Unknown" || node.operation?.type === "Transform" || node.text.startsWith("${(");
    case "ExtendedGlob":
    case "Function":
    case "Coproc":
      return true;
    default:
      return false;
  }
}

/**
 * The commands of a statement that, if they are a `cd`, leave the directory known. In the last statement, if it has no
 * `||`, all do: nothing runs after one that fails. Otherwise only the first does, and only if it is sure to succeed.
 */
function trackableCds(
  statement: Statement,
  siblings: readonly Statement[],
  certainCds: Set<SyntaxNode>,
): readonly SyntaxNode[] {
  const { command } = statement;
  const commands = command.type === "AndOr" ? command.commands : [command];
  const hasOr = command.type === "AndOr" && command.operators.includes("||");
  if (statement === siblings.at(-1) && !hasOr) return commands;
  return commands.slice(0, 1).filter((first) => certainCds.has(first));
}

/** Whether this is `cd PATH`, with one meaning in every shell. `link/..` is not, since the shells differ on it. */
function isPlainCd({ name, args, redirects, prefix }: Command): boolean {
  const [target, more] = args;
  if (name?.value !== "cd" || target?.type !== "Word" || more || prefix.length > 0 || !isLiteral(target)) return false;
  const searchesPath = Boolean(process.env.CDPATH) && !/^(\/|~|\.\.?(\/|$))/.test(target.text);
  const mayNotRun = redirects.some(
    (each) => each.type !== "Redirect" || !/^(\/dev\/null|[12])$/.test(each.target?.value ?? ""),
  );
  return !searchesPath && !mayNotRun && !/^[-+]|^$|[^./]\/+\.\.(\/|$)/.test(target.value);
}

function isLiteral(word: Word): boolean {
  if (word.parts === undefined) return isPlainText(word.text);
  return word.parts.every((part) => (part.type === "Literal" ? isPlainText(part.text) : isQuotedText(part)));
}

function isPlainText(text: string): boolean {
  return text.length === 1 || !UNQUOTED_SYNTAX.test(text);
}

function isQuotedText(part: WordPart): boolean {
  return (
    part.type === "SingleQuoted" || (part.type === "DoubleQuoted" && part.parts.every(({ type }) => type === "Literal"))
  );
}

/** Whether the walk expands the word as the shell will, so long as no file changes. */
function isSettled(word: Word, loopVariables: string[]): boolean {
  const isKnown = (part: WordPart): boolean => {
    if (part.type === "DoubleQuoted") return part.parts.every(isKnown);
    if (part.type === "Literal" || part.type === "SingleQuoted") return true;
    if (part.type === "Glob" || part.type === "BraceExpansion") return !/[$`]/.test(part.text);
    return loopVariables.includes(/^\$\{?(\w+)\}?$/.exec(part.text)?.[1] ?? "");
  };
  return !word.text.startsWith("!") && (word.parts ?? []).every(isKnown);
}

/** Whether anything but its loop may set a variable. Every way to do so spells the name without `$`, or with `:=`. */
function isAssignedElsewhere(name: string, text: string): boolean {
  if (!/^[a-zA-Z]\w*$/.test(name) || name === "REPLY") return true;
  const bare = new RegExp(`(?<![\\w$./{-])${name}(?![\\w./-])|\\{${name}:*=`, "g");
  return (text.match(bare)?.length ?? 0) > 1;
}
