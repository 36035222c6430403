import type { AndOr, Command, For, Pipeline, Redirect, Redirection, SyntaxNode } from "unbash";
import { forEachChild } from "unbash";
import { swallow } from "../system/errors.ts";
import type { ByteString } from "../system/text.ts";
import { assignedValue, declareVariable, setVariable } from "./assignments.ts";
import { CHANGE_DIRECTORY } from "./directory-commands.ts";
import { dispatch, type Walker } from "./dispatch.ts";
import { effectsOfKind, READ_ONLY_PROGRAMS } from "./effects.ts";
import { filtersMatches, mayBeNarrower } from "./filters.ts";
import { Findings } from "./findings.ts";
import { UNKNOWN, writes } from "./invocation.ts";
import { parseScript } from "./parser.ts";
import type { ShellState } from "./shell-state.ts";
import { portsIn } from "./uses.ts";
import { type Argument, arrayUsesIn, expandValue, expandWord, loneVariable } from "./words.ts";

// Goes through a script's syntax as the shell would, running nothing. A branch that may be taken is taken.

/** The depth of scripts inside scripts, and functions inside functions. */
const DEPTH_LIMIT = 4;
/** What one round of a loop costs of the walk's budget, in which a byte of text costs 1. */
const ROUND_COST = 100;
const BRANCHES = ["If", "Elif", "Case", "While", "Select", "ArithmeticFor"];
const SUBSHELLS = ["Subshell", "Coproc", "CommandExpansion", "ProcessSubstitution"];
const DECLARES = ["declare", "export", "local", "readonly", "typeset"];

/** `tree` is undefined for a text that the parser does not understand. */
export function walkScript(text: string, tree: SyntaxNode | undefined, shell: ShellState): Findings {
  const walk = new Walk();
  try {
    walk.walkTree(text, tree, shell);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    // The script is nested too deeply for the stack.
    swallow(error, RangeError);
    walk.walkTree(text, undefined, shell);
  }
  return walk.findings;
}

class Walk implements Walker {
  readonly findings = new Findings();
  private depth = 0;

  walkTree(text: string, tree: SyntaxNode | undefined, shell: ShellState): void {
    const { findings } = this;
    const isInner = this.depth > 0;
    if (tree === undefined || this.depth >= DEPTH_LIMIT || (isInner && !shell.spend(tree.end - tree.pos))) {
      findings.mention([text], shell);
      findings.add("a script", shell, [UNKNOWN]);
      return;
    }
    if (isInner) findings.limitProof("if-read-only");
    findings.scripts.push({ tree, text });
    this.depth++;
    this.visit(tree, shell);
    this.depth--;
  }

  walkText(text: Argument, shell: ShellState): void {
    const canParse = text !== null && this.depth < DEPTH_LIMIT && shell.spend(text.length);
    this.walkTree(text ?? "", canParse ? parseScript(text as ByteString)?.tree : undefined, shell);
  }

  private visit(node: SyntaxNode, shell: ShellState): void {
    if (node.type === "Command") this.command(node, shell);
    else if (node.type === "AndOr") this.list(node, shell);
    else if (node.type === "For") this.loop(node, shell);
    else if (node.type === "Redirect") this.redirect(node, shell);
    else if (node.type === "Function") shell.define(node.name.value, node.body);
    else if (node.type === "Pipeline" && node.commands.length > 1) this.pipeline(node, shell);
    else if (BRANCHES.includes(node.type)) this.branches(node, shell);
    else if (node.type === "Redirected")
      for (const child of [...node.redirects, node.command]) this.visit(child, shell);
    else if (node.type === "Statement") {
      this.visit(node.command, node.background ? shell.fork() : shell);
      shell.endStatement();
    } else this.children(node, SUBSHELLS.includes(node.type) ? shell.fork() : shell);

    if (node.type === "ParameterExpansion" && node.operation?.type === "Default") {
      if (/[?=]$/.test(node.operation.operator)) shell.require(node.parameter);
    } else if (node.type === "CommandExpansion")
      this.findings.captures.noteSubstitution(node.script?.commands[0]?.command, shell);
  }

  private children(node: SyntaxNode, shell: ShellState): void {
    forEachChild(node, (child) => this.visit(child, shell));
  }

  private list({ commands, operators }: AndOr, shell: ShellState): void {
    const { findings } = this;
    const [first, ...rest] = commands;
    if (first) this.visit(first, shell);
    shell.afterAnd(() => {
      for (const [index, command] of rest.entries()) {
        if (operators[index] === "||")
          findings.stashes.dependingOn("failure", () => shell.orElse((branch) => this.visit(command, branch)));
        else if (shell.lastCd === "fails") findings.limitProof("none");
        else findings.stashes.dependingOn("success", () => this.visit(command, shell));
      }
    });
  }

  /** The commands all start at once, so none of them counts as running after another's move of the session. */
  private pipeline({ commands }: Pipeline, shell: ShellState): void {
    const { findings } = this;
    const before = findings.sessionMove;
    const moves = commands.map((child, count) => {
      findings.sessionMove = before;
      findings.captures.withPipedInput({ commands, count, scope: shell }, () => this.visit(child, shell.fork()));
      return findings.sessionMove;
    });
    findings.sessionMove = moves.find(Boolean) ?? before;
  }

  private branches(node: SyntaxNode, shell: ShellState): void {
    if (node.type === "Select") {
      const elements = node.wordlist?.flatMap((word) => expandWord(word, shell)) ?? shell.parameters;
      shell.set(node.name.value, { elements, isOneOf: true, assumed: null });
    }
    forEachChild(node, (child) => {
      const walk = (): void => void shell.maybeRun((branch) => this.visit(child, branch));
      if (node.type === "If" && child === node.clause) walk();
      else this.findings.stashes.dependingOn(node.type === "If" && child === node.then ? "success" : "failure", walk);
    });
  }

  private loop(node: For, shell: ShellState): void {
    if (filtersMatches(node)) this.findings.asFiltered(() => shell.maybeRun((branch) => this.rounds(node, branch)));
    else this.rounds(node, shell);
  }

  private rounds({ name, wordlist, body }: For, shell: ShellState): void {
    for (const word of wordlist ?? []) this.visit(word, shell);
    // A list is paid for even when the loop is not unrolled, since nested loops expand theirs in every round.
    const values = shell.spend(ROUND_COST)
      ? (wordlist?.flatMap((word) => expandWord(word, shell)) ?? shell.parameters)
      : [];
    shell.spend(values.length);
    const isUnrolled = values.length > 0 && shell.spend(values.length * (body.end - body.pos + ROUND_COST));
    const rounds = isUnrolled ? values : [null];
    for (const value of rounds) {
      shell.set(name.value, value);
      this.visit(body, shell);
    }
  }

  private redirect(node: Redirect, shell: ShellState): void {
    const { findings } = this;
    const { operator, target } = node;
    this.children(node, shell);
    if (!target) return;
    findings.mention([target.value], shell);
    if (target.value.startsWith("/dev/tcp/")) findings.add(operator, shell, portsIn(expandWord(target, shell)));
    const copiesDescriptor = operator === ">&" && /^(\d+-?|-)$/.test(target.value);
    if (!operator.includes(">") || copiesDescriptor || target.parts?.[0]?.type === "ProcessSubstitution") return;
    if (!/^[/~$]/.test(target.value)) findings.noteUseOfDirectory(operator, shell);
    const how = operator.endsWith(">>") ? "append" : "overwrite";
    findings.add(operator, shell, writes(shell, expandWord(target, shell), how));
  }

  /** A command with a word that is one of several values is walked for each, since its other words must not shift. */
  private command(node: Command, shell: ShellState): void {
    const uses = [node.name, ...node.args].flatMap((word) => (word?.type === "Word" ? arrayUsesIn(word, shell) : []));
    const choice = uses.find(({ isOneOf, elements }) => isOneOf && elements.length > 1);
    if (choice === undefined) this.simpleCommand(node, shell);
    else if (CHANGE_DIRECTORY.includes(node.name?.value ?? ""))
      shell.withAssumedValue(choice.name, () => this.command(node, shell));
    else {
      const isUnrolled = shell.spend(choice.elements.length * (node.end - node.pos + ROUND_COST));
      shell.maybeRunForEach(choice.name, isUnrolled ? choice.elements : [null], (branch) => this.command(node, branch));
    }
  }

  private simpleCommand(node: Command, shell: ShellState): void {
    const { findings } = this;
    const hidesErrors = node.redirects.some(redirectsErrors);
    const earlierCount = findings.effects.length;
    this.children(node, shell);
    shell.unset.lastRead = null;
    for (const each of clobberedByZsh(node)) this.redirect(each, shell);
    const ownEffects = findings.effects.slice(earlierCount);
    if (hidesErrors) for (const effect of ownEffects) effect.hidesErrors = true;
    const outputs = effectsOfKind(ownEffects, "write")
      .filter(({ how }) => how === "overwrite")
      .map(({ bytes }) => bytes);

    const variables = this.assign(node, shell);
    if (node.name === undefined || DECLARES.includes(node.name.value)) return;
    const name = node.name.value;
    // Matching a pattern reads folders, which is wasted on a read-only program.
    const isReadOnly = READ_ONLY_PROGRAMS.includes(name) && !shell.functionNamed(name);
    const args = isReadOnly ? [] : expandArguments(node, shell);
    const input = node.redirects.map((each) => inputOf(each, shell)).findLast((text) => text !== undefined);
    const words = [...(isReadOnly ? [name] : expandWord(node.name, shell)), ...args];
    const isExpanded = !isReadOnly && !args.includes(null);
    const typedWords = isExpanded ? [] : node.args.filter((each) => each.type === "Word").map(({ value }) => value);
    findings.mention([...typedWords, input], shell);
    const { directory } = shell;
    const context = { walker: this, node, shell, directory, variables, input, hidesErrors, outputs, wrappers: [] };
    if (node.args.some((word) => mayBeNarrower(word, shell))) findings.asFiltered(() => dispatch(words, context));
    else dispatch(words, context);
  }

  /** Sets the shell's variables. Returns those that are set for this command alone. */
  private assign({ name, prefix, args }: Command, shell: ShellState): Map<string, Argument> {
    const leading = prefix.filter((word) => word.type === "Assignment");
    const declared = args.filter((word) => word.type === "Assignment");
    const variables = new Map<string, Argument>();
    for (const each of leading) {
      if (name) variables.set(each.name, assignedValue(each, shell));
      else setVariable(each, shell);
    }
    if (name?.value === "printf" && args[0]?.text === "-v") shell.set(args[1]?.text ?? "", null);
    if (name && DECLARES.includes(name.value)) for (const each of declared) declareVariable(name.value, each, shell);
    const texts = [...leading, ...declared].map(({ text }) => text);
    this.findings.mention(texts, shell);
    return variables;
  }
}

/** What `mktemp` has just made is nobody's work, so an `rm` of it is left out. */
function expandArguments({ name, args }: Command, shell: ShellState): Argument[] {
  const isRemoval = name?.value === "rm" && !shell.functionNamed("rm");
  return args.flatMap((each) => {
    if (each.type !== "Word") return null;
    return isRemoval && shell.holdsTemporaryPath(loneVariable(each) ?? "") ? [] : expandWord(each, shell);
  });
}

function redirectsErrors(redirection: Redirection): boolean {
  if (redirection.type !== "Redirect") return false;
  const { operator, descriptor, target } = redirection;
  return (
    operator.startsWith("&") ||
    (descriptor?.type === "FileDescriptor" && descriptor.value === 2 && target?.value !== "1")
  );
}

/** To zsh, `>! FILE` writes FILE. The parser reads it as bash does, as writing a file named `!`. */
function clobberedByZsh({ suffix }: Command): Redirect[] {
  return suffix.flatMap((each, at) => {
    const target = suffix[at + 1];
    return each.type === "Redirect" && each.target?.text === "!" && target?.type === "Word" ? { ...each, target } : [];
  });
}

/** The text of a here-document or here-string. */
function inputOf(redirection: Redirection, scope: ShellState): Argument | undefined {
  if (redirection.type === "HereDoc") return redirection.body.text;
  return redirection.type === "HereString" && redirection.target ? expandValue(redirection.target, scope) : undefined;
}
