import { basename } from "node:path";
import type { Unwrap } from "../adapter/contract.ts";
import type { Call, CallRequest } from "../call/call.ts";
import { environmentPlan } from "../call/environment.ts";
import { enter, goTo, launch } from "../call/launch.ts";
import { workdirOfProcess } from "../call/place.ts";
import { startCall } from "../call/start.ts";
import { rememberingCheckouts } from "../checkout/checkout.ts";
import { HOSTS } from "../hosts/index.ts";
import { callingProcess, isCalledByScript, namesCdsh } from "../session/calling-process.ts";
import { loadConfig } from "../session/config.ts";
import { existingDirectory, fromCaller } from "../session/directory.ts";
import { enclosingCommand, findIdentity, requireIdentity } from "../session/identity.ts";
import { peekSession } from "../session/session.ts";
import { readGuard } from "../session/store/guard-record.ts";
import { sessionFile } from "../session/store/locations.ts";
import { rawArguments } from "../system/arguments.ts";
import { debug } from "../system/debug.ts";
import { ENTRIES } from "../system/entries.ts";
import { stat } from "../system/files.ts";
import { findRealShell, isBourneShell } from "../system/real-shell.ts";
import { replaceProcess, type Variables } from "../system/replace-process.ts";
import { refuse, tell } from "../system/stdio.ts";
import { type ByteString, shellQuote, toBytes } from "../system/text.ts";
import { type OwnOptions, readOwnOptions, readShellArguments } from "./arguments.ts";
import { isMistypedCommand } from "./mistyped.ts";
import { finalScript } from "./script.ts";

// Shell mode: works out whose call this is, starts it, and becomes the real shell.

/**
 * Returns only when the arguments look like a mistyped cdsh command. `linkName` is the name of the link, such as
 * `bash`, through which cdsh was started, or null if it was started as `cdsh`.
 */
export async function runShellMode(linkName: string | null, given: string[]): Promise<void> {
  try {
    const options: OwnOptions = linkName ? { variables: {}, count: 0 } : readOwnOptions(given);
    const args = given.slice(options.count);
    if (options.session && stat(sessionFile(options.session, "record")) === null)
      options.session = (await import("../session/short-ids.ts")).fullSessionId(options.session);
    await rememberingCheckouts(() =>
      !linkName && args[0] === ENTRIES.program ? runProgram(options, args.slice(1)) : runShell(linkName, options, args),
    );
  } catch (error) {
    refuse(error);
  }
}

/** Carries out `cdsh exec`: becomes the program, with no shell in between. */
async function runProgram(options: OwnOptions, args: string[]): Promise<never> {
  const argv = rawArguments(args.length);
  const text = argv.map((word) => shellQuote(toBytes(word))).join(" ") as ByteString;
  const call = await start({
    opening: requireIdentity(options.session),
    text,
    workdir: options.workdir,
    follow: "never",
  });
  const variables = { ...options.variables, ...enter(call) };
  return launch({ ...call, plan: await environmentPlan(call) }, args[0] ?? "", argv, variables);
}

async function runShell(linkName: string | null, options: OwnOptions, args: string[]): Promise<void> {
  const shell = findRealShell(linkName);
  const shellName = basename(shell.path);
  const { commandIndex, readsProfile } = readShellArguments(args, shellName);
  const argv = rawArguments(args.length);
  const isLogin = process.argv0.startsWith("-");
  const ownName = isLogin ? `-${shell.name}` : shell.name;
  const calledAs = shell.name === linkName ? process.argv0 : ownName;
  const givenText = commandIndex === null ? null : toBytes(argv[commandIndex] as Buffer);
  const wrapped = givenText !== null && options.count === 0 ? await unwrap(givenText) : null;
  if (wrapped === "untouched") return replaceProcess(shell.path, [calledAs, ...argv]);
  if (wrapped && "hookOf" in wrapped) return (await import("./hook.ts")).runHook(wrapped.hookOf, false);

  // What a user starts in a terminal must not take cdsh for its shell, and get a session.
  const isTerminal = givenText === null && (isLogin || readsProfile) && namesCdsh(process.env.SHELL);
  const variables: Variables = { ...(isTerminal && { SHELL: shell.path }), ...options.variables };
  const opening = wrapped?.identity ?? findIdentity(options.session) ?? (givenText === null ? null : callingProcess());
  const isNested = !wrapped && opening?.id === enclosingCommand()?.id && options.session === undefined;
  if (opening === null || isNested || (linkName && givenText === null)) {
    debug?.("shell", `${isNested ? "inside a command" : "no session's call"}, so ${shell.path} runs unchanged`);
    if (!linkName && givenText === null && isMistypedCommand(args, shellName)) return;
    if (options.workdir) Object.assign(variables, goTo(existingDirectory(fromCaller(options.workdir))));
    return replaceProcess(shell.path, [calledAs, ...argv], variables);
  }
  if (!wrapped && options.count === 0 && isCalledByScript(opening)) {
    const session = peekSession(opening);
    return launch({ session, guard: readGuard(session.id) }, shell.path, [calledAs, ...argv], variables);
  }

  const text = wrapped?.command ?? givenText;
  const { workdir = options.workdir, follow, returnsFromVisit } = wrapped ?? {};
  const call = await start({ opening, text, workdir, follow, returnsFromVisit });
  Object.assign(variables, wrapped?.variables, enter(call));
  if (givenText === null && isMistypedCommand(args, shellName)) return;
  const plan = await environmentPlan(call);
  const readsStartUp = readsProfile || isLogin || hasStartUpFile(shellName);
  const mayOverwriteEnvironment = readsStartUp || wrapped?.hasFunctions === true;
  const restores = plan !== null && givenText !== null && isBourneShell(shell.path) && mayOverwriteEnvironment;
  if (commandIndex !== null) {
    const details = { opening, wrapped, shellPath: shell.path, readsStartUp, restores, hasEnvironment: plan !== null };
    const script = await finalScript({ ...call, ...details }, variables);
    if (script !== givenText) argv[commandIndex] = Buffer.from(script, "latin1");
  }
  const name = wrapped?.hidesLinkName ? shell.path : calledAs;
  await launch({ ...call, plan, restores, hostFiles: wrapped?.ownFiles }, shell.path, [name, ...argv], variables);
}

async function start(request: Omit<CallRequest, "config">): Promise<Call> {
  const call = await startCall({ ...request, config: loadConfig(), ...workdirOfProcess(request.workdir) });
  call.remarks.forEach(tell);
  return call;
}

/** Takes the agent's command out of the `-c` script that its host has wrapped it in. Null if no known host called. */
async function unwrap(script: ByteString): Promise<Awaited<ReturnType<Unwrap>>> {
  for (const { shell } of HOSTS) {
    if (!shell?.marks.some((name) => name in process.env)) continue;
    const command = await (await shell.load()).unwrap(script);
    if (command !== null) return command;
  }
  return null;
}

function hasStartUpFile(shell: string): boolean {
  const { BASH_ENV, ZDOTDIR, HOME } = process.env;
  return shell.startsWith("zsh") ? stat(`${ZDOTDIR || HOME}/.zshenv`) !== null : Boolean(BASH_ENV);
}
