import { writtenPaths } from "../../call/tool-call.ts";
import { hashedName } from "../../session/locations.ts";
import { StateFolder } from "../../session/state-folder.ts";
import { ifWritable } from "../../session/unusable.ts";
import { CdshError } from "../../system/errors.ts";
import { isAbsolutePath, type JsonObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import type { CallContext } from "../contract.ts";
import { hostRoot } from "../conversation/state.ts";
import type { Answer } from "../event.ts";

// A host takes one hook's rewrite of a call. That another hook's has replaced ours shows only afterwards. From then on,
// calls of that tool that need a rewrite are refused, in every session, until the hooks' settings change.

function marksOf(host: string): StateFolder {
  return new StateFolder(`lost-rewrites/${host}`);
}

/** The tools whose rewrite has been lost since the last `init`. */
export function lostRewrites(host: string): string[] {
  const marks = marksOf(host);
  return [...new Set(marks.names().map((name) => marks.read(name) ?? ""))];
}

export function forgetLostRewrites(host: string): void {
  for (const name of marksOf(host).names()) marksOf(host).remove(name);
}

export function refuseIfRewritesAreLost(context: CallContext): void {
  const marks = marksOf(context.adapter.name).names();
  if (marks.length === 0 || !marks.includes(markOf(context))) return;
  const { call, isGuarded, directory } = context;
  const meanwhile = isGuarded
    ? ""
    : ` Until then, give absolute paths, and a command an absolute workdir${directory ? `, such as ${printable(directory)}` : ""}.`;
  throw new CdshError(
    `another hook rewrites ${printable(call.tool)} calls, which would undo ${isGuarded ? "the guard" : "the working directory"}.\n` +
      `Ask the user to ${remedy(context)}.${meanwhile}`,
  );
}

/** Nothing when the call ran with `changes`. */
export function checkRewrite(context: CallContext, changes: JsonObject): Answer {
  const { call, isGuarded, hostDirectory } = context;
  const tool = context.adapter.tools[call.tool];
  const pathsIn = (field: string): unknown[] =>
    tool?.kind === "patch" ? writtenPaths(tool, call.input) : [call.input[field]].flat();
  // Without an id what was kept may be another call's, but a path that is still relative has not been re-based.
  const isKept = ([field, value]: [string, unknown]): boolean =>
    call.id === undefined ? pathsIn(field).every(isAbsolutePath) : Bun.deepEquals(call.input[field], value);
  if (Object.entries(changes).every(isKept)) return {};
  ifWritable(() => marksOf(context.adapter.name).write(markOf(context), call.tool));
  const warning =
    `another hook replaced cdsh's rewrite of this ${printable(call.tool)} call, so it ran from ${printable(hostDirectory)}` +
    `${isGuarded ? ", without the guard" : ""}. Check what it did. Such calls are refused from now on`;
  return {
    context: [`cdsh: ${warning}; ask the user to ${remedy(context)}.`],
    text: `${warning}. To mend that, ${remedy(context)}.`,
  };
}

function markOf({ adapter, call, session }: CallContext): string {
  return hashedName(`${call.tool}\0${adapter.hookSettings?.(hostRoot(session))}`);
}

function remedy({ adapter }: CallContext): string {
  return `remove that hook, restart ${adapter.title}, and run \`cdsh init ${adapter.name}\``;
}
