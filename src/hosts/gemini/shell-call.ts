import { basename, dirname } from "node:path";
import { bareCommand } from "../../adapter/bare-command.ts";
import type { HostCommand, Unwrap } from "../../adapter/contract.ts";
import { reportSecretFor } from "../../adapter/tools/relayed-moves.ts";
import { readCommand } from "../../script/command.ts";
import { endsInCd } from "../../script/directory-commands.ts";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory, sessionPosition } from "../../session/directory.ts";
import { findIdentity } from "../../session/identity.ts";
import { relayVariable } from "../../session/move/relay.ts";
import { findSession } from "../../session/session.ts";
import { startsOwnHook } from "../../session/shell-links.ts";
import { hashedName } from "../../session/store/locations.ts";
import { DamagedRecord, type SessionRecord } from "../../session/store/record.ts";
import { processTable } from "../../system/processes.ts";
import { tell } from "../../system/stdio.ts";
import { type ByteString, toText } from "../../system/text.ts";
import { commandKey } from "./command-end.ts";
import { findHandoff, hasSameParentAsHook } from "./handoff.ts";
import { GEMINI, SHELL_TOOL } from "./home.ts";
import { startReporter } from "./reporter/start.ts";

// Takes the agent's command out of the script that Gemini CLI gives its shell. The session comes from a file that
// cdsh's hook has left (handoff.ts). Where no hook runs after the command, a reporter process tells cdsh of its end.

const AGENT_HEAD = /^shopt -u [^\n]*; _bgpids_file=([^\n]*)\n\(\n {2}trap [^\n]* EXIT\n/;
const AGENT_TAIL = "\n)\n__code=$?\nexit $__code";
const USER_TAIL = /\n\}\n__code=\$\?; pwd > [^\n]*; exit \$__code$/;

export interface GeminiWrapper {
  head: string;
  command: ByteString;
  tail: string;
  /** The word that names where the wrapper lists background jobs. */
  jobsFile: string | null;
}

/** Null for the user's own `!` command. A wrapper from another version counts as the command, so the guard holds. */
export function splitWrapper(script: ByteString): GeminiWrapper | null {
  const [head, jobsFile] = AGENT_HEAD.exec(script) ?? [];
  if (head === undefined || jobsFile === undefined || !script.slice(head.length).endsWith(AGENT_TAIL))
    return USER_TAIL.test(script) ? null : { head: "", command: script, tail: "", jobsFile: null };
  const command = script.slice(head.length, -AGENT_TAIL.length) as ByteString;
  return { head, command, tail: AGENT_TAIL, jobsFile };
}

export const unwrap: Unwrap = async (script) => {
  if (basename(process.argv0) !== "bash") return null;
  const hasPreamble = script.startsWith("shopt -u ");
  const wrapper = hasPreamble ? splitWrapper(script) : null;
  if (wrapper === null) {
    if (startsOwnHook(script, "gemini")) return { hookOf: "gemini" };
    // Some other program has started this shell, so the usual rules apply.
    if (!hasSameParentAsHook() && !GEMINI.isHost(processTable.argumentsOf(process.ppid))) return null;
    if (hasPreamble && endsInCd(await readCommand(userCommandIn(script))))
      tell("a `!cd` does not move the session. Type /cd DIRECTORY, or ask the agent.");
    // Gemini CLI's other hooks and the user's `!` commands go straight to the real shell.
    return "untouched";
  }
  const handoff = findHandoff();
  const identity = handoff ? { id: handoff.id, host: "gemini" } : findIdentity();
  if (identity === null) return "untouched";
  const { head, command, jobsFile } = wrapper;
  const needsReporter = head !== "" && handoff !== null && !handoff.hasHookAfter && !handoff.isSandboxed;
  const tail = needsReporter ? reportingTail(handoff.id, command) : wrapper.tail;
  const call: HostCommand = {
    ...bareCommand(identity, command),
    wrap: (prepared) => head + prepared + tail,
    subshellTrap: head === "" ? undefined : (/trap '(.*)' EXIT\n$/.exec(head)?.[1] ?? ":"),
    // Gemini CLI's sandbox offers the user to make writable each folder that an error message names, also that of
    // cdsh's link named `bash`.
    hidesLinkName: true,
    async ownFiles() {
      const path = (await import("../../script/parser.ts")).literalWords(jobsFile ?? "")[0]?.[0];
      return { read: [], write: path ? [dirname(toText(path))] : [] };
    },
  };
  // Without the hook, file tools cannot follow a move, so a `cd` in the shell must not make one.
  if (handoff === null) return { ...call, follow: "never" };
  const record = undamagedRecord(handoff.id);
  // A command in `placedByShell` is taken to the session's directory here. Any other has a `dir_path` from the hook,
  // and stays where Gemini CLI has started it.
  const startedIn = callerDirectory();
  const isPlacedByShell = handoff.placedByShell?.includes(hashedName(toText(command)));
  const isOwnWorkdir =
    record !== null && !isPlacedByShell && sessionPosition(record, loadConfig()).directory !== startedIn;
  const secret = record && handoff.isSandboxed && handoff.hasHookAfter && reportSecretFor(record, undefined);
  return {
    ...call,
    // A relative workdir starts at the session's directory.
    workdir: isOwnWorkdir ? startedIn : ".",
    variables: { CDSH_RELAY: secret ? relayVariable(secret) : null },
  };
};

/** What the user typed after `!`, which Gemini CLI wraps in braces. */
function userCommandIn(script: ByteString): ByteString {
  return script.replace(USER_TAIL, "").replace(/^[^{]*\{/, "") as ByteString;
}

function reportingTail(session: string, command: ByteString): string {
  const words = startReporter(session, { tool: SHELL_TOOL, key: commandKey(toText(command)) });
  return words ? `\n) ${words.redirections}\n__code=$?\n${words.ending}\nexit $__code` : AGENT_TAIL;
}

/** Null for a damaged record, which shell mode reports. */
function undamagedRecord(id: string): SessionRecord | null {
  try {
    return findSession(id)?.record ?? null;
  } catch (error) {
    if (error instanceof DamagedRecord) return null;
    throw error;
  }
}
