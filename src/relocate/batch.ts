// A relink moves many conversations, and looks each one up. Within it, a host's folders are therefore listed only once.

let listings: Map<string, unknown> | null = null;

export async function inBatch<Result>(work: () => Promise<Result>): Promise<Result> {
  listings = new Map();
  try {
    return await work();
  } finally {
    listings = null;
  }
}

/** Outside a batch it is always fresh. Inside, what it lists may have moved since, so check each find. */
export function listedOnce<Result>(key: string, list: () => Result): Result {
  if (listings === null) return list();
  if (!listings.has(key)) listings.set(key, list());
  return listings.get(key) as Result;
}
