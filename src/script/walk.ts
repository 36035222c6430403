import type { AndOr, Assignment, Command as CommandNode, For, Redirection, SyntaxNode } from "unbash";
import { forEachChild } from "unbash";
import { isDirectory } from "../system/files.ts";
import { basename, isWithin } from "../system/paths.ts";
import { type ByteString, toBytes, toText } from "../system/text.ts";
import { ownCommand } from "./cdsh.ts";
import type { Command } from "./command.ts";
import type { Action, Effect } from "./effects.ts";
import { LOOKERS } from "./effects.ts";
import { gitRun } from "./git.ts";
import { type Invocation, Options, pathFrom, UNKNOWN } from "./invocation.ts";
import { parseScript } from "./parser.ts";
import { programActions, unwrapped, writes } from "./programs.ts";
import { ShellState } from "./shell-state.ts";
import { portsIn, usesOf } from "./uses.ts";
import { type Argument, expandValue, expandWord } from "./words.ts";

/** Of scripts inside scripts, and functions inside functions. */
const DEPTH_LIMIT = 4;
const CAPTURE_LIMIT = 4;
const BRANCHES = ["If", "Elif", "Case", "While", "Select", "ArithmeticFor"];
const SUBSHELLS = ["Subshell", "Coproc", "CommandExpansion", "ProcessSubstitution"];
const DECLARES = ["declare", "export", "local", "readonly", "typeset"];
const READS_INTO = ["getopts", "mapfile", "read", "readarray", "unset"];
/** What may follow a move of the session, since it does the same in any directory. */
const WORKS_ANYWHERE = [":", "[", "echo", "false", "printf", "sleep", "true"];
const ONLY_IN_SHELL = ["alias", "break", "continue", "hash", "return", "setopt", "ulimit", "umask", "unalias"];

export function parseCommand(text: ByteString): Command {
  const script = parseScript(text);
  const effectsFrom = (directory: string): Effect[] => {
    const walk = new Walk();
    try {
      walk.script(script?.tree, new ShellState(toBytes(directory)));
      return walk.effects;
    } catch (error) {
      // It is nested too deeply for the stack.
      if (error instanceof RangeError) return [...walk.effects, { kind: "unknown", program: "a script", directory }];
      throw error;
    }
  };
  return { text, script, effectsFrom };
}

/** How one program is started. */
interface Start {
  shell: ShellState;
  directory: string | null;
  /** Set for this program alone. */
  variables: Map<string, Argument>;
  /** A here-document, which a shell would run. */
  input?: Argument;
  hidesErrors?: boolean;
}

/** Goes through a script as the shell would, running nothing. A branch that may be taken is taken. */
class Walk {
  readonly effects: Effect[] = [];
  private readonly madeFolders: string[] = [];
  private readonly madeCheckouts: (string | null)[] = [];
  /** The first `count` commands of a pipeline. Their words are expanded only if a kill asks. */
  private captured: { commands: readonly SyntaxNode[]; count: number; shell: ShellState }[] = [];
  private depth = 0;
  /** A `cdsh cd` has moved the session, and left the shell where it was. */
  private move: { by: string; session?: string | null } | null = null;

  script(tree: SyntaxNode | undefined, shell: ShellState): void {
    if (tree === undefined || this.depth >= DEPTH_LIMIT || !shell.spend(this.depth && tree.end - tree.pos)) {
      this.add("a script", shell, [UNKNOWN]);
      return;
    }
    this.depth++;
    this.visit(tree, shell);
    this.depth--;
  }

  private visit(node: SyntaxNode, shell: ShellState): void {
    if (node.type === "Command") this.command(node, shell);
    else if (node.type === "AndOr") this.list(node, shell);
    else if (node.type === "For") this.loop(node, shell);
    else if (node.type === "Redirect") this.redirect(node, shell);
    else if (node.type === "Function") shell.define(node.name.value, node.body);
    else if (node.type === "Redirected")
      for (const child of [...node.redirects, node.command]) this.visit(child, shell);
    else if (node.type === "Statement") {
      this.visit(node.command, node.background ? shell.fork() : shell);
      shell.endStatement();
    } else if (node.type === "Pipeline" && node.commands.length > 1) {
      // They all start at once, so a move in one comes before none of the others.
      const before = this.move;
      const moves = node.commands.map((child, count) => {
        const feeding = { commands: node.commands, count, shell };
        this.move = before;
        this.captured = [...this.captured.slice(-CAPTURE_LIMIT), feeding];
        this.visit(child, shell.fork());
        this.captured = this.captured.filter((each) => each !== feeding);
        return this.move;
      });
      this.move = moves.find(Boolean) ?? before;
    } else if (BRANCHES.includes(node.type)) {
      if (node.type === "Select") shell.set(node.name.value, null);
      forEachChild(node, (child) => void shell.perhaps((branch) => this.visit(child, branch)));
    } else this.children(node, SUBSHELLS.includes(node.type) ? shell.fork() : shell);
    if (node.type === "CommandExpansion") this.capture(node.script?.commands[0]?.command, shell);
  }

  private capture(node: SyntaxNode | undefined, shell: ShellState): void {
    // As in `$(pgrep vite || true)`.
    const first = node?.type === "AndOr" ? node.commands[0] : node;
    const commands = first?.type === "Pipeline" ? first.commands : first ? [first] : [];
    this.captured = [...this.captured.slice(-CAPTURE_LIMIT), { commands, count: commands.length, shell }];
  }

  private takeCaptured(): Argument[][][] {
    const wordsOf = (node: SyntaxNode, shell: ShellState): Argument[] => {
      if (node.type !== "Command" || node.name === undefined) return [null];
      const words = [node.name, ...node.args].flatMap((each) =>
        each.type === "Word" ? expandWord(each, shell) : null,
      );
      return words.slice(words[0] === "sudo" ? 1 : 0);
    };
    return this.captured
      .splice(0)
      .map(({ commands, count, shell }) => commands.slice(0, count).map((node) => wordsOf(node, shell)));
  }

  private children(node: SyntaxNode, shell: ShellState): void {
    forEachChild(node, (child) => this.visit(child, shell));
  }

  private list({ commands, operators }: AndOr, shell: ShellState): void {
    for (const [index, command] of commands.entries()) {
      if (operators[index - 1] === "||") shell.orElse((branch) => this.visit(command, branch));
      else if (index === 0 || shell.lastCd !== "fails") this.visit(command, shell);
    }
  }

  private loop({ name, wordlist, body }: For, shell: ShellState): void {
    for (const word of wordlist ?? []) this.visit(word, shell);
    const values = wordlist?.flatMap((word) => expandWord(word, shell)) ?? shell.parameters;
    for (const value of shell.spend(values.length * (body.end - body.pos)) ? values : [null]) {
      shell.set(name.value, value);
      this.visit(body, shell);
    }
  }

  private redirect(node: Redirection & { type: "Redirect" }, shell: ShellState): void {
    const { operator, target } = node;
    this.children(node, shell);
    if (target?.value.startsWith("/dev/tcp/")) this.add(operator, shell, portsIn(expandWord(target, shell)));
    const isCopy = operator === ">&" && /^(\d+-?|-)$/.test(target?.value ?? "");
    if (!target || !operator.includes(">") || isCopy || target.parts?.[0]?.type === "ProcessSubstitution") return;
    if (!/^[/~$]/.test(target.value)) this.staysBehind(operator, shell);
    this.add(
      operator,
      shell,
      writes(shell, expandWord(target, shell), operator.endsWith(">>") ? "append" : "overwrite"),
    );
  }

  private command(node: CommandNode, shell: ShellState): void {
    const hidesErrors = node.redirects.some(isOfErrors);
    const earlier = this.effects.length;
    this.children(node, shell);
    if (hidesErrors) for (const effect of this.effects.slice(earlier)) effect.hidesErrors = true;

    const assigned = ({ value, append, index }: Assignment): Argument =>
      value.type === "Word" && !append && !index ? expandValue(value, shell) : null;
    const variables = new Map<string, Argument>();
    for (const each of node.prefix) {
      if (each.type === "Assignment" && node.name) variables.set(each.name, assigned(each));
      else if (each.type === "Assignment") shell.set(each.name, assigned(each));
    }
    if (node.name === undefined) return;
    const name = node.name.value;
    if (name === "printf" && node.args[0]?.text === "-v") shell.set(node.args[1]?.text ?? "", null);
    if (DECLARES.includes(name)) {
      for (const each of node.args) if (each.type === "Assignment") shell.set(each.name, assigned(each));
      return;
    }
    // Matching a pattern reads folders, which is wasted on a program that only looks.
    const isLook = LOOKERS.includes(name) && !shell.functionNamed(name);
    const args = isLook ? [] : node.args.flatMap((each) => (each.type === "Word" ? expandWord(each, shell) : null));
    const input = node.redirects.map((each) => inputOf(each, shell)).findLast((text) => text !== undefined);
    const words = [...(isLook ? [name] : expandWord(node.name, shell)), ...args];
    this.run(words, { shell, directory: shell.directory, variables, input, hidesErrors });
  }

  private run([path, ...args]: Argument[], start: Start): void {
    const { shell } = start;
    const body = shell.functionNamed(path ?? "");
    if (body) shell.withParameters(args, () => this.script(body, shell));
    else if (path && basename(path) === "cdsh") this.cdsh(args, start);
    // A script of the project's own, such as ./test, is not the program that the tables describe.
    else if (path === null || (path ?? "").indexOf("/") > 0) {
      this.staysBehind(toText(path ?? "a program"), start);
      this.add(toText(path ?? "a program"), start, [UNKNOWN, ...usesOf(basename(path ?? ""), args, start.variables)]);
    } else if (path && !this.builtin(path, args, start)) this.program(basename(path), args, start);
  }

  private cdsh(args: Argument[], start: Start): void {
    const { move, session, writesFiles, runsHere } = ownCommand(this.invocation("cdsh", args, start));
    if (runsHere) this.staysBehind("cdsh", start);
    if (writesFiles) this.add("cdsh", start, [UNKNOWN]);
    if (move) this.move = { by: move, session: session && toText(session) };
  }

  private staysBehind(program: string, place: Pick<Start, "directory">): void {
    if (this.move && !WORKS_ANYWHERE.includes(program)) this.add(program, place, [{ kind: "behind", ...this.move }]);
  }

  private program(name: string, args: Argument[], start: Start): void {
    const { shell, directory, variables } = start;
    const run = this.invocation(name, args, start);
    const wrapped = unwrapped(run);
    if (!wrapped) this.staysBehind(toText(name), start);
    if (wrapped) {
      const inner = {
        variables: new Map([...variables, ...wrapped.variables]),
        directory: wrapped.directory === undefined ? directory : pathFrom(directory, wrapped.directory),
      };
      if (shell.spend(args.length)) this.run(wrapped.words, { ...start, ...inner });
      else this.add(name, start, [UNKNOWN]);
    } else if (/^(ba|z|da|k)?sh$/.test(name)) this.innerShell(run, start);
    else if (name === "git" || (name === "gh" && args[0] === "pr" && args[1] === "checkout")) {
      const { program, actions, ...place } = gitRun(
        name === "git" ? run : { ...run, args: ["switch", null] },
        this.madeCheckouts,
      );
      this.add(name === "git" ? program : "gh pr checkout", { ...start, ...place }, actions);
    } else {
      const actions = programActions(run);
      const uses = actions.includes(UNKNOWN) || name === "curl" ? usesOf(name, args, variables) : [];
      this.add(toText(name), start, [...actions, ...uses]);
    }
  }

  /** True when the shell itself carries it out. */
  private builtin(name: string, args: Argument[], start: Start): boolean {
    const { shell } = start;
    if (name === "cd" || name === "pushd" || name === "popd") {
      const { operands } = new Options(args);
      // As in `cd "$(cdsh worktree NAME)"`.
      if (operands[0] === null || operands[0]?.startsWith("/")) this.move = null;
      else this.staysBehind(name, start);
      shell.changeDirectory(name, operands, (path) => this.isFolder(path), this.effects.length > 0);
    } else if (name === "eval") this.text(args.includes(null) ? null : args.join(" "), shell);
    // It runs later, where the shell then is.
    else if (name === "trap")
      this.text(args.length > 1 && !args[0]?.startsWith("-") ? (args[0] ?? null) : "", shell.fork());
    else if (name === "exit") shell.hasExited = true;
    else if (name === "shopt") shell.matchesDotFiles ||= args.includes("dotglob");
    else if (name === "shift" || name === "set") shell.parameters = [null];
    else if (READS_INTO.includes(name)) for (const variable of args) shell.set(variable ?? "", null);
    else return ONLY_IN_SHELL.includes(name);
    return true;
  }

  private innerShell({ args }: Invocation, { shell, directory, variables, input }: Start): void {
    const options = new Options(args, "-o -O", true);
    const inner = shell.fork();
    inner.directory = directory;
    for (const [name, value] of variables) inner.set(name, value);
    inner.parameters = options.operands.slice(2);
    this.text((options.has("-c") ? options.operands[0] : options.operands.length === 0 ? input : null) ?? null, inner);
  }

  private text(text: Argument, shell: ShellState): void {
    const isRead = text !== null && this.depth < DEPTH_LIMIT && shell.spend(text.length);
    this.script(isRead ? parseScript(text as ByteString)?.tree : undefined, shell);
  }

  private invocation(name: string, args: Argument[], { shell, directory, variables }: Start): Invocation {
    const variable = (key: string): Argument | undefined =>
      variables.has(key) ? variables.get(key) : shell.assigned(key);
    return {
      name,
      args,
      directory,
      variable,
      isFolder: (path) => this.isFolder(path),
      captured: () => this.takeCaptured(),
    };
  }

  private isFolder(path: string): boolean {
    return isDirectory(toText(path)) || this.madeFolders.slice(-100).some((made) => isWithin(made, path));
  }

  private add(
    program: string,
    { directory, hidesErrors }: Pick<Start, "directory" | "hidesErrors">,
    actions: Action[],
  ): void {
    for (const action of actions) {
      if (program === "mkdir" && action.kind === "write") this.madeFolders.push(action.bytes);
      this.effects.push({ ...action, program, directory: directory && toText(directory), hidesErrors });
    }
  }
}

function isOfErrors(redirection: Redirection): boolean {
  if (redirection.type !== "Redirect") return false;
  const { operator, descriptor, target } = redirection;
  return (
    operator.startsWith("&") ||
    (descriptor?.type === "FileDescriptor" && descriptor.value === 2 && target?.value !== "1")
  );
}

function inputOf(redirection: Redirection, shell: ShellState): Argument | undefined {
  if (redirection.type === "HereDoc") return redirection.body.text;
  return redirection.type === "HereString" && redirection.target ? expandValue(redirection.target, shell) : undefined;
}
