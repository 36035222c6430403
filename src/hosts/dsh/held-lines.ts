import type { Adapter } from "../../adapter/contract.ts";
import { callerId } from "../../adapter/conversation/names.ts";
import type { Answer, HostEvent } from "../../adapter/event.ts";
import { ifWritable } from "../../session/store/errors.ts";
import { folderOfSession } from "../../session/store/state-folder.ts";
import { attempt } from "../../system/errors.ts";
import { isObject } from "../../system/json.ts";
import { isCommandResult } from "./calls.ts";

// Besides the notice, which dsh sends with every request, only a command's result can carry words of cdsh's to the
// model. So the lines of any other event are held until the next command ends.

const FILE = "held-lines";
const LINE_LIMIT = 20;

/** After a command, adds the held lines to the answer's `context`. At other events, holds the answer's lines. */
export function withHeldLines(adapter: Adapter, event: HostEvent, answer: Answer): Answer {
  const { context = [], notice = [] } = answer;
  const lines = context.filter((line) => !notice.includes(line));
  const [tool, result] = event.kind === "after-tool" ? [event.call.tool, event.result] : [];
  if (isCommandResult(tool, result)) {
    // A job's output comes with no stderr to write in, and may report the same move each time that it is read.
    if (!isObject(result.stderr)) return { ...answer, context: [] };
    return { ...answer, context: [...takeHeld(callerId(adapter, event)), ...lines] };
  }
  if (lines.length > 0) hold(callerId(adapter, event), lines);
  return { ...answer, context: [] };
}

function hold(session: string, lines: string[]): void {
  const all = [...takeHeld(session), ...lines].slice(-LINE_LIMIT);
  ifWritable(() => folderOfSession(session).write(FILE, all.join("\n")));
}

function takeHeld(session: string): string[] {
  const folder = folderOfSession(session);
  const text = attempt(() => folder.read(FILE));
  if (text) folder.remove(FILE);
  return text ? text.split("\n") : [];
}
