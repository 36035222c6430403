import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { namesIn, stat } from "./files.ts";

// A disk that ignores letter case takes several spellings of one path. cdsh compares paths as text, so it needs one.

const CACHE_LIMIT = 64;

/** For each folder that was listed, its names by their folded form. A pattern's many matches share one listing. */
const listings = new Map<string, { modifiedAt?: number; names: Map<string, string[]> }>();
/** Paths known to have only one spelling. A path below one of them needs only its remaining names checked. */
const unambiguous = new Set<string>();

/** An absolute path, with each name that exists spelled as it is stored. */
export function storedSpelling(path: string): string {
  if (path === "/" || unambiguous.has(path)) return path;
  const folder = storedSpelling(dirname(path));
  const name = basename(path);
  const prefix = folder === "/" ? folder : `${folder}/`;
  const otherCase = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
  if (otherCase === name || !existsSync(prefix + otherCase)) {
    if (unambiguous.size >= CACHE_LIMIT) unambiguous.clear();
    if ((folder === "/" || unambiguous.has(folder)) && existsSync(path)) unambiguous.add(path);
    return prefix + name;
  }
  const stored = listingOf(folder).get(folded(name)) ?? [];
  const isOtherSpelling = !stored.includes(name) && existsSync(prefix + name);
  return prefix + (isOtherSpelling ? (stored[0] ?? name) : name);
}

function listingOf(folder: string): Map<string, string[]> {
  const modifiedAt = stat(folder)?.mtimeMs;
  const known = listings.get(folder);
  if (known && known.modifiedAt === modifiedAt) return known.names;
  if (listings.size >= CACHE_LIMIT) listings.clear();
  const names = Map.groupBy(namesIn(folder), folded);
  listings.set(folder, { modifiedAt, names });
  return names;
}

/** The form that all spellings of a name or path share. */
export function folded(name: string): string {
  return name.normalize().toLowerCase();
}
