import type { CommandCall, CommandChanges } from "../../adapter/contract.ts";
import { callerId } from "../../adapter/conversation/names.ts";
import { adapterState } from "../../adapter/conversation/state.ts";
import { readCommand } from "../../script/command.ts";
import { toBytes } from "../../system/text.ts";
import { marked } from "./marker.ts";
import { shownToHost, withPreviousShown } from "./shown-command.ts";

/** A command that calls cdsh may need the relay. One that holds a marker, or the host's own words, must not be believed. */
const NEEDS_MARKER = /\bcdsh['":]?\s|claude-code-/;

/** The tool has no workdir, so the shell is told who calls in a marker. The usual command is left as it is. */
export async function directCommand(context: CommandCall): Promise<CommandChanges> {
  const { event, call, session, directory, hostDirectory, text: typed, start } = context;
  if (typed === "") return {};
  const command = withPreviousShown(start.typed, session.record) ?? typed;
  const isInStep = directory === hostDirectory;
  const isOnlyAgent = event.subagent === undefined && !adapterState(session).subagents?.length;
  if (isInStep && isOnlyAgent && command === typed && !NEEDS_MARKER.test(command)) return {};
  const { text, showsCd } = isInStep
    ? { text: command, showsCd: false }
    : shownToHost(context, command === typed ? start.typed : await readCommand(toBytes(command)));
  const background = call.tool !== "Bash" || call.input.run_in_background === true;
  const relay = crypto.randomUUID().slice(-12);
  // Where state cannot be written, a subagent has no session of its own.
  const agent = session.id === callerId(context.adapter, event) ? event.subagent : undefined;
  return { changes: { command: marked({ agent, relay, background, showsCd }, text) } };
}
