import type { CallChanges, CallContext, CommandCall } from "../../adapter/contract.ts";
import { callerId } from "../../adapter/conversation/names.ts";
import { adapterState, saveState } from "../../adapter/conversation/state.ts";
import { textIn } from "../../call/tool-call.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import { type Command, readCommand } from "../../script/command.ts";
import { changesDirectory, isLone, leadsWithAnd, literalTarget } from "../../script/directory-commands.ts";
import { mentionsCdsh } from "../../script/tokens.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { printable, shellQuote, suggestedWord, toBytes } from "../../system/text.ts";
import { type Marker, NO_MARKER, withMarker } from "./marker.ts";
import { commandForPermissionCheck, withCdDashExpanded } from "./shown-command.ts";

// The hook before Claude Code's Bash tool. Claude Code tracks a directory of its own, which may differ from the
// session's.

/**
 * Rewrites a command so that it starts in the calling agent's directory. The Bash tool has no workdir argument, so a
 * first-line comment, the marker, tells cdsh's shell who calls. A lone agent in the host's directory seldom needs one.
 */
export async function placeCommand(context: CommandCall): Promise<CallChanges> {
  const { event, call, session, directory, hostDirectory, text: typed, start } = context;
  if (typed === "") return {};
  const command = withCdDashExpanded(start.typed, session.record) ?? typed;
  const isInSameDirectory = directory === hostDirectory;
  const isOnlyAgent = event.subagent === undefined && !adapterState(session).subagents?.length;
  if (isInSameDirectory && isOnlyAgent && command === typed && !needsMarker(command)) return {};
  const { text, showsCd } = isInSameDirectory
    ? { text: command, showsCd: false }
    : commandForPermissionCheck(context, command === typed ? start.typed : await readCommand(toBytes(command)));
  const isBackground = call.tool !== "Bash" || call.input.run_in_background === true;
  // The result of a command with a `cd` says where the session is anyway.
  const hasCd = start.typed.script?.commands.some((each) => !each.inSubshell && changesDirectory(each));
  // `isHostElsewhere` makes the result say where the command ran. Claude Code runs nothing while its directory is gone.
  const isHostElsewhere = !isInSameDirectory && directory !== null && !hasCd && isDirectory(hostDirectory);
  return { changes: { command: withMarker({ ...markerFor(context), isBackground, showsCd, isHostElsewhere }, text) } };
}

/**
 * Claude Code takes `cd ITS_OWN_DIRECTORY &&` off a command before any hook sees it. While it is in another checkout
 * than the session, a command may thus have been meant for either. So the first command that could write is not run,
 * and only brings Claude Code to the session's directory.
 */
export async function withholdCommand(context: CallContext): Promise<CallChanges | null> {
  const { adapter, event, call, session, directory, hostDirectory } = context;
  const text = textIn(call.input, "command");
  if (directory === null || directory === hostDirectory || text === "") return null;
  // Claude Code cannot always follow, as in a subagent, so a command is withheld once for each move.
  const withheldAt = `${session.record.revision} ${hostDirectory}`;
  if (adapterState(session).withheldAt === withheldAt) return null;
  const [sessionRoot, hostRoot] = [directory, hostDirectory].map((place) => findCheckout(place)?.root);
  if (sessionRoot === undefined || hostRoot === undefined || sessionRoot === hostRoot) return null;
  const command = await readCommand(toBytes(text));
  if (choosesOwnDirectory(command)) return null;
  // Every effect but the use of a port could write something.
  if (command.effectsFrom(directory).every(({ kind }) => kind === "port")) return null;

  saveState(session, { withheldAt });
  const hostWord = suggestedWord(hostDirectory);
  const message =
    `not run, since Claude Code may have dropped an opening \`cd ${hostWord} &&\`. ` +
    `Send it again to run it in ${printable(directory)}, or open it with \`cd ${hostWord}/. &&\``;
  const canMoveHost = event.subagent === undefined && call.tool === "Bash" && !adapter.shellFault?.();
  if (!canMoveHost) throw new CdshError(`${message}.`);
  const echo = `echo ${shellQuote(`cdsh: ${message}`)}`;
  return { changes: { command: withMarker(markerFor(context), echo), run_in_background: false }, remarks: [] };
}

/**
 * A command that runs cdsh may change the session's directory, and needs the marker's `relay` secret to report that
 * from a sandbox. A command that holds one of the two strings below could, if left unmarked, pass for a marked command
 * or for one of Claude Code's own scripts.
 */
function needsMarker(command: string): boolean {
  return mentionsCdsh(command) || ["cdsh: ", "claude-code-"].some((text) => command.includes(text));
}

function markerFor({ adapter, event, session }: CallContext): Marker {
  // Where state cannot be written, a subagent has no session of its own.
  const agent = session.id === callerId(adapter, event) ? event.subagent : undefined;
  return { ...NO_MARKER, agent, relay: crypto.randomUUID().slice(-12) };
}

/** Whether the command is a lone `cd`, or opens with `cd /absolute/path &&`. An earlier `cd` would then not matter. */
function choosesOwnDirectory({ text, script }: Command): boolean {
  const [first] = script?.commands ?? [];
  if (first === undefined || first.inSubshell || !changesDirectory(first)) return false;
  return isLone(text, first) || (leadsWithAnd(text, first) && literalTarget(first)?.startsWith("/") === true);
}
