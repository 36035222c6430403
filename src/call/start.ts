import { rememberingCheckouts } from "../checkout/checkout.ts";
import { type Command, readCommand } from "../script/command.ts";
import type { Effect } from "../script/effects.ts";
import { takeMessages } from "../session/activity/messages.ts";
import { sessionPosition } from "../session/directory.ts";
import { useSession } from "../session/session.ts";
import { hasAdapter } from "../session/store/record.ts";
import type { Session } from "../session/types.ts";
import { debug } from "../system/debug.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import type { Call, CallPlacement, CallRequest, PlannedCall, Stage } from "./call.ts";
import { checkpointCall, refuseIrreversible } from "./checkpoint.ts";
import { judge } from "./judge.ts";
import { guardOfCommand, placeCall, refuseSplitCommand, unfinishedWorktree } from "./place.ts";

// Every call takes these steps: parse it, choose its directory, judge it, and take its checkpoint. A host's hook stops
// there. The shell goes on to launch.ts, which loads the environment and applies the guard.

/** Prepares a call in the process that will become its command. Throws when the call must not run. */
export function startCall(request: CallRequest): Promise<Call> {
  return prepareCall(request, ({ record }) => (hasAdapter(record) ? "shell-after-hook" : "shell"));
}

/** As `startCall`, for a hook. Another process will start the command. */
export function startCallInHook(request: CallRequest): Promise<Call> {
  return prepareCall(request, () => "hook");
}

function prepareCall(request: CallRequest, stageOf: (session: Session) => Stage): Promise<Call> {
  return rememberingCheckouts(async () => {
    const { config, follow = config.follow, returnsFromVisit = false, hostCall } = request;
    // With `always`, any name may be a function that changes directory.
    const parse = follow === "always" ? "always" : "if-needed";
    const typed = await readCommand(request.text, { parse, syntax: request.syntax });
    const { remarks, text, ...placement } = placeCall(request, typed);
    const { session, directory } = placement;
    const stage = stageOf(session);
    debug?.("call", `${stage} of ${session.id} starts in ${directory} (${describeReason(placement, request)})`);
    const command = text === undefined ? typed : await readCommand(text);
    const guard = stage === "hook" ? null : guardOfCommand(placement, config, command);
    const effects = refuseSplitCommand(placement, command.effectsFrom(directory));
    if (stage !== "hook") remarks.push(...(await finishWorktree(placement, command)));
    const call = { ...placement, stage, config, command, typed, guard, effects, follow, returnsFromVisit, hostCall };
    return { ...call, remarks: [...remarks, ...(await admit(call))] };
  });
}

/** For the debug log: what has decided the directory. */
function describeReason({ session, reason }: CallPlacement, { config, workdir }: CallRequest): string {
  if (reason === "session") return sessionPosition(session.record, config).level;
  return reason === "workdir" && !workdir ? "process directory" : reason;
}

type HookPlacement = Pick<PlannedCall, "session" | "config" | "directory" | "hostCall">;

/** As `startCall`, for a file tool, which only writes these absolute paths. Returns the lines to print. */
export function startWrites(placement: HookPlacement, tool: string, paths: string[]): Promise<string[]> {
  const { session, config, directory, hostCall } = placement;
  const effects = paths
    .map(resolveLinks)
    .map((path): Effect => ({ kind: "write", how: "overwrite", path, bytes: toBytes(path), program: tool, directory }));
  return rememberingCheckouts(() =>
    admit({ stage: "hook", session, config, directory, effects, command: null, guard: null, hostCall }),
  );
}

/** As `startCall`, for a tool that runs code where cdsh is not the shell. Effects are guessed from any `text`. */
export function startOpaqueTool(placement: HookPlacement, tool: string, text: ByteString | null): Promise<string[]> {
  const { session, config, directory, hostCall } = placement;
  return rememberingCheckouts(async () => {
    const command = await readCommand(text, { parse: "always" });
    const guessed = text === null ? [] : command.effectsFrom(directory).filter(({ kind }) => kind !== "behind");
    const effects: Effect[] = [{ kind: "unproven", program: tool, directory }, ...guessed];
    return admit({ stage: "hook", session, config, directory, effects, command, guard: null, hostCall });
  });
}

async function finishWorktree({ session, directory }: CallPlacement, command: Command): Promise<string[]> {
  const root = unfinishedWorktree({ directory, command });
  return root === null ? [] : (await import("./finish-worktree.ts")).finishBeforeCommand(root, session.id);
}

/** Judges a call and takes its checkpoint. Returns the lines to print. */
async function admit(planned: PlannedCall): Promise<string[]> {
  const { stage, session, effects } = planned;
  debug?.("call", `effects: ${[...new Set(effects.map(({ kind }) => kind))].join(", ") || "none"}`);
  // In a hook, the adapter engine has called `useSession` already.
  const call = { ...planned, hasArrived: stage !== "hook" && useSession(session) };
  await refuseIrreversible(call);
  const remarks = [...(await judge(call)), ...(await checkpointCall(call))];
  return stage === "shell-after-hook" ? remarks : [...takeMessages(session.record.id), ...remarks];
}
