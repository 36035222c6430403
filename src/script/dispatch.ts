import { basename } from "node:path";
import type { SyntaxNode } from "unbash";
import { isDirectory } from "../system/files.ts";
import { toText } from "../system/text.ts";
import { runBuiltin } from "./builtins.ts";
import { cdshRun } from "./cdsh.ts";
import { CHANGE_DIRECTORY } from "./directory-commands.ts";
import type { Findings } from "./findings.ts";
import { gitRun } from "./git.ts";
import { type Invocation, Options, pathFrom, UNKNOWN } from "./invocation.ts";
import { programActions } from "./programs.ts";
import type { ShellState } from "./shell-state.ts";
import { portAndPackageUses } from "./uses.ts";
import type { Argument } from "./words.ts";
import { workingDirectory } from "./working-directory.ts";
import { unwrapped, type Wrapped } from "./wrappers.ts";

// Finds the effects of one simple command, with its words expanded, by the function, builtin or program that it names.

/** The walk in progress (walk.ts). It is called back for any script that the command runs. */
export interface Walker {
  readonly findings: Findings;
  walkTree(text: string, tree: SyntaxNode | undefined, shell: ShellState): void;
  walkText(text: Argument, shell: ShellState): void;
}

/** What a command runs with, apart from its words. */
export interface CommandContext {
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

export function dispatch([path, ...args]: Argument[], context: CommandContext): void {
  if (path === undefined) return;
  const { shell, walker } = context;
  walker.findings.stashes.noteProgram(path ?? "", args);
  if (path?.includes("/")) {
    // Outside the system's folders, a known name such as `rm` may be any program.
    if (!SYSTEM_PROGRAM.test(path)) walker.findings.limitProof("none");
    walker.findings.mention([path], context);
  }
  const body = shell.functionNamed(path ?? "");
  if (body) shell.withParameters(args, () => walker.walkTree("", body, shell));
  else if (path && basename(path) === "cdsh") walkCdsh(args, context);
  else if (path === null || path.indexOf("/") > 0) walkUnknownProgram(path, args, context);
  else if (path && !walkBuiltin(path, args, context)) walkProgram(basename(path), args, context);
}

function walkCdsh(args: Argument[], context: CommandContext): void {
  const { findings } = context.walker;
  const { move, session, action, writesFiles, usesDirectory } = cdshRun(invocationOf("cdsh", args, context));
  if (usesDirectory) findings.noteUseOfDirectory("cdsh", context);
  if (action) findings.add("cdsh", context, [action]);
  if (writesFiles) findings.add("cdsh", context, [UNKNOWN]);
  if (move) findings.sessionMove = { by: move, session };
}

/** For a name that an expansion decides, or a relative path: `./test` is not the system's `test`. */
function walkUnknownProgram(path: Argument, args: Argument[], context: CommandContext): void {
  const { findings } = context.walker;
  const name = basename(path ?? "");
  const shownName = toText(path ?? "a program");
  const directory = workingDirectory(name, args, context.directory);
  findings.noteUseOfDirectory(shownName, context);
  findings.mention(args, context);
  findings.add(shownName, { ...context, directory }, [UNKNOWN, ...portAndPackageUses(name, args, context.variables)]);
}

/** Returns false, and does nothing, if `name` is not one of the shell's builtins that cdsh follows. */
function walkBuiltin(name: string, args: Argument[], context: CommandContext): boolean {
  const { shell, walker } = context;
  if (CHANGE_DIRECTORY.includes(name)) changeDirectory(name, args, context);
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

function changeDirectory(name: string, args: Argument[], context: CommandContext): void {
  const { shell, walker, wrappers, node } = context;
  const { findings } = walker;
  const { operands } = new Options(args);
  // As in `cd "$(cdsh worktree NAME)"`, the shell catches up with the session.
  if (operands[0] === null || operands[0]?.startsWith("/")) findings.sessionMove = null;
  else findings.noteUseOfDirectory(name, context);
  findings.mention(operands, context);
  // Behind `command` or `env`, zsh runs a program of that name, which moves nothing. Bash has no `chdir`.
  if (wrappers.length > 0 || name === "chdir") findings.limitProof("if-read-only");
  // An earlier command with any effect may have made the target folder.
  const mayBeMade = findings.effects.length > 0;
  shell.changeDirectory(name, operands, { isFolder: (path) => findings.isFolder(path), mayBeMade });
  const reached = shell.lastCd === null ? shell.directory : null;
  if (!mayBeMade && reached !== null && isDirectory(`${toText(reached)}/.`)) findings.certainCds.add(node);
}

function walkProgram(name: string, args: Argument[], context: CommandContext): void {
  const run = invocationOf(name, args, context);
  const wrapped = unwrapped(run);
  if (wrapped === null) context.walker.findings.noteUseOfDirectory(toText(name), context);
  if (wrapped) walkWrapper(run, wrapped, context);
  else if (/^(ba|z|da|k)?sh$/.test(name)) walkInnerShell(args, context);
  else if (name === "git") walkGit(run, context);
  else if (name === "gh" && args[0] === "pr" && args[1] === "checkout") walkGit(run, context, ["switch", null]);
  else walkOtherProgram(run, context);
}

function walkWrapper({ name, args }: Invocation, wrapped: Wrapped, context: CommandContext): void {
  const { shell, walker, directory, variables, wrappers } = context;
  if (wrapped.isDoubtful) walker.findings.limitProof("none");
  const inner = {
    wrappers: [...wrappers, name],
    variables: new Map([...variables, ...wrapped.variables]),
    directory: wrapped.directory === undefined ? directory : pathFrom(directory, wrapped.directory),
  };
  if (shell.spend(args.length)) dispatch(wrapped.words, { ...context, ...inner });
  else walker.findings.add(name, context, [UNKNOWN]);
}

function walkInnerShell(args: Argument[], { shell, walker, directory, variables, input }: CommandContext): void {
  const options = new Options(args, "-o -O", "before-operands");
  // Start-up files may do anything, and an unquoted here-document is expanded before it is read.
  if (!options.has("-c") || !options.hasOnly("-c -e -o -u -x")) walker.findings.limitProof("none");
  const inner = shell.fork();
  inner.directory = directory;
  for (const [name, value] of variables) inner.set(name, value);
  inner.parameters = options.operands.slice(2);
  const scriptOnStdin = options.operands.length === 0 ? input : null;
  const script = options.has("-c") ? options.operands[0] : scriptOnStdin;
  walker.walkText(script ?? null, inner);
}

/** `gitArgs` differ from the run's own for `gh pr checkout`, which does what `git switch` does. */
function walkGit(run: Invocation, context: CommandContext, gitArgs: Argument[] = run.args): void {
  const { findings } = context.walker;
  const { program, actions, directory, inner } = gitRun({ ...run, args: gitArgs }, findings, context.outputs);
  findings.mention(run.args, { directory });
  findings.add(run.name === "git" ? program : "gh pr checkout", { ...context, directory }, actions);
  if (inner) walkInnerShell(["-c", inner.script, "git", ...inner.args], { ...context, directory: inner.directory });
}

function walkOtherProgram(run: Invocation, context: CommandContext): void {
  const { findings } = context.walker;
  const { name, args } = run;
  const actions = programActions(run);
  const uses = actions.includes(UNKNOWN) || name === "curl" ? portAndPackageUses(name, args, context.variables) : [];
  const directory = workingDirectory(name, args, run.directory);
  // In `make -C dir file`, `dir` is relative to the shell's directory, and `file` to `dir`.
  for (const each of new Set([run.directory, directory])) findings.mention(args, { directory: each });
  findings.add(toText(name), { ...context, directory }, [...actions, ...uses]);
  findings.hasMovedLinks ||= name === "ln" || name === "mv";
}

function invocationOf(name: string, args: Argument[], context: CommandContext): Invocation {
  const { shell, walker, directory, variables, wrappers } = context;
  return {
    name,
    args,
    directory,
    variable: (key) => (variables.has(key) ? variables.get(key) : shell.assigned(key)),
    isFolder: (path) => walker.findings.isFolder(path),
    captured: () => walker.findings.captures.take(),
    isRunByXargs: wrappers.includes("xargs"),
  };
}
