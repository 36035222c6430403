import { changesDirectory, goesBack, isLone, seemsToEndInCd } from "../script/directory-commands.ts";
import { parseCommands } from "../script/parser.ts";
import type { Start } from "../script/visits.ts";
import { visitNotice } from "../script/visits.ts";
import { defaultPosition } from "../session/directory.ts";
import { stateDirectory } from "../session/locations.ts";
import { isAlias } from "../session/session.ts";
import { uniqueName } from "../system/atomic.ts";
import { isDirectory } from "../system/files.ts";
import { isLinux } from "../system/libc.ts";
import { tell } from "../system/output.ts";
import type { Variables } from "../system/replace-process.ts";
import { printable } from "../system/text.ts";
import type { Call } from "./call.ts";
import { captureAnyChange, captureClosingCd, previousDirectoryPrefix } from "./capture.ts";
import type { Ticket } from "./record-move.ts";

/** The script as the shell gets it. One that cannot move the session comes back unchanged. */
export function prepareScript(call: Call, start: Start, variables: Variables): string {
  const script = start.script ?? call.script ?? "";
  const commands = parseCommands(script);
  if (commands === null) {
    if (seemsToEndInCd(script)) {
      tell(`could not parse this command, so the session stays in ${printable(start.directory)}`);
    }
    return script;
  }

  const { previous } = start.session.record;
  let prefix = "";
  if (commands.some(goesBack)) {
    // The host's own OLDPWD is nowhere that this session has been.
    if (previous === null) variables.OLDPWD = null;
    // zsh, and the bash of macOS, do not take OLDPWD from the environment.
    else if ((call.isZsh || !isLinux) && isDirectory(previous))
      prefix = previousDirectoryPrefix(previous, start.directory);
  }

  const lone =
    commands.length === 1 && commands.every((command) => changesDirectory(command) && isLone(script, command));
  const isWayOut = lone && start.reason === "recovery";
  const follow = isAlias(start.session) ? "never" : isWayOut ? "last" : (call.wrapped?.follow ?? call.config.follow);
  if (follow === "host") return prefix + script;
  const notice = visitNotice(commands, start, call.config, follow);
  if (notice) tell(notice);
  if (follow === "never") return prefix + script;

  const ticket = ticketFor(call, start, lone);
  if (follow === "last" || lone) return prefix + captureClosingCd(script, commands, ticket);
  return prefix + captureAnyChange(script, commands, { ...ticket, evenAfterFailure: true }, mayHaveFunctions(call));
}

function ticketFor(
  { identity, config, wrapped, isZsh }: Call,
  { session, directory, reason }: Start,
  lone: boolean,
): Ticket {
  const { record } = session;
  return {
    opening: { ...identity, workspace: isDirectory(record.workspace) ? record.workspace : undefined },
    state: stateDirectory(),
    config: { ...config, defaultDir: defaultPosition(record, config)?.directory ?? null },
    call: { id: uniqueName(), revision: record.revision },
    start: lone || reason === "recovery" ? null : directory,
    hasOwnWorkdir: reason === "workdir",
    evenAfterFailure: false,
    isZsh,
    inSubshell: wrapped?.inSubshell === true,
  };
}

/** Whether the shell may start with functions, any of which could change directory. */
function mayHaveFunctions({ isZsh, readsProfile, wrapped }: Call): boolean {
  return (
    isZsh ||
    readsProfile ||
    wrapped?.hasFunctions ||
    Object.keys(process.env).some((name) => name === "BASH_ENV" || name.startsWith("BASH_FUNC_"))
  );
}
