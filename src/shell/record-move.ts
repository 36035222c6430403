import "../hosts/index.ts";
import type { Config } from "../session/config.ts";
import { callerDirectory, existingDirectory } from "../session/directory.ts";
import { changeDirectory } from "../session/move.ts";
import type { Opening } from "../session/session.ts";
import { readRecord } from "../session/store.ts";
import { exitWith, tell } from "../system/output.ts";
import { printable } from "../system/text.ts";

/** What a call knew when it began. It travels in the script, because the command may change any variable. */
export interface Ticket {
  opening: Opening;
  state: string;
  config: Config;
  call: { id: string; revision: number };
  /** Null when the call records even without having changed directory. */
  start: string | null;
  hasOwnWorkdir: boolean;
  evenAfterFailure: boolean;
  isZsh: boolean;
  /** The host runs the command in a subshell, so `$$` is not the shell that reports. */
  inSubshell: boolean;
}

/** Run by the shell after a `cd`, in the directory that it reached. Exits with that command's status. */
export function recordMove([ticketText = "", statusText, shellPid]: string[]): never {
  const status = Number(statusText);
  try {
    const ticket: Ticket = JSON.parse(ticketText);
    const isTopLevelShell = ticket.inSubshell || process.ppid === Number(shellPid);
    if (isTopLevelShell && (status === 0 || ticket.evenAfterFailure)) save(ticket);
  } catch (error) {
    exitWith(error, status || 1);
  }
  process.exit(status);
}

function save({ opening, state, config, call, start, hasOwnWorkdir }: Ticket): void {
  process.env.CDSH_HOME = state;
  process.env._DEFAULT_WORKING_DIR = "";
  const isUnmoved = callerDirectory() === start;
  if (isUnmoved && hasOwnWorkdir && readRecord(opening.id)?.movedBy !== call.id) return;
  const target = existingDirectory(".");
  const { outcome, directory } = changeDirectory(opening, { target, byAgent: true, call }, config);
  if (outcome === "moved") tell(`now in ${printable(directory)}`);
  if (outcome === "stale" && !isUnmoved)
    tell(`the session moved while this command ran, and stays in ${printable(directory)}`);
}
