import type { Launch } from "../../adapter/contract.ts";

export function launchOptions({ worktrees }: Launch): string[] {
  return worktrees ? [...worktrees.folders.map((folder) => `--add-dir=${folder}`), "--allow-tool=cdsh"] : [];
}
