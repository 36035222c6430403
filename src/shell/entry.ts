import { callingProcess, isCallingProcess, namesCdsh, runOf } from "../session/calling-process.ts";
import { loadConfig } from "../session/config.ts";
import { existingDirectory, fromCaller } from "../session/directory.ts";
import { readGuard } from "../session/guard-record.ts";
import { enclosingCommand, findIdentity } from "../session/identity.ts";
import { type Opening, peekSession } from "../session/session.ts";
import { rawArguments } from "../system/arguments.ts";
import { findProgram, stat } from "../system/files.ts";
import { basename } from "../system/paths.ts";
import { findRealShell } from "../system/real-shell.ts";
import { replaceProcess, type Variables } from "../system/replace-process.ts";
import { type OwnOptions, readOwnOptions, readShellArguments } from "./arguments.ts";
import { announceCall, type Call, planOf, startCall } from "./call.ts";
import { finalScript } from "./final-script.ts";
import { hostCommand } from "./host-call.ts";
import { enter, goTo, launch } from "./launch.ts";
import { refuse } from "./refusal.ts";
import { runProgram } from "./run-program.ts";

/** Becomes the real shell. It returns only when the first argument is a bare word that names no script. */
export async function runShellMode(linkName: string | null, given: string[]): Promise<void> {
  try {
    const options = linkName ? { variables: {}, count: 0 } : readOwnOptions(given);
    const args = given.slice(options.count);
    if (!linkName && args[0] === "--cdsh-exec") await runProgram(options, args.slice(1));
    await runShell(linkName, options, args);
  } catch (error) {
    refuse(error);
  }
}

async function runShell(linkName: string | null, options: OwnOptions, args: string[]): Promise<void> {
  const shell = findRealShell(linkName);
  const shellName = basename(shell.path);
  const { commandIndex, readsProfile } = readShellArguments(args, shellName.startsWith("zsh"));
  const argv = rawArguments(args.length);
  const isLogin = process.argv0.startsWith("-");
  const calledAs = shell.name === linkName ? process.argv0 : `${isLogin ? "-" : ""}${shell.name}`;
  // Latin-1 maps each byte to one character, so the text can be edited without touching the bytes around the edit.
  const given = commandIndex === null ? null : (argv[commandIndex] as Buffer).toString("latin1");
  const wrapped = given !== null && options.count === 0 ? await hostCommand(given) : null;
  if (wrapped === "untouched") return replaceProcess(shell.path, [calledAs, ...argv]);
  if (wrapped && "hookOf" in wrapped) return (await import("./hook.ts")).runHook(wrapped.hookOf, false);

  // What a user starts in a terminal must not take cdsh for its shell, and get a session.
  const isTerminal = given === null && (isLogin || readsProfile) && namesCdsh(process.env.SHELL);
  const variables: Variables = { ...(isTerminal && { SHELL: shell.path }), ...options.variables };
  const identity = wrapped?.identity ?? findIdentity(options.session) ?? (given === null ? null : callingProcess());
  const isNested = !wrapped && identity?.id === enclosingCommand()?.id && options.session === undefined;
  if (identity === null || isNested || (linkName && given === null)) {
    if (!linkName && isMistypedCommand(args)) return;
    if (options.workdir) Object.assign(variables, goTo(existingDirectory(fromCaller(options.workdir))));
    return replaceProcess(shell.path, [calledAs, ...argv], variables);
  }
  if (!wrapped && options.count === 0 && (await isScriptsOwnCall(identity))) {
    const session = peekSession(identity);
    return launch({ session, guard: readGuard(session.id) }, shell.path, [calledAs, ...argv], variables);
  }

  const call: Call = {
    identity,
    config: loadConfig(),
    workdir: wrapped?.workdir ?? options.workdir,
    script: wrapped?.command ?? given,
    shell: shellName,
    shellPath: shell.path,
    readsStartUp: readsProfile || isLogin || hasStartUpFile(shellName),
    wrapped,
  };
  const start = await startCall(call);
  Object.assign(variables, wrapped?.variables, enter(start.session, start.directory));
  if (given === null && isMistypedCommand(args)) return;
  await announceCall(call.config, call.script, start);
  const plan = await planOf(call.config, call.script, start);
  call.restores = plan !== null && given !== null && (call.readsStartUp || wrapped?.hasFunctions);
  const script = given === null ? null : await finalScript(call, start, variables);
  if (commandIndex !== null && script !== null && script !== given) argv[commandIndex] = Buffer.from(script, "latin1");
  const name = wrapped?.hidesLink ? shell.path : calledAs;
  await launch(
    { ...start, plan, restores: call.restores, hostFiles: wrapped?.ownFiles },
    shell.path,
    [name, ...argv],
    variables,
  );
}

/** `run` and `SHELL` reach everything that the agent starts, also without its shell. */
async function isScriptsOwnCall(identity: Opening): Promise<boolean> {
  const agent = runOf(identity.id)?.owner.pid;
  if (agent === undefined ? !isCallingProcess(identity) : agent === process.ppid) return false;
  return (await import("./script-caller.ts")).isCalledByScript();
}

function hasStartUpFile(shell: string): boolean {
  const { BASH_ENV, ZDOTDIR, HOME } = process.env;
  return shell.startsWith("zsh") ? stat(`${ZDOTDIR || HOME}/.zshenv`) !== null : Boolean(BASH_ENV);
}

function isMistypedCommand([first]: string[]): boolean {
  return (
    first !== undefined &&
    /^\w[\w-]*$/.test(first) &&
    stat(first)?.kind !== "file" &&
    !findProgram(first, process.env.PATH)
  );
}
