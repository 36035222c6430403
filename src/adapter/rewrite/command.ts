import type { Call } from "../../call/call.ts";
import { environmentNeed, isReadOnlyCall } from "../../call/environment.ts";
import { followRule, staysLine } from "../../call/follow.ts";
import { moveSession } from "../../call/move.ts";
import { changesDirectory, commandNameOf, goesBack, literalTarget } from "../../script/directory-commands.ts";
import type { SimpleCommand } from "../../script/parser.ts";
import { mayRedirectCdsh, mentionsCdsh, mentionsPreviousDirectory, mentionsVariable } from "../../script/tokens.ts";
import type { Follow } from "../../session/config.ts";
import { existingDirectory } from "../../session/directory.ts";
import { isOurLink, linksDirectory } from "../../session/shell-links.ts";
import { readGuard } from "../../session/store/guard-record.ts";
import { stateDirectory } from "../../session/store/locations.ts";
import { ENTRIES } from "../../system/entries.ts";
import { CdshError } from "../../system/errors.ts";
import { findProgram, isDirectory } from "../../system/files.ts";
import { toBytes, toText } from "../../system/text.ts";
import type { CallChanges, CommandCall } from "../contract.ts";
import { openingOf } from "../conversation/names.ts";
import { callToken, type PendingCall } from "../tools/pending-calls.ts";
import { reportSecretFor } from "../tools/relayed-moves.ts";
import { ownProgram, plainCommand, type Wording } from "./wording.ts";

interface RewrittenCommand {
  command: string;
  /** For the model. */
  remark?: string | null;
  pending?: PendingCall;
}

/**
 * Rewrites a command's text so that it runs in the session's directory and reports its moves, or runs through cdsh. For
 * a host whose shell cannot be replaced, and whose hook cannot set a workdir.
 */
export async function rewriteCommand(call: CommandCall, wording: Wording): Promise<CallChanges> {
  const start = await recoveryStart(call);
  const needsCd = start.directory !== call.hostDirectory;
  // A fence limits only writes, so a read-only command need be confined only if the session has a guard.
  const isConfined = call.isGuarded && (!isReadOnlyCall(start) || readGuard(call.session.id) !== null);
  const requiresCdsh = isConfined || needsOwnId(call) || mentionsVariable(call.text, "CDSH_PORT");
  const environment = requiresCdsh || hasPatch(start) ? null : await environmentNeed(start, wording);
  const usesCdsh = requiresCdsh || environment?.isNeeded === true;
  const { command, remark, pending } = usesCdsh ? throughCdsh(call, wording) : withReports(call, start, wording);
  const context = [...(environment?.remarks ?? []), ...(remark ? [remark] : [])].map((line) => `cdsh: ${line}`);
  if (command === call.text) return { context };
  const changes = { command };
  const purpose = requiresCdsh ? "cdsh" : "directory";
  const isEssential = requiresCdsh || needsCd;
  return { changes, context, pending: { ...pending, purpose, ...(isEssential && { changes }) } };
}

/** Returns `start`, adjusted if the call is one that may run although the session's directory is broken. */
async function recoveryStart({ adapter, event, start, hostDirectory, isDamaged }: CommandCall): Promise<Call> {
  if (start.reason !== "recovery") return start;
  // A command that leaves a broken directory can start anywhere. `/` is outside the project, so a host may ask first.
  const directory = start.directory === "/" ? hostDirectory : start.directory;
  const [first, second] = start.command.script?.commands ?? [];
  const target = isDamaged && first && !second ? literalTarget(first) : null;
  if (target === null) return { ...start, directory };
  // A damaged record has no key to sign a report with, so a lone `cd /path` is saved before it runs.
  const { record } = await moveSession(openingOf(adapter, event), { target, byAgent: true });
  return { ...start, directory, session: { ...start.session, record } };
}

/**
 * Whether a `cdsh` inside the command might not find its session. A subagent's shell may lack the subagent's id, and an
 * earlier part of the command may change the variables that lead to the state.
 */
function needsOwnId({ event, text }: CommandCall): boolean {
  return event.subagent === undefined ? mayRedirectCdsh(text) : mentionsCdsh(text);
}

/** Whether the command applies a patch. The host does that itself, provided that the command keeps its shape. */
function hasPatch({ command: { script } }: Call): boolean {
  const commands = script?.commands ?? [];
  return commands.some((command) => ["apply_patch", "applypatch"].includes(commandNameOf(command) ?? ""));
}

/**
 * Puts an `exec` of cdsh above the command. cdsh reads the command from the pending call, and runs it under the guard
 * with its directory's environment. The text below the `exec` never runs: it is there for the host's permission rules,
 * and for the user who approves it.
 */
function throughCdsh({ session, call, text, workdir }: CommandCall, { avoidsPaths }: Wording): RewrittenCommand {
  const secret = reportSecretFor(session.record, call.id ?? call.key) ?? "";
  const stateArgument = ownProgram() === `${linksDirectory()}/cdsh` ? [] : [stateDirectory()];
  const token = callToken(session.id, call);
  const isOnPath = avoidsPaths && isOurLink(findProgram("cdsh", process.env.PATH) ?? "");
  const words = isOnPath
    ? ["cdsh", ENTRIES.storedCommand, token]
    : [ownProgram(), ENTRIES.storedCommand, token, ...stateArgument];
  return {
    command: `${plainCommand("exec", ...words)}\n${text}`,
    pending: { command: { session: session.id, workdir: workdir ?? ".", text, secret } },
  };
}

/** The command, started in its directory. The shell reports where each `cd` that moves the session has got to. */
function withReports(call: CommandCall, start: Call, wording: Wording): RewrittenCommand {
  const { text, script } = start.command;
  const commands = script?.commands ?? [];
  const directories = directoriesToEnter(call, start, commands);
  const withCds = (command: string): string =>
    directories.length > 0 ? wording.entering(directories, command) : command;
  const asIs = wording.placeAsIs?.(text, commands, start.directory);
  if (asIs) return { command: directories.length === 0 ? call.text : asIs };

  const { mode, isLoneCd, remark } = followRule(start);
  const cds = cdsToReport(commands, mode);
  if (cds?.length === 0) return { command: withCds(call.text), remark };
  const { record } = start.session;
  const secret = reportSecretFor(record, call.call.id ?? call.call.key);
  if (cds === null || secret === undefined) {
    const cause = cds === null ? "cannot tell which cd ends this command" : "cannot write its state";
    return { command: withCds(call.text), remark: staysLine(start, cause) };
  }
  // The text is cut after each `cd`, and a report goes into each cut.
  const pieces = [0, ...cds.map(({ end }) => end)].map((from, index) => text.slice(from, cds[index]?.end));
  // A lone `cd` always records. Otherwise a report from where the call began says that no `cd` ran.
  const unmovedIn = isLoneCd || start.reason === "recovery" ? undefined : start.directory;
  return {
    command: withCds(toText(pieces.join(toBytes(` && ${wording.report(secret)}`)))),
    remark,
    pending: { revision: record.revision, start: unmovedIn, secret },
  };
}

/** The directories to `cd` through first. The previous one leads if the script uses it, so that `cd -` is right. */
function directoriesToEnter(call: CommandCall, { session, directory }: Call, commands: SimpleCommand[]): string[] {
  const { previous } = session.record;
  const first = commands.find(changesDirectory);
  if (first && goesBack(first)) {
    if (previous === null) throw new CdshError("there is no previous directory: this session has not moved yet.");
    existingDirectory(previous);
  }
  const usesPrevious = commands.some(goesBack) || mentionsPreviousDirectory(call.text);
  if (usesPrevious && previous && isDirectory(previous)) return [previous, directory];
  return directory === call.hostDirectory ? [] : [directory];
}

/** The `cd`s that move the session, each of which gets a report after it. Null when a report could be mistaken. */
function cdsToReport(commands: SimpleCommand[], follow: Follow): SimpleCommand[] | null {
  const cds = commands.filter((command) => !command.inSubshell && changesDirectory(command));
  if (follow === "always") return cds;
  if (follow !== "last") return [];
  const closing = cds.filter(({ isClosing }) => isClosing);
  // In `x || cd y && REPORT` the report also runs when x succeeds, perhaps in a directory that was only visited.
  const visit = cds.find(({ isClosing }) => !isClosing);
  return visit && closing.some((cd) => cd.start > visit.start && cd.followsOr) ? null : closing;
}
