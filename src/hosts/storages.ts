import type { Storage } from "../relocate/storage.ts";

/** A host that is not here has no storage for cdsh to move. */
// biome-ignore format: one a line
export const STORAGES: Record<string, () => Promise<{ storage: Storage }>> = {
  claude: () => import("./claude/storage.ts"),
  dsh: () => import("./dsh/storage.ts"),
  codex: () => import("./codex/storage.ts"),
  gemini: () => import("./gemini/storage.ts"),
  pi: () => import("./pi/storage.ts"),
  opencode: () => import("./opencode/storage.ts"),
};

export async function storageOf(host: string | null): Promise<Storage | null> {
  const load = host !== null && Object.hasOwn(STORAGES, host) ? STORAGES[host] : undefined;
  return load ? (await load()).storage : null;
}
