import { basename } from "node:path";
import type { SyntaxNode } from "unbash";
import { isDirectory } from "../system/files.ts";
import { toText } from "../system/text.ts";
import { runBuiltin } from "./builtins.ts";
import { ownCommand } from "./cdsh.ts";
import { CHANGE_DIRECTORY } from "./directory-commands.ts";
import type { Findings } from "./findings.ts";
import { gitRun } from "./git.ts";
import { type Invocation, Options, pathFrom, UNKNOWN } from "./invocation.ts";
import { programActions } from "./programs.ts";
import type { ShellState } from "./shell-state.ts";
import { usesOf } from "./uses.ts";
import type { Argument } from "./words.ts";
import { workingDirectory } from "./working-directory.ts";
import { unwrapped, type Wrapped } from "./wrappers.ts";

// Takes one simple command, with its words expanded, to the rules of the function, builtin or program that it names.

/** The walk that has come to the command, and goes on through any script that the command runs. */
export interface Walker {
  readonly findings: Findings;
  walkTree(text: string, tree: SyntaxNode | undefined, shell: ShellState): void;
  walkText(text: Argument, shell: ShellState): void;
}

/** What a command runs with, apart from its words. */
export interface CommandSetting {
  walker: Walker;
  node: SyntaxNode;
  shell: ShellState;
  directory: string | null;
  /** Set for this command alone. */
  variables: Map<string, Argument>;
  /** A here-document, which a shell would run. */
  input: Argument | undefined;
  hidesErrors: boolean;
  /** The files that its redirections overwrite. */
  outputs: string[];
  /** The programs that run it, such as `xargs`. */
  wrappers: string[];
}

const SYSTEM_PROGRAM = /^(\/usr)?\/s?bin\/[^/]+$/;

export function dispatch([path, ...args]: Argument[], setting: CommandSetting): void {
  if (path === undefined) return;
  const { shell, walker } = setting;
  walker.findings.stashes.noteProgram(path ?? "", args);
  if (path?.includes("/")) {
    // A program at another path may be anything that bears a known name.
    if (!SYSTEM_PROGRAM.test(path)) walker.findings.limitProof("none");
    walker.findings.mention([path], setting);
  }
  const body = shell.functionNamed(path ?? "");
  if (body) shell.withParameters(args, () => walker.walkTree("", body, shell));
  else if (path && basename(path) === "cdsh") cdsh(args, setting);
  else if (path === null || path.indexOf("/") > 0) unknownProgram(path, args, setting);
  else if (path && !builtin(path, args, setting)) program(basename(path), args, setting);
}

function cdsh(args: Argument[], setting: CommandSetting): void {
  const { findings } = setting.walker;
  const { move, session, action, writesFiles, runsHere } = ownCommand(invocationOf("cdsh", args, setting));
  if (runsHere) findings.noteUseOfDirectory("cdsh", setting);
  if (action) findings.add("cdsh", setting, [action]);
  if (writesFiles) findings.add("cdsh", setting, [UNKNOWN]);
  if (move) findings.sessionMove = { by: move, session };
}

/** A name that an expansion decides, or a script of the project's own: ./test is not the `test` of the tables. */
function unknownProgram(path: Argument, args: Argument[], setting: CommandSetting): void {
  const { findings } = setting.walker;
  const name = basename(path ?? "");
  const shownName = toText(path ?? "a program");
  const directory = workingDirectory(name, args, setting.directory);
  findings.noteUseOfDirectory(shownName, setting);
  findings.mention(args, setting);
  findings.add(shownName, { ...setting, directory }, [UNKNOWN, ...usesOf(name, args, setting.variables)]);
}

/** True when the shell itself carries the command out. */
function builtin(name: string, args: Argument[], setting: CommandSetting): boolean {
  const { shell, walker } = setting;
  if (CHANGE_DIRECTORY.includes(name)) changeDirectory(name, args, setting);
  else if (name === "eval") walker.walkText(args.includes(null) ? null : args.join(" "), shell);
  else if (name === "trap") {
    // The action runs later, so what it does to the shell's state does not count now.
    const hasAction = args.length > 1 && !args[0]?.startsWith("-");
    walker.walkText(hasAction ? (args[0] ?? null) : "", shell.fork());
  } else {
    const proof = runBuiltin(name, args, shell);
    if (proof === null) return false;
    walker.findings.limitProof(proof);
  }
  return true;
}

function changeDirectory(name: string, args: Argument[], setting: CommandSetting): void {
  const { shell, walker, wrappers, node } = setting;
  const { findings } = walker;
  const { operands } = new Options(args);
  // As in `cd "$(cdsh worktree NAME)"`, the shell catches up with the session.
  if (operands[0] === null || operands[0]?.startsWith("/")) findings.sessionMove = null;
  else findings.noteUseOfDirectory(name, setting);
  findings.mention(operands, setting);
  // Behind `command` or `env`, zsh runs a program of that name, which moves nothing. Bash has no `chdir`.
  if (wrappers.length > 0 || name === "chdir") findings.limitProof("if-read-only");
  const mayBeMade = findings.effects.length > 0;
  shell.changeDirectory(name, operands, { isFolder: (path) => findings.isFolder(path), mayBeMade });
  const reached = shell.lastCd === null ? shell.directory : null;
  if (!mayBeMade && reached !== null && isDirectory(`${toText(reached)}/.`)) findings.certainCds.add(node);
}

function program(name: string, args: Argument[], setting: CommandSetting): void {
  const run = invocationOf(name, args, setting);
  const wrapped = unwrapped(run);
  if (wrapped === null) setting.walker.findings.noteUseOfDirectory(toText(name), setting);
  if (wrapped) wrapper(run, wrapped, setting);
  else if (/^(ba|z|da|k)?sh$/.test(name)) innerShell(args, setting);
  else if (name === "git") git(run, setting);
  else if (name === "gh" && args[0] === "pr" && args[1] === "checkout") git(run, setting, ["switch", null]);
  else listedProgram(run, setting);
}

function wrapper({ name, args }: Invocation, wrapped: Wrapped, setting: CommandSetting): void {
  const { shell, walker, directory, variables, wrappers } = setting;
  if (wrapped.isDoubtful) walker.findings.limitProof("none");
  const inner = {
    wrappers: [...wrappers, name],
    variables: new Map([...variables, ...wrapped.variables]),
    directory: wrapped.directory === undefined ? directory : pathFrom(directory, wrapped.directory),
  };
  if (shell.spend(args.length)) dispatch(wrapped.words, { ...setting, ...inner });
  else walker.findings.add(name, setting, [UNKNOWN]);
}

function innerShell(args: Argument[], { shell, walker, directory, variables, input }: CommandSetting): void {
  const options = new Options(args, "-o -O", "before-operands");
  // Start-up files may do anything, and an unquoted here-document is expanded before it is read.
  if (!options.has("-c") || !options.hasOnly("-c -e -o -u -x")) walker.findings.limitProof("none");
  const inner = shell.fork();
  inner.directory = directory;
  for (const [name, value] of variables) inner.set(name, value);
  inner.parameters = options.operands.slice(2);
  const fromInput = options.operands.length === 0 ? input : null;
  walker.walkText((options.has("-c") ? options.operands[0] : fromInput) ?? null, inner);
}

/** `gitArgs` differ from the run's own for `gh pr checkout`, which does what `git switch` does. */
function git(run: Invocation, setting: CommandSetting, gitArgs: Argument[] = run.args): void {
  const { findings } = setting.walker;
  const { program, actions, directory, inner } = gitRun({ ...run, args: gitArgs }, findings, setting.outputs);
  findings.mention(run.args, { directory });
  findings.add(run.name === "git" ? program : "gh pr checkout", { ...setting, directory }, actions);
  if (inner) innerShell(["-c", inner.script, "git", ...inner.args], { ...setting, directory: inner.directory });
}

function listedProgram(run: Invocation, setting: CommandSetting): void {
  const { findings } = setting.walker;
  const { name, args } = run;
  const actions = programActions(run);
  const uses = actions.includes(UNKNOWN) || name === "curl" ? usesOf(name, args, setting.variables) : [];
  const directory = workingDirectory(name, args, run.directory);
  // The option that names the other folder is relative to this one.
  for (const each of new Set([run.directory, directory])) findings.mention(args, { directory: each });
  findings.add(toText(name), { ...setting, directory }, [...actions, ...uses]);
  findings.hasMovedLinks ||= name === "ln" || name === "mv";
}

function invocationOf(name: string, args: Argument[], setting: CommandSetting): Invocation {
  const { shell, walker, directory, variables, wrappers } = setting;
  return {
    name,
    args,
    directory,
    variable: (key) => (variables.has(key) ? variables.get(key) : shell.assigned(key)),
    isFolder: (path) => walker.findings.isFolder(path),
    captured: () => walker.findings.captures.take(),
    isFed: wrappers.includes("xargs"),
  };
}
