import { closeSync, readSync } from "node:fs";
import { callerId } from "../../../adapter/conversation/names.ts";
import type { FinishedCall } from "../../../adapter/event.ts";
import { afterTool } from "../../../adapter/tools/after.ts";
import { hostCallOf, savePending } from "../../../adapter/tools/pending-calls.ts";
import { rememberingCheckouts } from "../../../checkout/checkout.ts";
import { loadConfig } from "../../../session/config.ts";
import { attempt, errorMessage } from "../../../system/errors.ts";
import { print } from "../../../system/stdio.ts";
import { endCall } from "../../../undo/end-call.ts";
import { adapter } from "../adapter.ts";
import { isInBackground } from "../command-end.ts";
import { readReportRequest } from "./request.ts";

/** The reporter's process. What the reporter prints is added to the command's output. */
export async function runHelper([token = "", shell]: string[]): Promise<never> {
  await reportEnd(token, Number(shell)).catch((error: unknown) => print(`cdsh: ${errorMessage(error)}`));
  // The shell need not wait for the runtime to end.
  closeSync(1);
  process.exit(0);
}

/** Waits for the command of the shell with this process id, and does what the hook after it would. */
async function reportEnd(token: string, shell: number): Promise<void> {
  const { caller, call } = readReportRequest(token) ?? {};
  if (!caller || !call) return;
  const event: FinishedCall = {
    ...caller,
    hostProcess: () => null,
    guessesSource: false,
    kind: "after-tool",
    call,
    output: "",
    hasFailed: false,
    isCompacted: false,
  };
  // The shell sends one byte when the command has ended. It sends none if it will not wait, or was killed.
  const isShellWaiting = attempt(() => readSync(0, Buffer.alloc(1))) === 1 && !isInBackground(shell);
  if (isShellWaiting) (await rememberingCheckouts(() => afterTool(adapter, event))).context?.forEach(print);
  else {
    // Nobody would read the reporter's output, so the notice waits for the next call.
    const session = callerId(adapter, event);
    savePending(token, undefined);
    await endCall(session, hostCallOf(session, call), loadConfig().undoLimit, true);
  }
}
