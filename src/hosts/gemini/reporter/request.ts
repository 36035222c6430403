import type { Caller, ToolCall } from "../../../adapter/event.ts";
import { type PendingCall, readPending } from "../../../adapter/tools/pending-calls.ts";

/** What the hook before a command stores for the reporter, which has no event of its own. */
export interface ReportRequest {
  caller: Pick<Caller, "conversation" | "name" | "workspace" | "isRoot" | "transcript">;
  call: ToolCall;
  /** There will be nothing to say, so the shell does not wait. */
  isQuiet: boolean;
}

export interface ReportedCall extends PendingCall {
  report?: ReportRequest;
}

export function readReportRequest(token: string): ReportRequest | undefined {
  const pending: ReportedCall | null = readPending(token);
  return pending?.report;
}
