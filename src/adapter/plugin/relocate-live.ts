import { carryOutQueued, revertLiveRelocation } from "../../relocate/relocation.ts";
import { printable } from "../../system/text.ts";
import type { PluginReply } from "./protocol.ts";

/** Moves the stored conversation while the plugin holds it still. */
export async function relocateLive(id: string): Promise<PluginReply> {
  const outcome = await carryOutQueued(id, { live: true });
  if (outcome === null) return {};
  const { from, to } = outcome.plan;
  if (outcome.state === "queued") return { text: `The move to ${printable(to)} waits: ${outcome.reason}` };
  return { moved: { from, to, file: outcome.transfers[0]?.to ?? null }, text: `The workspace is now ${printable(to)}` };
}

export async function revertMove(
  id: string,
  { from, to, reason }: { from: string; to: string; reason: string },
): Promise<PluginReply> {
  await revertLiveRelocation({ id, from, to }, reason);
  return { text: `The move to ${printable(to)} was undone: ${reason}` };
}
