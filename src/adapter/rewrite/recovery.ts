import { changesDirectory, literalTarget } from "../../script/directory-commands.ts";
import { parseCommands } from "../../script/parser.ts";
import type { Start } from "../../script/visits.ts";
import { wayOut } from "../../script/way-out.ts";
import { sessionPosition } from "../../session/directory.ts";
import { changeDirectory } from "../../session/move.ts";
import { toBytes } from "../../system/text.ts";
import type { CommandCall } from "../contract.ts";
import { openingOf } from "../conversation/names.ts";

/** Where a call starts although the session's directory is broken; null when it must be refused. */
export function recoveryStart(call: CommandCall, isDamaged: boolean): Start | null {
  const { session, config, text } = call;
  const way = wayOut(toBytes(text), isDamaged ? null : sessionPosition(session.record, config).directory);
  if (way === null) return null;
  // It may start anywhere, and a host may ask before it goes outside its project.
  const directory = way.directory === "/" ? call.hostDirectory : way.directory;
  return { session: (isDamaged && startedAfresh(call)) || session, reason: "recovery", ...way, directory };
}

/** A damaged record has no key to sign a report with, so a lone `cd /path` is saved before it runs. */
function startedAfresh({ adapter, event, text, session }: CommandCall): Start["session"] | null {
  const [first, second] = parseCommands(toBytes(text)) ?? [];
  const target = first && !second && changesDirectory(first) ? literalTarget(first) : null;
  if (target === null) return null;
  return { ...session, record: changeDirectory(openingOf(adapter, event), { target, byAgent: true }).record };
}
