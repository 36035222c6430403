import { writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { CheckoutVisit, HostCommand, Unwrap } from "../../adapter/contract.ts";
import { followHost } from "../../adapter/conversation/host-directory.ts";
import { callerId, givenName, ownVariable } from "../../adapter/conversation/names.ts";
import { mentionsCd, mentionsCdsh } from "../../script/tokens.ts";
import { loadConfig } from "../../session/config.ts";
import { callerDirectory, sessionPosition, whyBroken } from "../../session/directory.ts";
import { findIdentity, type Identity } from "../../session/identity.ts";
import { relayVariable } from "../../session/move/relay.ts";
import { findSession, isAlias, openSession } from "../../session/session.ts";
import { readGuard } from "../../session/store/guard-record.ts";
import { DamagedRecord, hasAdapter } from "../../session/store/record.ts";
import { CdshError, succeeds } from "../../system/errors.ts";
import { realPath } from "../../system/native-files.ts";
import { isWithin, PATH_LIMIT } from "../../system/paths.ts";
import { processTable } from "../../system/processes.ts";
import { tell } from "../../system/stdio.ts";
import { type ByteString, printable, shellQuote, toBytes, toText } from "../../system/text.ts";
import { isClaude } from "./home.ts";
import { type Marker, splitMarker } from "./marker.ts";
import { refuseIfMarkerWasNeeded } from "./missed-marker.ts";
import { parseWrapper, type Wrapper } from "./wrapper.ts";

// Takes the agent's command out of the script that Claude Code gives its shell.

const START_UP_SCRIPT = /^\s*(\\builtin echo '--- claude-code-|SNAPSHOT_FILE=)|^\{ 'eval' .* && env$/s;
const SANDBOX_PROBE = /^\\builtin echo; .*'--- claude-code-env-keys ---'$/s;
/** The wrapper, quoted again inside the sandbox's set-up, which then calls this shell once more. */
const SANDBOX_LAYER = /pwd -P >\| [^\n]*cwd[\w-]*['"\\]+$/;

export const unwrap: Unwrap = async (script) => {
  const wrapper = await parseWrapper(script);
  if (wrapper === null) {
    const looksLikeHostScript = START_UP_SCRIPT.test(script) || isSandboxLayer(script);
    return looksLikeHostScript && isFromHost() ? "untouched" : null;
  }
  const conversation = ownVariable("CLAUDE_CODE_SESSION_ID");
  if (conversation === undefined) return null;
  const { marker, command } = splitMarker(wrapper.command);
  const caller = { conversation, subagent: marker.agent, name: givenName("claude") };
  const identity = { id: callerId({ subagentIds: "per-conversation" }, caller), host: "claude" };
  // Claude Code probes its sandbox with this command. An agent could type the same, so a guard still applies to it.
  if (SANDBOX_PROBE.test(wrapper.command) && readGuard(identity.id) === null) return "untouched";

  const { isInSync, workspace } = await syncWithShell(identity, marker, command);
  const prefix = isInSync && mentionsCd(command) ? directoryReportTrap(wrapper, workspace) : "";
  return {
    identity,
    command,
    wrap(text, visit) {
      const endingIn = (ending: string): string => `${wrapper.before}${shellQuote(text)}${ending}`;
      if (visit) return endingIn(endingOfVisit(wrapper, visit));
      if (["land", "remove"].some((verb) => mentionsCdsh(command, "worktree", verb)))
        return prefix + endingIn(endingOfRemoval(wrapper));
      return prefix + (text === wrapper.command ? script : endingIn(wrapper.after));
    },
    returnsFromVisit: true,
    workdir: isInSync ? callerDirectory() : ".",
    follow: isInSync || marker.isBackground ? "host" : "always",
    hasFunctions: true,
    hidesLinkName: false,
    variables: { CDSH_RELAY: process.env.SANDBOX_RUNTIME && marker.relay ? relayVariable(marker.relay) : null },
    ownFiles: () => ownFiles(wrapper),
  };
};

function isSandboxLayer(script: string): boolean {
  // A CLAUDE_CODE_SHELL_PREFIX program gets the wrapper in the same way, but never calls this shell again.
  return !process.env.CLAUDE_CODE_SHELL_PREFIX && SANDBOX_LAYER.test(script.slice(-PATH_LIMIT));
}

/** Whether Claude Code started this shell. The script's text cannot tell: another agent could have typed it. */
function isFromHost(): boolean {
  if (isClaude(processTable.argumentsOf(process.ppid))) return true;
  if (process.env.SANDBOX_RUNTIME && ownVariable("CLAUDE_CODE_SESSION_ID")) return true;
  return process.argv0 === process.env.CLAUDE_CODE_SHELL && (findIdentity()?.host ?? null) === "claude";
}

/**
 * Records a move that the host has made. `isInSync` is true when the host has started this call in the session's
 * directory, and will see any move.
 */
async function syncWithShell(
  identity: Identity,
  { agent, relay }: Marker,
  command: ByteString,
): Promise<{ isInSync: boolean; workspace: string }> {
  const hostDirectory = callerDirectory();
  try {
    if (agent !== undefined) {
      if (findSession(identity.id)) return { isInSync: false, workspace: hostDirectory };
      throw new CdshError(`the subagent's session, ${printable(identity.id)}, has ended.\nRun the command again.`);
    }
    const config = loadConfig();
    let session = followHost(openSession(identity), hostDirectory, "if-in-step-and-usable", config);
    const { directory } = sessionPosition(session.record, config);
    const isUsable = whyBroken(session.record, config) === null;
    const lacksHooks = !hasAdapter(session.record) && !isAlias(session);
    if (lacksHooks && isUsable && directory !== hostDirectory && !isWithin(directory, session.record.workspace)) {
      // The host may refuse to follow, and no hook would bring its file tools along.
      tell(`now in ${printable(hostDirectory)}: working in ${printable(directory)} needs \`cdsh init claude\``);
      session = followHost(session, hostDirectory, "always", config);
    }
    if (relay === undefined && !lacksHooks) await refuseIfMarkerWasNeeded(session, config, command);
    const isInSync =
      isUsable && !isAlias(session) && sessionPosition(session.record, config).directory === hostDirectory;
    return { isInSync, workspace: session.record.workspace };
  } catch (error) {
    if (error instanceof DamagedRecord) return { isInSync: false, workspace: hostDirectory };
    throw error;
  }
}

/** The wrapper reports its directory only on success. This trap does so on failure too, inside the workspace. */
function directoryReportTrap({ directoryFile }: Wrapper, workspace: string): string {
  const inside = `${toBytes(shellQuote(workspace))}/*`;
  const report = `{ case "$PWD/" in ${inside}) pwd -P >| ${shellQuote(directoryFile)} || :;; esac; } 2>/dev/null`;
  return `trap ${shellQuote(report)} EXIT; `;
}

/** The wrapper's ending for a command that only visits another checkout: it reports the starting directory. */
function endingOfVisit({ after }: Wrapper, { from, endsInCd }: CheckoutVisit): string {
  return endsInCd ? after : after.replace("pwd -P", () => `printf '%s\\n' ${toBytes(shellQuote(from))}`);
}

/**
 * The wrapper's ending for a command that may remove its own directory. A plain `pwd -P` would then fail a command that
 * has worked, and the host would skip the next one.
 */
function endingOfRemoval({ after }: Wrapper): string {
  return after.replace("pwd -P", () => `{ pwd -P || ${toBytes(shellQuote(process.execPath))} pwd; } 2>/dev/null`);
}

/** The files that the wrapper needs under a guard. Only the host's own names count, so a forged one gains nothing. */
function ownFiles(wrapper: Wrapper): ReturnType<NonNullable<HostCommand["ownFiles"]>> {
  const snapshot = realPath(toText(wrapper.snapshot() ?? ""));
  const read = snapshot && /\/shell-snapshots\/snapshot-[^/]+\.sh$/.test(snapshot) ? [snapshot] : [];
  const given = toText(wrapper.directoryFile);
  const file = `${realPath(dirname(given))}/${basename(given)}`;
  if (!/^\/(.*\/)?(claude-\w+-cwd|cwd-\w+)$/.test(file)) return { read, write: [] };
  // The kernel grants only a file that exists. With the present directory in it, a failed command moves nothing.
  const isMade = succeeds(() => writeFileSync(file, `${callerDirectory()}\n`, { flag: "wx", mode: 0o600 }));
  return { read, write: isMade ? [file] : [] };
}
