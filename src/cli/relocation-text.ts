import type { RelocationOutcome } from "../relocate/engine.ts";
import type { OnProgress } from "../relocate/stage.ts";
import { isInsideCommand } from "../session/identity.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { printable } from "../system/text.ts";
import { ProgressLine } from "../worktree/progress.ts";

export function describeOutcome({ state, plan, reason }: RelocationOutcome): string {
  const [id, to] = [plan.id, plan.to].map(printable);
  if (state === "queued")
    return `the relocation of ${id} to ${to} is queued: ${reason}. ${plan.obstacle?.outlook ?? ""}`.trim();
  return state === "relocated" ? `relocated ${id} to ${to}` : `${id} is already in ${to}`;
}

/** Draws progress on a terminal. A signal cancels the relocation while it copies, and is ignored after that. */
export async function withProgress<Result>(
  run: (onProgress: OnProgress) => Promise<Result>,
  whenCancelled = (): string => "cancelled; nothing was relocated",
): Promise<Result> {
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  let isCancelled = false;
  const progress = new ProgressLine(isInsideCommand());
  const cancel = (): void => {
    isCancelled = true;
  };
  for (const signal of signals) process.on(signal, cancel);
  try {
    return await run(({ step, done, total }) => {
      if (isCancelled) throw new CdshError(whenCancelled(), EXIT.cancelled);
      progress.show(`${step} ${Math.floor((100 * done) / total)}%`);
    });
  } finally {
    for (const signal of signals) process.off(signal, cancel);
    progress.clear();
  }
}
