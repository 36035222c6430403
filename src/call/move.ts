import { findCheckout } from "../checkout/checkout.ts";
import { arrivalLines } from "../collision/others.ts";
import { checkoutOf } from "../session/activity/presence.ts";
import { isRunByScript } from "../session/calling-process.ts";
import { type Config, loadConfig } from "../session/config.ts";
import { callerDirectory } from "../session/directory.ts";
import { enclosingCommand } from "../session/identity.ts";
import { whyUserMustApprove } from "../session/move/consent.ts";
import { type CdRequest, changeDirectory, type MoveResult } from "../session/move/move.ts";
import { hasAdapter } from "../session/store/record.ts";
import type { Opening } from "../session/types.ts";
import { debug } from "../system/debug.ts";
import { printable } from "../system/text.ts";

export interface Moved extends MoveResult {
  /** Warnings about the new directory, and why a relocation waits, one line each. */
  remarks: string[];
}

/** Moves a session, and collects what to say about it. The shell, the CLI and the tools all come through here. */
export async function moveSession(opening: Opening, request: CdRequest, config: Config = loadConfig()): Promise<Moved> {
  const result = changeDirectory(opening, request, config);
  debug?.("move", `${opening.id} to ${result.directory}: ${result.outcome}`);
  const reason = request.relocate?.confirmed && whyUserMustApprove(result.record, result.directory, config);
  const isWaiting = reason && result.record.relocation?.state === "awaiting-user";
  const consentRemark = isWaiting ? [`an agent's word that the user agreed is not enough here: ${reason}`] : [];
  if (result.outcome !== "moved") return { ...result, remarks: consentRemark };
  // A `cdsh cd` inside a script does not show in the command's text, so no earlier check has caught it.
  const isInScript = !request.call && !request.isFromOutside && enclosingCommand() !== null && isRunByScript();
  const scriptRemark = isInScript ? [`the script that ran this goes on in ${printable(callerDirectory())}`] : [];
  return { ...result, remarks: [...consentRemark, ...scriptRemark, ...(await moveRemarks(result, config))] };
}

/** Returns warnings about the directory that a session has moved to. Also prepares undo for a new checkout. */
export async function moveRemarks(
  { record, directory }: Omit<MoveResult, "outcome">,
  config: Config,
): Promise<string[]> {
  const staleWarning =
    !config.environment && record.previous !== null
      ? (await import("../environment/plan.ts")).staleEnvironment(record.previous, directory)
      : null;
  const hasArrived = checkoutOf(record) !== findCheckout(record.previous ?? "/")?.root;
  if (config.undo && hasArrived) (await import("../undo/end-call.ts")).prepareCheckout(directory, config.undoLimit);
  // A session with an adapter is told separately who else is here.
  const others = hasArrived && config.collisions !== "off" && !hasAdapter(record) ? arrivalLines(record) : [];
  return [...others, ...(staleWarning ? [staleWarning] : [])];
}
