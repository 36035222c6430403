import type { Storage } from "./storage.ts";

/** By host. `hosts/index.ts` fills it in. */
export const STORAGES: Record<string, () => Promise<{ storage: Storage }>> = {};

export async function storageOf(host: string | null): Promise<Storage | null> {
  const load = host !== null && Object.hasOwn(STORAGES, host) ? STORAGES[host] : undefined;
  return load ? (await load()).storage : null;
}
