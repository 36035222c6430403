import { changesDirectory, isLone, seemsToEndInCd } from "../script/directory-commands.ts";
import { mayHoldCd } from "../script/may-hold-cd.ts";
import { parseScript } from "../script/parser.ts";
import { type Start, visitNotice } from "../script/visits.ts";
import { defaultPosition, sessionPosition } from "../session/directory.ts";
import { stateDirectory } from "../session/locations.ts";
import { isAlias } from "../session/session.ts";
import { uniqueName } from "../system/atomic.ts";
import { isDirectory } from "../system/files.ts";
import { tell } from "../system/stdio.ts";
import { printable } from "../system/text.ts";
import type { Call } from "./call.ts";
import { type Capture, captureAnyChange, captureClosingCd } from "./capture.ts";
import type { Ticket } from "./ticket.ts";

/** The script with what it needs to move the session. One that cannot comes back unchanged. */
export function prepareScript(call: Call, start: Start): string {
  const text = start.script ?? call.script ?? "";
  const script = parseScript(text);
  if (script === null) {
    const follow = call.wrapped?.follow ?? call.config.follow;
    if (follow === "always" ? mayHoldCd(text) : follow !== "host" && seemsToEndInCd(text))
      tellStays("could not parse this command", call, start);
    return text;
  }

  const { commands } = script;
  const isLoneCd = commands.length === 1 && commands.every((each) => changesDirectory(each) && isLone(text, each));
  const isRecovery = start.reason === "recovery";
  const chosen = isLoneCd && isRecovery ? "last" : (call.wrapped?.follow ?? call.config.follow);
  const follow = isAlias(start.session) ? "never" : chosen;
  if (follow === "host") return text;
  const notice = visitNotice(commands, start, call.config, follow);
  if (notice) tell(notice);
  if (follow === "never") return text;

  const endsInCd = follow === "last" || isLoneCd;
  const capture: Capture = {
    text,
    script,
    ticket: ticketFor(call, start, endsInCd),
    isForced: isLoneCd || (isRecovery && commands.some(changesDirectory)),
    isZsh: call.shell.startsWith("zsh"),
    hostTrap: call.wrapped?.subshellTrap,
  };
  const captured = endsInCd ? captureClosingCd(capture) : captureAnyChange(capture, mayHaveFunctions(call));
  if (captured === null) tellStays("this command has too many ways to end in a cd", call, start);
  return captured ?? text;
}

export function tellStays(cause: string, { config }: Call, { session }: Start): void {
  tell(`${cause}, so the session stays in ${printable(sessionPosition(session.record, config).directory)}`);
}

function ticketFor({ identity, config, wrapped }: Call, { session: { record } }: Start, endsInCd: boolean): Ticket {
  return {
    opening: { ...identity, workspace: isDirectory(record.workspace) ? record.workspace : undefined },
    state: stateDirectory(),
    config: { ...config, defaultDir: defaultPosition(record, config)?.directory ?? null },
    call: { id: uniqueName(), revision: record.revision },
    inSubshell: wrapped?.subshellTrap !== undefined,
    endsInCd,
    givesNotice: wrapped?.givesNotice,
  };
}

/** Whether the shell may start with functions, any of which could change directory. */
function mayHaveFunctions({ readsStartUp, wrapped }: Call): boolean {
  return (
    readsStartUp || wrapped?.hasFunctions || Object.keys(process.env).some((name) => name.startsWith("BASH_FUNC_"))
  );
}
