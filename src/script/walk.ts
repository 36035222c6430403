import { basename } from "node:path";
import type { AndOr, Assignment, Command as CommandNode, For, Redirection, SyntaxNode } from "unbash";
import { forEachChild } from "unbash";
import { isDirectory, stat } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { type ByteString, toText } from "../system/text.ts";
import { runBuiltin } from "./builtins.ts";
import { Captures } from "./captures.ts";
import { ownCommand } from "./cdsh.ts";
import { type Action, type Effect, effectsOfKind, LOOKERS } from "./effects.ts";
import { gitRun } from "./git.ts";
import { type Invocation, Options, pathFrom, UNKNOWN, writes } from "./invocation.ts";
import type { TextAt } from "./mentions.ts";
import { parseScript } from "./parser.ts";
import { programActions } from "./programs.ts";
import { type Proof, weakest } from "./proof.ts";
import { clobberedByZsh, inputOf, isOfErrors } from "./redirections.ts";
import type { ShellState } from "./shell-state.ts";
import { Stashes } from "./stashes.ts";
import { portsIn, usesOf } from "./uses.ts";
import { type Argument, expandValue, expandWord } from "./words.ts";
import { workingDirectory } from "./working-directory.ts";
import { unwrapped } from "./wrappers.ts";

/** Of scripts inside scripts, and functions inside functions. */
const DEPTH_LIMIT = 4;
/** In steps, each of which is otherwise one byte of text. */
const ROUND_COST = 100;
const BRANCHES = ["If", "Elif", "Case", "While", "Select", "ArithmeticFor"];
const SUBSHELLS = ["Subshell", "Coproc", "CommandExpansion", "ProcessSubstitution"];
const DECLARES = ["declare", "export", "local", "readonly", "typeset"];
/** What may follow a move of the session, since it does the same in any directory. */
const WORKS_ANYWHERE = [":", "[", "echo", "false", "printf", "sleep", "true"];
/** After these, a name may lead somewhere else than it does now. */
const MOVE_LINKS = ["ln", "mv"];

/** How one program is started. */
interface Start {
  shell: ShellState;
  directory: string | null;
  /** Set for this program alone. */
  variables: Map<string, Argument>;
  /** A here-document, which a shell would run. */
  input?: Argument;
  hidesErrors?: boolean;
  /** The files that its redirections overwrite. */
  outputs: string[];
  node: CommandNode;
  /** The programs that run it, such as `xargs`. */
  wrappers: string[];
}

/** Goes through a script as the shell would, running nothing. A branch that may be taken is taken. */
export class Walk {
  readonly effects: Effect[] = [];
  /** Every argument and here-document. */
  readonly texts: TextAt[] = [];
  /** The script itself, and those that it runs by `sh -c` and the like. */
  readonly scripts: { tree: SyntaxNode; text: string }[] = [];
  readonly certainCds: Set<SyntaxNode> = new Set();
  /** What the walk itself has seen that limits a proof. */
  bestProof: Proof = "exact";
  /** For each deletion, the unset variable that was read last. */
  readonly unsetBehind: Map<Effect, string | null> = new Map();
  private readonly stashes = new Stashes();
  private hasMovedLinks = false;
  private readonly madeFolders: string[] = [];
  private readonly madeCheckouts: (string | null)[] = [];
  private readonly captures = new Captures();
  private depth = 0;
  /** A `cdsh cd` has moved the session, and left the shell where it was. */
  private move: { by: string; session?: string | null } | null = null;

  script(text: string, tree: SyntaxNode | undefined, shell: ShellState): void {
    if (tree === undefined || this.depth >= DEPTH_LIMIT || !shell.spend(this.depth && tree.end - tree.pos)) {
      this.texts.push({ text, directory: shell.directory });
      this.add("a script", shell, [UNKNOWN]);
      return;
    }
    if (this.depth > 0) this.limitProof("if-read-only");
    this.scripts.push({ tree, text });
    this.depth++;
    this.visit(tree, shell);
    this.depth--;
  }

  private limitProof(proof: Proof): void {
    this.bestProof = weakest(this.bestProof, proof);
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
        this.move = before;
        this.captures.whileFeeding({ commands: node.commands, count, scope: shell }, () =>
          this.visit(child, shell.fork()),
        );
        return this.move;
      });
      this.move = moves.find(Boolean) ?? before;
    } else if (BRANCHES.includes(node.type)) {
      if (node.type === "Select") shell.set(node.name.value, null);
      forEachChild(node, (child) => {
        const walk = (): void => void shell.perhaps((branch) => this.visit(child, branch));
        if (node.type === "If" && child === node.clause) walk();
        else this.stashes.dependingOn(node.type === "If" && child === node.then ? "success" : "failure", walk);
      });
    } else this.children(node, SUBSHELLS.includes(node.type) ? shell.fork() : shell);
    if (
      node.type === "ParameterExpansion" &&
      node.operation?.type === "Default" &&
      /[?=]$/.test(node.operation.operator)
    )
      shell.require(node.parameter);
    if (node.type === "CommandExpansion") this.captures.noteSubstitution(node.script?.commands[0]?.command, shell);
  }

  private children(node: SyntaxNode, shell: ShellState): void {
    forEachChild(node, (child) => this.visit(child, shell));
  }

  private list({ commands, operators }: AndOr, shell: ShellState): void {
    for (const [index, command] of commands.entries()) {
      if (index === 0) this.visit(command, shell);
      else if (operators[index - 1] === "||")
        this.stashes.dependingOn("failure", () => shell.orElse((branch) => this.visit(command, branch)));
      else if (shell.lastCd === "fails") this.limitProof("none");
      else this.stashes.dependingOn("success", () => this.visit(command, shell));
    }
  }

  private loop({ name, wordlist, body }: For, shell: ShellState): void {
    for (const word of wordlist ?? []) this.visit(word, shell);
    const values = wordlist?.flatMap((word) => expandWord(word, shell)) ?? shell.parameters;
    for (const value of values.length > 0 && shell.spend(values.length * (body.end - body.pos + ROUND_COST))
      ? values
      : [null]) {
      shell.set(name.value, value);
      this.visit(body, shell);
    }
  }

  private redirect(node: Redirection & { type: "Redirect" }, shell: ShellState): void {
    const { operator, target } = node;
    this.children(node, shell);
    if (target) this.texts.push({ text: target.value, directory: shell.directory });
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
    shell.unset.lastRead = null;
    for (const each of clobberedByZsh(node)) this.redirect(each, shell);
    if (hidesErrors) for (const effect of this.effects.slice(earlier)) effect.hidesErrors = true;
    const outputs = effectsOfKind(this.effects.slice(earlier), "write").filter(({ how }) => how === "overwrite");
    for (const each of [...node.prefix, ...node.args])
      if (each.type === "Assignment") this.texts.push({ text: each.text, directory: shell.directory });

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
    const isExpanded = !isLook && !args.includes(null);
    const typed = isExpanded ? [] : node.args.flatMap((each) => (each.type === "Word" ? each.value : []));
    const start = { shell, directory: shell.directory, variables, input, hidesErrors, node, wrappers: [] };
    this.mention([...typed, input], start);
    this.run(words, { ...start, outputs: outputs.map(({ bytes }) => bytes) });
  }

  private mention(words: (Argument | undefined)[], { directory }: Pick<Start, "directory">): void {
    for (const text of words) if (text) this.texts.push({ text, directory });
  }

  private run([path, ...args]: Argument[], start: Start): void {
    const { shell } = start;
    const body = shell.functionNamed(path ?? "");
    if (path !== undefined) this.stashes.noteProgram(path ?? "", args);
    // A program at another path may be anything that bears a known name.
    if (path?.includes("/") && !/^(\/usr)?\/s?bin\/[^/]+$/.test(path)) this.limitProof("none");
    if (path?.includes("/")) this.mention([path], start);
    if (body) shell.withParameters(args, () => this.script("", body, shell));
    else if (path && basename(path) === "cdsh") this.cdsh(args, start);
    // A script of the project's own, such as ./test, is not the program that the tables describe.
    else if (path === null || (path ?? "").indexOf("/") > 0) {
      this.staysBehind(toText(path ?? "a program"), start);
      const name = basename(path ?? "");
      const place = { ...start, directory: workingDirectory(name, args, start.directory) };
      this.mention(args, start);
      this.add(toText(path ?? "a program"), place, [UNKNOWN, ...usesOf(name, args, start.variables)]);
    } else if (path && !this.builtin(path, args, start)) this.program(basename(path), args, start);
  }

  private cdsh(args: Argument[], start: Start): void {
    const { move, session, action, writesFiles, runsHere } = ownCommand(this.invocation("cdsh", args, start));
    if (runsHere) this.staysBehind("cdsh", start);
    this.add("cdsh", start, [...(action ? [action] : []), ...(writesFiles ? [UNKNOWN] : [])]);
    if (move) this.move = { by: move, session };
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
      if (wrapped.isDoubtful) this.limitProof("none");
      const inner = {
        wrappers: [...start.wrappers, name],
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
        start.outputs,
      );
      this.mention(args, place);
      this.add(name === "git" ? program : "gh pr checkout", { ...start, ...place }, actions);
    } else {
      const actions = programActions(run);
      const uses = actions.includes(UNKNOWN) || name === "curl" ? usesOf(name, args, variables) : [];
      const place = { ...start, directory: workingDirectory(name, args, directory) };
      // The option that names the other folder is relative to this one.
      for (const each of new Set([directory, place.directory])) this.mention(args, { directory: each });
      this.add(toText(name), place, [...actions, ...uses]);
      this.hasMovedLinks ||= MOVE_LINKS.includes(name);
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
      this.mention(operands, start);
      // Behind `command` or `env`, zsh runs a program of that name, which moves nothing.
      if (start.wrappers.length > 0) this.limitProof("if-read-only");
      const isUntouched = this.effects.length === 0;
      shell.changeDirectory(name, operands, (path) => this.isFolder(path), !isUntouched);
      const reached = shell.lastCd === null ? shell.directory : null;
      if (isUntouched && reached !== null && isDirectory(`${toText(reached)}/.`)) this.certainCds.add(start.node);
    } else if (name === "eval") this.text(args.includes(null) ? null : args.join(" "), shell);
    // It runs later, where the shell then is.
    else if (name === "trap")
      this.text(args.length > 1 && !args[0]?.startsWith("-") ? (args[0] ?? null) : "", shell.fork());
    else {
      const proof = runBuiltin(name, args, shell);
      if (proof !== null) this.limitProof(proof);
      return proof !== null;
    }
    return true;
  }

  private innerShell({ args }: Invocation, { shell, directory, variables, input }: Start): void {
    const options = new Options(args, "-o -O", true);
    // Start-up files may do anything, and an unquoted here-document is expanded before it is read.
    if (!options.has("-c") || !options.hasOnly("-c -e -o -u -x")) this.limitProof("none");
    const inner = shell.fork();
    inner.directory = directory;
    for (const [name, value] of variables) inner.set(name, value);
    inner.parameters = options.operands.slice(2);
    this.text((options.has("-c") ? options.operands[0] : options.operands.length === 0 ? input : null) ?? null, inner);
  }

  private text(text: Argument, shell: ShellState): void {
    const isRead = text !== null && this.depth < DEPTH_LIMIT && shell.spend(text.length);
    this.script(text ?? "", isRead ? parseScript(text as ByteString)?.tree : undefined, shell);
  }

  private invocation(name: string, args: Argument[], { shell, directory, variables, wrappers }: Start): Invocation {
    const variable = (key: string): Argument | undefined =>
      variables.has(key) ? variables.get(key) : shell.assigned(key);
    return {
      name,
      args,
      directory,
      variable,
      isFolder: (path) => this.isFolder(path),
      captured: () => this.captures.take(),
      isFed: wrappers.includes("xargs"),
    };
  }

  private isFolder(path: string): boolean {
    return isDirectory(toText(path)) || this.madeFolders.slice(-100).some((made) => isWithin(made, path));
  }

  private add(
    program: string,
    { directory, hidesErrors, shell }: Pick<Start, "directory" | "hidesErrors"> & { shell?: ShellState },
    actions: Action[],
  ): void {
    for (const action of actions) {
      const variable = shell?.unset.lastRead ?? shell?.unset.origins.get("PWD") ?? null;
      const effect: Effect = { ...action, program, directory: directory && toText(directory), hidesErrors };
      if (effect.kind === "delete-unsettled") effect.variable = variable;
      if (effect.kind === "delete" || effect.kind === "delete-within") this.unsetBehind.set(effect, variable);
      if ("bytes" in effect && this.hasMovedLinks) this.limitProof("if-read-only");
      if (program === "mkdir" && effect.kind === "write" && stat(effect.path) === null)
        this.madeFolders.push(effect.bytes);
      this.stashes.noteEffect(effect);
      this.effects.push(effect);
    }
  }
}
