import { changesDirectory, goesBack, isLone } from "../../script/directory-commands.ts";
import { parseCommands, type SimpleCommand } from "../../script/parser.ts";
import { type Start, visitNotice } from "../../script/visits.ts";
import type { Follow } from "../../session/config.ts";
import { existingDirectory } from "../../session/directory.ts";
import { isAlias } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { printable, toBytes, toText } from "../../system/text.ts";
import type { CommandCall } from "../contract.ts";
import type { PendingCall } from "../tools/pending-calls.ts";
import { secretFor } from "../tools/relayed-moves.ts";
import type { Wording } from "./wording.ts";

export interface Rewritten {
  command: string;
  /** For the model. */
  remark?: string | null;
  pending?: PendingCall;
}

/** A command that may change directory. Nothing of it is run here: the shell reports where each `cd` got to. */
export function prepareScript(call: CommandCall, start: Start, wording: Wording): Rewritten {
  const script = start.script ?? toBytes(call.text);
  const commands = parseCommands(script);
  const stays = `the session stays in ${printable(start.directory)}`;
  const stops = stopsBefore(call, start, commands ?? []);
  const placed = (text: string): string => (stops.length > 0 ? wording.entering(stops, text) : text);
  if (commands === null) return { command: placed(call.text), remark: `could not parse this command, so ${stays}` };
  const patch = wording.keepShape?.(script, commands, start.directory);
  if (patch) return { command: stops.length === 0 ? call.text : patch };

  const isLoneCd = commands.length === 1 && commands.every((each) => changesDirectory(each) && isLone(script, each));
  const isWayOut = isLoneCd && start.reason === "recovery";
  const follow = isAlias(start.session) ? "never" : isWayOut ? "last" : call.config.follow;
  const movers = moversIn(script, commands, follow);
  const { record } = start.session;
  const secret = secretFor(record, call.call.id);
  if (movers === null || (movers.length > 0 && secret === undefined)) {
    const cause = movers === null ? "cannot tell which cd ends this command" : "cannot write its state";
    return { command: placed(call.text), remark: `${cause}, so ${stays}` };
  }
  const addition = toBytes(` && ${wording.report(secret ?? "")}`);
  const reporting = movers.reduceRight((text, { end }) => text.slice(0, end) + addition + text.slice(end), script);
  // A lone `cd` always records. Otherwise a report from where the call began says that no `cd` ran.
  const unmoved = isLoneCd || start.reason === "recovery" ? undefined : start.directory;
  return {
    command: placed(toText(reporting)),
    remark: visitNotice(commands, start, call.config, follow),
    pending: movers.length > 0 ? { revision: record.revision, start: unmoved } : undefined,
  };
}

/** Goes through the previous directory when the script asks for it, so that the shell's own `cd -` is right. */
function stopsBefore(call: CommandCall, { session, directory }: Start, commands: SimpleCommand[]): string[] {
  const { previous } = session.record;
  const first = commands.find(changesDirectory);
  if (first && goesBack(first)) {
    if (previous === null) throw new CdshError("there is no previous directory: this session has not moved yet.");
    existingDirectory(previous);
  }
  const looksBack = commands.some(goesBack) || call.text.includes("OLDPWD");
  if (looksBack && previous && isDirectory(previous)) return [previous, directory];
  return directory === call.hostDirectory ? [] : [directory];
}

/** The commands to report after. Null when a report could be mistaken. */
function moversIn(script: string, commands: SimpleCommand[], follow: Follow): SimpleCommand[] | null {
  const cds = commands.filter((command) => !command.inSubshell && changesDirectory(command));
  if (follow !== "last") return follow === "always" ? cds : [];
  const closing = cds.filter(({ isClosing }) => isClosing);
  // In `x || cd y && REPORT` the report also runs when x succeeds, perhaps in a directory that was only visited.
  const followsOr = ({ start }: SimpleCommand): boolean => /\|\|(\s|\\\n|#.*\n)*$/.test(script.slice(0, start));
  const visit = cds.find(({ isClosing }) => !isClosing);
  return visit && closing.some((cd) => cd.start > visit.start && followsOr(cd)) ? null : closing;
}
