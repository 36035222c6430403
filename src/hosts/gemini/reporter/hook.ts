import type { CommandCall } from "../../../adapter/contract.ts";
import { hasSeenNotice } from "../../../adapter/notice/delivery.ts";
import { asksForBackground } from "../../../adapter/tools/pending-calls.ts";
import { changesDirectory } from "../../../script/directory-commands.ts";
import { mentionsCdsh } from "../../../script/tokens.ts";
import type { ReportedCall } from "./request.ts";

/** What the hook stores for a reporter. A read-only command needs no reporter, unless the model has news to get. */
export function requestReport(context: CommandCall): ReportedCall | undefined {
  const { event, call, start } = context;
  // Nobody would read a background job's report. For undo, such a job's change lasts until the turn ends.
  if (asksForBackground(call)) return undefined;
  const isQuiet = isUneventful(context) && hasSeenNotice(context);
  if (isQuiet && start.effects.length === 0) return undefined;
  const { conversation, name, workspace, isRoot, transcript } = event;
  return { report: { caller: { conversation, name, workspace, isRoot, transcript }, call, isQuiet } };
}

/** Whether the command neither moves the session nor deletes anything. */
function isUneventful({ start, text }: CommandCall): boolean {
  const mayMove = mentionsCdsh(text) || start.command.script?.commands.some(changesDirectory);
  return !mayMove && start.remarks.length === 0 && start.effects.every(({ kind }) => kind === "write");
}
