import { rememberingCheckouts } from "../checkout/checkout.ts";
import { type Command, readCommand } from "../script/command.ts";
import type { Effect } from "../script/effects.ts";
import type { Config, Follow } from "../session/config.ts";
import type { Guard } from "../session/guard-record.ts";
import { takeNews } from "../session/news.ts";
import { hasAdapter } from "../session/record.ts";
import { type Opening, type Session, useSession } from "../session/session.ts";
import { landingPath } from "../system/landing.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import type { HostCall } from "../undo/start-call.ts";
import { checkpointCall, refuseForGood } from "./checkpoint.ts";
import { judge } from "./judge.ts";
import { placeCall, refusingSplitCommand, type Start, unfinishedWorktree } from "./place.ts";

// The one way from a call to its start: read, place, judge, checkpoint, and in `launch` environment and confine. A host's hook
// takes it as far as it can from outside the command, and the shell takes it to its end.

export interface CallRequest {
  opening: Opening;
  /** The session, where the caller has opened it already. */
  session?: Session;
  config: Config;
  /** Null when cdsh does not have it, as for a script. */
  text: ByteString | null;
  /** The text is not for bash or zsh, whatever `CDSH_SHELL` says. */
  isOtherShell?: boolean;
  /** The workdir that the call names. */
  workdir?: string;
  /** The process directory, which is the call's workdir unless the host starts all its calls there. */
  startedIn?: string;
  /** In place of the configured mode. With `host`, the host sees a move itself, and its hook records it. */
  follow?: Follow | "host";
  /** A visit to another checkout moves nothing, whatever the mode. */
  keepsCheckout?: boolean;
  /** The call is only looked at here. Another process will start it. */
  isHook?: boolean;
  hostCall?: HostCall;
}

/** A command, or a file tool's call, that is about to run. */
export interface Intent {
  session: Session;
  config: Config;
  directory: string;
  effects: Effect[];
  /** The command. Null for a file tool. */
  command: Command | null;
  /** Null in a hook, which leaves the guard of a command to its shell. */
  guard: Guard | null;
  isHook: boolean;
  /** Set by an adapter, which will report the call's end. */
  hostCall?: HostCall;
}

export interface Call extends Start, Intent {
  command: Command;
  /** The command as it was given. It differs from `command` only for a way out that cdsh has to work out itself. */
  typed: Command;
  follow: Follow | "host";
  keepsCheckout?: boolean;
  /** To be said before it runs. */
  remarks: string[];
}

/** Throws when the call must not run. */
export function startCall(request: CallRequest): Promise<Call> {
  return rememberingCheckouts(async () => {
    const { config, isHook = false, follow = config.follow, keepsCheckout, hostCall } = request;
    // With `always`, any name may be a function that changes directory.
    const typed = await readCommand(request.text, follow === "always", request.isOtherShell);
    const { remarks, text, ...start } = placeCall(request, typed);
    const command = text === undefined ? typed : await readCommand(text);
    const effects = refusingSplitCommand(start, command.effectsFrom(start.directory));
    if (!isHook) remarks.push(...(await finishWorktree(start, command)));
    const call = { ...start, config, command, typed, effects, isHook, follow, keepsCheckout, hostCall };
    return { ...call, remarks: [...remarks, ...(await admit(call))] };
  });
}

/** The same for a file tool, whose absolute paths are all that it does. Returns what is to be said. */
export function startWrites(
  place: Pick<Intent, "session" | "config" | "directory" | "hostCall">,
  tool: string,
  paths: string[],
): Promise<string[]> {
  const { session, config, directory, hostCall } = place;
  const effects = paths
    .map(landingPath)
    .map((path): Effect => ({ kind: "write", how: "overwrite", path, bytes: toBytes(path), program: tool, directory }));
  return rememberingCheckouts(() =>
    admit({ session, config, directory, effects, command: null, guard: null, isHook: true, hostCall }),
  );
}

/** The same for a tool that runs code where cdsh is not the shell. Its text, if it has any, is read as a guess. */
export function startUnseen(
  place: Pick<Intent, "session" | "config" | "directory" | "hostCall">,
  tool: string,
  text: ByteString | null,
): Promise<string[]> {
  const { session, config, directory, hostCall } = place;
  return rememberingCheckouts(async () => {
    const command = await readCommand(text, true);
    const guessed = text === null ? [] : command.effectsFrom(directory).filter(({ kind }) => kind !== "behind");
    const effects: Effect[] = [{ kind: "unproven", program: tool, directory }, ...guessed];
    return admit({ session, config, directory, effects, command, guard: null, isHook: true, hostCall });
  });
}

async function finishWorktree({ session, directory }: Start, command: Command): Promise<string[]> {
  const root = unfinishedWorktree({ directory, command });
  return root === null ? [] : (await import("./finish-worktree.ts")).finishBeforeCommand(root, session.id);
}

async function admit(intent: Intent): Promise<string[]> {
  // The engine counts every tool's call as use, also one that does not come here.
  const hasArrived = !intent.isHook && useSession(intent.session);
  await refuseForGood(intent);
  const remarks = [...(await judge(intent, hasArrived)), ...(await checkpointCall(intent, hasArrived))];
  // An adapter's hook has told them, from outside the sandbox.
  const { record } = intent.session;
  return intent.isHook || !hasAdapter(record) ? [...takeNews(record.id), ...remarks] : remarks;
}
