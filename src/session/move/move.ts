import { uniqueName } from "../../system/atomic.ts";
import { debug } from "../../system/debug.ts";
import { CdshError, errorMessage, isDenied } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { absolutePath } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { markPresent } from "../activity/presence.ts";
import { isMidTurn } from "../activity/turn.ts";
import { type Config, loadConfig } from "../config.ts";
import { defaultPosition, existingDirectory, sessionPosition } from "../directory.ts";
import { firstRecord, isAlias, openSession, sessionOf } from "../session.ts";
import { withStateErrors } from "../store/errors.ts";
import { postToInbox } from "../store/inbox.ts";
import { sessionFile } from "../store/locations.ts";
import { DamagedRecord, hasAdapter, type Move, placeAt, type SessionRecord } from "../store/record.ts";
import { updateRecord } from "../store/store.ts";
import type { Opening, Session } from "../types.ts";
import { whyUserMustApprove } from "./consent.ts";
import { relayMove, relaySecret } from "./relay.ts";
import { applyMove, deferMove, departure, isStale } from "./rules.ts";

// Carries out a `cd`: checks the target, and saves the move.

export interface CdRequest {
  /** Absolute, relative, `~` or `-`. */
  target: string;
  /** Whether an agent asks. An agent may not move an alias; the user and an orchestrator may. */
  byAgent: boolean;
  /** The user or an orchestrator asks. The move waits for the turn's end, so that no pending call is redirected. */
  isFromOutside?: boolean;
  /** A relative `target` starts at the workspace, and not at the session's directory. */
  fromWorkspace?: boolean;
  call?: Move["call"];
  relocate?: Move["relocate"];
}

export interface MoveResult {
  /** `stale`: the session moved while the call ran, and stays there. `waiting`: it moves when its turn ends. */
  outcome: "moved" | "stayed" | "stale" | "waiting";
  record: SessionRecord;
  /** The session's directory afterwards, or the one that it waits to move to. */
  directory: string;
}

/** Moves a session. A move to an absolute path also mends a broken directory or a damaged record. */
export function changeDirectory(opening: Opening, request: CdRequest, config: Config = loadConfig()): MoveResult {
  const session = openForMove(opening, request.target);
  if (request.byAgent) refuseAgentMove(session);
  const directory = existingDirectory(targetPath(session.record, request, config));
  return saveMove(session, newMove(session.record, directory, config, request), config, request.isFromOutside === true);
}

/** The record after a move that the host has made already, and that nothing can refuse. */
export function movedTo(record: SessionRecord, directory: string, config: Config): SessionRecord {
  return applyMove(record, newMove(record, directory, config, {}));
}

function newMove(
  record: SessionRecord,
  directory: string,
  config: Config,
  { call = null, relocate = null }: Partial<CdRequest>,
): Move {
  const defaultDirectory = defaultPosition(record, config)?.directory ?? null;
  return { id: uniqueName(), to: placeAt(directory), defaultDirectory, call, relocate };
}

/** Throws when the agent may not move this session. */
export function refuseAgentMove(session: Session): void {
  if (isAlias(session)) {
    throw new CdshError(
      `this session shares the directory of ${printable(session.record.id)}, and cannot move it.\n` +
        "Use `cd DIR && COMMAND`, or absolute paths.",
    );
  }
  if (session.record.adapter.unnamedSubagents) {
    throw new CdshError(
      "the session cannot move while a subagent runs, because the host does not say which agent is calling.\n" +
        "Use `cd DIR && COMMAND`, or absolute paths.",
    );
  }
}

/** What to say of a move, after "cdsh: ". */
export function describeMove({ outcome, directory, record }: MoveResult): string {
  const shown = printable(directory);
  if (outcome === "waiting") return `the agent is at work, so the move to ${shown} waits for the end of its turn`;
  if (outcome === "stale") return `the session moved while this command ran, and stays in ${shown}`;
  // No adapter redirects the file tools of an agent that only has cdsh as its shell.
  const isShellOnly = outcome === "moved" && record.owner !== undefined && !hasAdapter(record);
  return `now in ${shown}${isShellOnly ? ". The agent's file tools have not followed: give them absolute paths" : ""}`;
}

/** Stores a move, or forwards it when a guard or a sandbox keeps this process from the record. */
function saveMove(session: Session, move: Move, config: Config, isFromOutside: boolean): MoveResult {
  const agentMayConfirm =
    move.relocate !== null && whyUserMustApprove(session.record, move.to.directory, config) === null;
  let before = session.record;
  const change = (current: SessionRecord): SessionRecord => {
    before = current;
    if (!isFromOutside) return applyMove(current, move, { agentMayConfirm });
    // A new move from outside replaces one that still waits.
    const record = { ...current, waitingMove: undefined };
    const mustWait = record.turn?.byAdapter && departure(record, move) !== move.to.directory && isMidTurn(record);
    if (mustWait) return deferMove(record, move, { agentMayConfirm });
    return applyMove(record, move, { agentMayConfirm });
  };
  let record: SessionRecord;
  try {
    record = updateRecord(session.record.id, change, { fresh: () => session.record });
    markPresent(record);
  } catch (error) {
    forwardMove(session, move, error);
    record = applyMove(before, move, { agentMayConfirm });
  }
  if (record.waitingMove === move) return { outcome: "waiting", record, directory: move.to.directory };
  const outcome = outcomeOf(before, move);
  debug?.("move", `${outcome}: ${move.to.directory}`);
  return { outcome, record, directory: sessionPosition(record, config).directory };
}

function outcomeOf(before: SessionRecord, move: Move): MoveResult["outcome"] {
  if (isStale(before, move)) return "stale";
  return departure(before, move) === move.to.directory ? "stayed" : "moved";
}

/**
 * Passes on a move that this process could not store: in the command's output from a host's sandbox, or through the
 * session's inbox from under a guard. Throws where neither is possible.
 */
function forwardMove(session: Session, move: Move, failure: unknown): void {
  let remedy = "Use `cd DIR && COMMAND`, or absolute paths.";
  try {
    if (!isDenied(failure) || isAlias(session)) throw failure;
    const secret = relaySecret(session.record);
    if (secret) {
      // The shell also reports after commands that went nowhere, such as `source`, and those must not fail.
      const goesNowhere = move.call !== null && departure(session.record, move) === move.to.directory;
      if (relayMove(secret, move) || goesNowhere) return;
      remedy = "Run the `cd` again with no redirection or pipe.";
      throw new CdshError("it leaves the sandbox in the command's output, which is redirected.");
    }
    if (!isDirectory(sessionFile(session.id, "inbox"))) throw failure;
    withStateErrors(() => postToInbox(session.id, move));
  } catch (error) {
    throw new CdshError(
      `the move to ${printable(move.to.directory)} was not saved: ${errorMessage(error)}\n` +
        `The session stays where it was. ${remedy}`,
    );
  }
}

/** Opens the session. If its record is damaged and `target` is absolute, returns a fresh one instead. */
function openForMove(opening: Opening, target: string): Session {
  try {
    return openSession(opening);
  } catch (error) {
    if (error instanceof DamagedRecord && /^(\/|~$|~\/)/.test(target)) return sessionOf(firstRecord(opening));
    throw error;
  }
}

function targetPath(record: SessionRecord, { target, fromWorkspace }: CdRequest, config: Config): string {
  if (target === "") throw new CdshError("the directory's name is empty.");
  if (target === "-") {
    if (record.previous === null)
      throw new CdshError("there is no previous directory: this session has not moved yet.");
    return record.previous;
  }
  const base = fromWorkspace ? record.workspace : sessionPosition(record, config).directory;
  const path = absolutePath(target, () => base);
  const hint = alreadyThereHint(record.workspace, base, target);
  if (hint) throw new CdshError(`no such directory: ${printable(path)}\n${hint}`);
  return path;
}

/** A hint for a relative target that is missing in `current`, but exists below the workspace. */
export function alreadyThereHint(workspace: string, current: string, target: string): string | null {
  const meant = absolutePath(target, () => workspace);
  if (isDirectory(absolutePath(target, () => current)) || !isDirectory(meant)) return null;
  return meant === current
    ? `the session is already in ${printable(current)}`
    : `the session is in ${printable(current)}; did you mean ${printable(meant)}?`;
}
