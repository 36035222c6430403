import { rememberingCheckouts } from "../../checkout/checkout.ts";
import { loadConfig } from "../../session/config.ts";
import { libc } from "../../system/libc.ts";
import { print } from "../../system/stdio.ts";
import { endCall } from "../../undo/end-call.ts";
import type { Adapter } from "../contract.ts";
import { callerId } from "../conversation/names.ts";
import type { FinishedCall } from "../event.ts";
import { afterTool } from "../tools/after.ts";
import { hostCallOf, keepPending, readPending } from "../tools/pending-calls.ts";

/** Waits for the command of the shell with this process id, and does what the hook after it would. */
export async function reportEnd(adapter: Adapter, token: string, shell: number): Promise<void> {
  const { caller, call } = readPending(token)?.report ?? {};
  if (!caller || !call) return;
  const event: FinishedCall = { ...caller, hostProcess: () => null, kind: "after-tool", call, output: "" };
  // With no byte, the shell does not wait, was killed, or has refused the command.
  const isRead = libc.read(0, Buffer.alloc(1), 1) === 1 && !adapter.isInBackground?.(shell);
  if (isRead) (await rememberingCheckouts(() => afterTool(adapter, event))).context?.forEach(print);
  else {
    // What is said now would be lost, so the notice waits for the next call.
    const session = callerId(adapter, event);
    keepPending(token, undefined);
    await endCall(session, hostCallOf(session, call), loadConfig().undoLimit, true);
  }
}
