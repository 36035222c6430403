import { type Tool, writtenPaths } from "../../call/tool-call.ts";
import { ifWritable } from "../../session/store/errors.ts";
import { hashedName } from "../../session/store/locations.ts";
import { type StateFolder, stateFolder } from "../../session/store/state-folder.ts";
import { CdshError } from "../../system/errors.ts";
import { isAbsolutePath, type JsonObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import type { CallChanges, CallContext } from "../contract.ts";
import { hostRoot } from "../conversation/state.ts";
import type { Answer } from "../event.ts";
import type { PendingCall } from "../tools/pending-calls.ts";

// Another hook can replace cdsh's rewrite of a call. That is a loss, and shows only after the call has run. So if the
// user has another hook, a call that could write may rely on a rewrite only after a proof: a similar, harmless call
// that ran as cdsh left it. After a loss, calls of that tool that need a rewrite are refused, in every session, until
// the hooks' settings change.

/** A file for each proof, named by a hash of the other hooks' settings, the tool and the program. */
const proofs = stateFolder("provenRewrites");
/** Stands for a program's name in a proof that holds for every call of a tool. */
const ANY_CALL = "";
const LOOK_BACK_CHARACTERS = 80;

/** A file for each loss, named by a hash of the tool and the other hooks' settings. It holds the tool's name. */
function lossesOf(host: string): StateFolder {
  return stateFolder("lostRewrites", host);
}

/** The tools whose rewrite has been lost since the last `init`. */
export function lostRewrites(host: string): string[] {
  const losses = lossesOf(host);
  return [...new Set(losses.names().map((name) => losses.read(name) ?? ""))];
}

export function forgetLostRewrites(host: string): void {
  for (const name of lossesOf(host).names()) lossesOf(host).remove(name);
}

/** Throws when the call must not rely on its rewrite. Returns what `afterRewrite` needs. */
export function beforeRewrite(context: CallContext, tool: Tool, rewrite: CallChanges): PendingCall | undefined {
  const { adapter, call, session, directory, isGuarded } = context;
  const { pending, changes, writers = [] } = rewrite;
  if (pending?.changes) refuseIfLost(context, tool);
  const needsRewrites = pending?.changes !== undefined || isGuarded || directory !== hostRoot(session);
  const couldWrite = tool.kind === "shell" ? writers.length > 0 : writtenPaths(tool, call.input).length > 0;
  if (!adapter.hookOrder || !needsRewrites) return pending;
  // A shell command that only reads is still tracked, since it can serve as a proof.
  if (!couldWrite && tool.kind !== "shell") return pending;
  const settings = otherHookSettings(context);
  if (settings === "") return pending;

  // Another hook may rewrite only some programs, as token-saving proxies do. So each program needs a proof of its own,
  // where the model can run it safely meanwhile by giving a workdir.
  const isByProgram = tool.kind === "shell" && canAvoidRewrite(context, tool) && pending?.purpose !== "cdsh";
  const proves = (isByProgram ? writers : [ANY_CALL]).map((name) => hashedName(`${settings}\0${call.tool}\0${name}`));
  if (pending?.changes && couldWrite && proves.some((name) => proofs.modifiedAt(name) === null)) {
    const wayOut =
      tool.kind === "shell" && !isByProgram
        ? "Run `git status` alone, which shows whether it does, and then repeat the call."
        : `Repeat it ${howToAvoidRewrite(context, tool)}.`;
    throw new CdshError(
      `another hook may rewrite this call, which would undo ${purposeOfRewrite(context)}.\n${wayOut}`,
    );
  }
  return { ...pending, trial: { input: { ...call.input, ...changes }, proves } };
}

function refuseIfLost(context: CallContext, tool: Tool): void {
  const losses = lossesOf(context.adapter.name).names();
  if (losses.length === 0 || !losses.includes(lossName(context))) return;
  const meanwhile = canAvoidRewrite(context, tool) ? ` Until then, repeat it ${howToAvoidRewrite(context, tool)}.` : "";
  throw new CdshError(
    `another hook rewrites ${printable(context.call.tool)} calls, which would undo ${purposeOfRewrite(context)}.\n` +
      `Ask the user to ${remedyForLoss(context)}.${meanwhile}`,
  );
}

function canAvoidRewrite({ call, isGuarded }: CallContext, tool: Tool): boolean {
  if (tool.kind !== "shell") return true;
  const takesWorkdir = call.placement !== undefined || tool.workdir !== undefined;
  return takesWorkdir && !isGuarded;
}

function howToAvoidRewrite({ directory }: CallContext, tool: Tool): string {
  const how = tool.kind === "shell" ? "with an absolute workdir" : "with absolute paths";
  return directory ? `${how}; the working directory is ${printable(directory)}` : how;
}

function purposeOfRewrite({ isGuarded }: CallContext): string {
  return isGuarded ? "the guard" : "the working directory";
}

/** Records a proof if the call ran as cdsh left it. Otherwise records a loss, and warns if that has done harm. */
export function afterRewrite(context: CallContext, { changes, trial, command }: PendingCall): Answer {
  const { adapter, call, isGuarded, hostDirectory } = context;
  const isIntact = changes ? ranWithChanges(context, changes) : !trial || Bun.deepEquals(call.input, trial.input);
  if (isIntact) {
    for (const name of trial?.proves ?? []) proofs.touch(name);
    return {};
  }
  // In a chain, a hook that changes a call need not drop what cdsh has added.
  if (!changes && adapter.hookOrder === "chain") return {};
  ifWritable(() => lossesOf(adapter.name).write(lossName(context), call.tool));
  const lossText = `another hook replaced cdsh's rewrite of this ${printable(call.tool)} call, so it ran`;
  if (!changes) return command ? { context: [`cdsh: ${lossText} without its directory's environment`] } : {};
  const warning =
    `${lossText} from ${printable(hostDirectory)}${isGuarded ? ", without the guard" : ""}. ` +
    "Check what it did. Such calls are refused from now on";
  return {
    context: [`cdsh: ${warning}; ask the user to ${remedyForLoss(context)}.`],
    text: `${warning}. To mend that, ${remedyForLoss(context)}.`,
  };
}

function ranWithChanges({ adapter, call }: CallContext, changes: JsonObject): boolean {
  const tool = adapter.tools[call.tool];
  if (tool?.kind === "shell" && typeof changes.command === "string") {
    // The first line places the command. Another hook may have built on it, but it must still begin a command.
    const ranCommand = String(call.input.command);
    const at = ranCommand.indexOf(changes.command.split("\n", 1)[0] ?? "");
    return at >= 0 && /(^|[\n;({]|&&) *$/.test(ranCommand.slice(Math.max(at - LOOK_BACK_CHARACTERS, 0), at));
  }
  if (call.id !== undefined)
    return Object.entries(changes).every(([field, value]) => Bun.deepEquals(call.input[field], value));
  const pathsIn = (field: string): unknown[] =>
    tool?.kind === "patch" ? writtenPaths(tool, call.input) : [call.input[field]].flat();
  // Without an id the stored changes may be another call's, but a path that is still relative has not been re-based.
  const paths = Object.keys(changes).flatMap(pathsIn);
  return paths.every((path) => typeof path !== "string" || isAbsolutePath(path));
}

function otherHookSettings({ adapter, call, session }: CallContext): string {
  return adapter.hookSettings?.(hostRoot(session), call.tool) ?? "";
}

function lossName(context: CallContext): string {
  return hashedName(`${context.call.tool}\0${otherHookSettings(context)}`);
}

function remedyForLoss({ adapter }: CallContext): string {
  return `remove that hook, restart ${adapter.title}, and run \`cdsh init ${adapter.name}\``;
}
