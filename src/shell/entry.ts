import { basename } from "node:path";
import { loadConfig } from "../session/config.ts";
import { enclosingCommand, findIdentity } from "../session/identity.ts";
import { rawArguments } from "../system/arguments.ts";
import { factsOf } from "../system/files.ts";
import { findRealShell } from "../system/real-shell.ts";
import { replaceProcess } from "../system/replace-process.ts";
import { findProgram } from "../system/search-path.ts";
import { type OwnOptions, readOwnOptions, readShellArguments } from "./arguments.ts";
import { type Call, mayNeedRewriting, startCall } from "./call.ts";
import { hostCommand } from "./host-call.ts";
import { enter, launch } from "./launch.ts";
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
  const isZsh = basename(shell.path).startsWith("zsh");
  const { commandIndex, readsProfile } = readShellArguments(args, isZsh);
  const argv = rawArguments(args.length);
  const calledAs = shell.name === linkName ? process.argv0 : `${process.argv0.startsWith("-") ? "-" : ""}${shell.name}`;
  // Latin-1 maps each byte to one character, so the text can be edited without touching the bytes around the edit.
  const given = commandIndex === null ? null : (argv[commandIndex] as Buffer).toString("latin1");
  const wrapped = given !== null && options.count === 0 ? await hostCommand(given) : null;
  if (wrapped === "untouched") return replaceProcess(shell.path, [calledAs, ...argv]);
  if (wrapped && "hookOf" in wrapped) return (await import("./hook.ts")).runHook(wrapped.hookOf, false);

  const identity = wrapped?.identity ?? findIdentity(options.session);
  const isNested = !wrapped && identity?.id === enclosingCommand()?.id && options.session === undefined;
  if (identity === null || isNested || (linkName && commandIndex === null)) {
    if (linkName || !isMistypedCommand(args)) replaceProcess(shell.path, [calledAs, ...argv], options.variables);
    return;
  }

  let script = wrapped?.command ?? given;
  const workdir = wrapped?.workdir ?? options.workdir;
  const call: Call = { identity, config: loadConfig(), workdir, script, isZsh, readsProfile, wrapped };
  const start = await startCall(call);
  const variables = { ...options.variables, ...wrapped?.variables, ...enter(start.session, start.directory) };
  if (start.session.record.previous !== null) variables.OLDPWD = start.session.record.previous;
  if (commandIndex === null && isMistypedCommand(args)) return;
  if (commandIndex !== null && script !== null) {
    if (mayNeedRewriting(call)) script = (await import("./prepare-script.ts")).prepareScript(call, start, variables);
    if (script !== given) argv[commandIndex] = Buffer.from(wrapped?.wrap(script) ?? script, "latin1");
  }
  await launch(
    start.session,
    shell.path,
    [wrapped?.hidesLink ? shell.path : calledAs, ...argv],
    variables,
    wrapped?.ownFiles,
  );
}

function isMistypedCommand([first]: string[]): boolean {
  return (
    first !== undefined &&
    /^\w[\w-]*$/.test(first) &&
    factsOf(first)?.kind !== "file" &&
    !findProgram(first, process.env.PATH)
  );
}
