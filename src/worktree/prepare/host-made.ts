import { findTrustedCheckout, isLinked } from "../../checkout/checkout.ts";
import type { SessionRecord } from "../../session/store/record.ts";
import { HOST_FILES } from "./host-files.ts";
import { awaitsAdoption } from "./unfinished.ts";

/**
 * Adopts (see adoption.ts) the host-made worktree that a conversation starts in. The host may have looked for
 * instructions there already, so the model is told of those that are copied now.
 */
export async function adoptAtStart({ id, workspace }: SessionRecord, host: string): Promise<void> {
  const worktree = findTrustedCheckout(workspace);
  if (worktree === null || !isLinked(worktree) || !awaitsAdoption(worktree)) return;
  const instructions = HOST_FILES.find(({ name }) => name === host)?.instructions ?? [];
  await (await import("./adoption.ts")).adoptAndNotify(worktree, id, instructions);
}
