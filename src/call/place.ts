import { basename, resolve } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { guardInForce } from "../guard/fence.ts";
import type { Command } from "../script/command.ts";
import { changesDirectory, isLone, leadsWithAnd, literalTarget } from "../script/directory-commands.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import type { SimpleCommand } from "../script/parser.ts";
import type { Config } from "../session/config.ts";
import { BrokenDirectory, callerDirectory, canEnter, sessionPosition, startDirectory } from "../session/directory.ts";
import { openSession, placeholderSession } from "../session/session.ts";
import { type Guard, readGuard } from "../session/store/guard-record.ts";
import { DamagedRecord, type SessionRecord } from "../session/store/record.ts";
import type { Session } from "../session/types.ts";
import { isCommandName } from "../system/arguments.ts";
import { CdshError } from "../system/errors.ts";
import { isDirectory } from "../system/files.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { type ByteString, printable, toBytes } from "../system/text.ts";
import { isUnfinished } from "../worktree/prepare/unfinished.ts";
import type { CallPlacement, CallRequest } from "./call.ts";

// Decides where a call starts, and which calls may run while the session's directory is broken (gone, replaced,
// or not known because its record is damaged).

/** How a call leaves a broken directory. */
interface WayOut {
  directory: string;
  /** Replaces the command. */
  text?: ByteString;
}

/** Where a call starts. Throws when the directory is broken and the call is no way out. */
export function placeCall(request: CallRequest, command: Command): CallPlacement & WayOut & { remarks: string[] } {
  const { config } = request;
  let session: Session | undefined;
  try {
    session = request.session ?? openSession(request.opening);
    const workdir = ownWorkdir(session.record, request);
    return {
      session,
      directory: startDirectory(session.record, config, workdir),
      reason: workdir === undefined || workdir === "." ? "session" : "workdir",
      remarks: workdir !== undefined && !request.workdir ? outsideWorkspaceWarning(session.record, workdir) : [],
    };
  } catch (error) {
    if (!(error instanceof BrokenDirectory || error instanceof DamagedRecord)) throw error;
    const { workdir } = request;
    const broken =
      session && session.record.lost !== "damaged" ? sessionPosition(session.record, config).directory : null;
    const way = workdir?.startsWith("/") && isDirectory(workdir) ? { directory: workdir } : wayOut(command, broken);
    if (way === null) throw error;
    session ??= placeholderSession(request.opening);
    return { ...way, session, reason: "recovery", remarks: [] };
  }
}

/** The guard or fence that a command runs under. */
export function guardOfCommand({ session, reason }: CallPlacement, config: Config, command: Command): Guard | null {
  const skipsFence = reason === "recovery" || (config.fence && managesWorktrees(command));
  return skipsFence ? readGuard(session.id) : guardInForce(session, config);
}

/**
 * Throws if anything follows a `cdsh cd` of this session. A program cannot move the shell that runs it, and the guard,
 * the environment and the host's rules were all worked out for the old directory. Returns `effects` without those of
 * kind `behind`, which mark what follows such a move.
 */
export function refuseSplitCommand({ session, directory }: CallPlacement, effects: Effect[]): Effect[] {
  const afterMoves = effectsOfKind(effects, "behind");
  const ownMove = afterMoves.find((effect) => (effect.session ?? session.id) === session.id);
  if (ownMove === undefined) return effects.filter(({ kind }) => kind !== "behind");
  throw new CdshError(
    `after \`${ownMove.by}\`, the rest of this command (${printable(ownMove.program)}) would still run in ${printable(directory)}.\n` +
      `Run \`${ownMove.by} ...\` by itself, and the rest as the next command.`,
  );
}

/** The workdir that this process was given, and where it started. `flag` is `--workdir`, or what a host's wrapper gave. */
export function workdirOfProcess(flag?: string): Pick<CallRequest, "workdir" | "startedIn"> {
  return { workdir: flag || process.env.CDSH_WORKDIR, startedIn: callerDirectory() };
}

/** The call's own workdir, which outranks the session's directory. Undefined when it has none. */
export function ownWorkdir(
  { workspace, formerWorkspaces }: SessionRecord,
  { workdir, startedIn }: Pick<CallRequest, "workdir" | "startedIn">,
): string | undefined {
  if (workdir) return workdir;
  return startedIn === workspace || formerWorkspaces.includes(startedIn ?? "") ? undefined : startedIn;
}

/** Warns when the host starts a call somewhere new, as after a rename, which would silently undo each `cd`. */
function outsideWorkspaceWarning({ override, workspace, formerWorkspaces }: SessionRecord, start: string): string[] {
  if (!override || [override.directory, workspace, ...formerWorkspaces].some((root) => isWithin(start, root)))
    return [];
  return [
    `this command runs in ${printable(start)} and not in ${printable(override.directory)}, ` +
      `because it was started outside the workspace, ${printable(workspace)}`,
  ];
}

/**
 * Where a command starts although the session's directory cannot be used, or null if it must be refused. `broken` is
 * that directory, and null when the record itself is damaged.
 */
export function wayOut({ text, script }: Command, broken: string | null): WayOut | null {
  const [first] = script?.commands ?? [];
  if (first === undefined || first.inSubshell) return null;
  const target = literalTarget(first);
  if (target?.startsWith("/") && canEnter(target) && leadsWithAnd(text, first)) return { directory: target };
  if (!isLone(text, first)) return null;
  if (isCdshCommand(first)) return { directory: canEnter(callerDirectory()) ? callerDirectory() : "/" };
  if (!changesDirectory(first)) return null;

  if (broken && canEnter(broken)) return { directory: broken };
  if (target === null || target.startsWith("/")) return { directory: "/" };
  // The shell cannot start in a directory that is gone, so `cd ..` is worked out here.
  const meantDirectory = broken && resolve(broken, target);
  return meantDirectory && canEnter(meantDirectory) ? { directory: meantDirectory, text: toBytes("cd .") } : null;
}

/**
 * The root of the worktree whose preparation must be finished before this command runs, or null. A lone `cd` or `cdsh`
 * command needs none, and `cd DIR && ...` is judged by DIR.
 */
export function unfinishedWorktree({ directory, command }: { directory: string; command: Command }): string | null {
  const [first] = command.script?.commands ?? [];
  const isInMainShell = first !== undefined && !first.inSubshell;
  if (isInMainShell && isLone(command.text, first) && (changesDirectory(first) || isCdshCommand(first))) return null;
  const visited = isInMainShell && leadsWithAnd(command.text, first) ? literalTarget(first) : null;
  const checkout = findCheckout((visited && realPath(resolve(directory, visited))) || directory);
  return isUnfinished(checkout) ? checkout.root : null;
}

/**
 * Whether this is a `cdsh` subcommand. Shell mode and `cdsh run` do not count, since they would start work in a
 * directory that nobody chose.
 */
function isCdshCommand({ words: [program, name] }: SimpleCommand): boolean {
  return basename(program?.literal ?? "") === "cdsh" && isCommandName(name?.literal ?? "") && name?.literal !== "run";
}

/**
 * `cdsh worktree` must write other checkouts, or the pool that holds them, so it runs outside the fence. An agent gains
 * nothing by that, since a lone `cd` lifts the fence too.
 */
function managesWorktrees({ text, script }: Command): boolean {
  const [first] = script?.commands ?? [];
  const words = first?.words.slice(0, 2).map(({ literal }) => literal) ?? [];
  return first !== undefined && isLone(text, first) && words.join(" ") === "cdsh worktree";
}
