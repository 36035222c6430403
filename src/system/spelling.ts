import { basename, dirname } from "node:path";
import { namesIn, stat } from "./files.ts";
import { cString, libc } from "./libc.ts";

const FOLDER_LIMIT = 64;

/** For each folder that was listed, its names by their folded form. A pattern's many matches share one listing. */
const listings = new Map<string, { modifiedAt?: number; names: Map<string, string[]> }>();

/** An absolute path, with each name that exists spelled as it is stored. That differs where a disk ignores letter case. */
export function storedSpelling(path: string): string {
  if (path === "/") return path;
  const [folder, name] = [storedSpelling(dirname(path)), basename(path)];
  const prefix = folder === "/" ? folder : `${folder}/`;
  const other = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
  if (other === name || libc.access(cString(prefix + other), 0) !== 0) return prefix + name;
  const stored = listingOf(folder).get(folded(name)) ?? [];
  const isSame = !stored.includes(name) && libc.access(cString(prefix + name), 0) === 0;
  return prefix + (isSame ? (stored[0] ?? name) : name);
}

function listingOf(folder: string): Map<string, string[]> {
  const modifiedAt = stat(folder)?.mtimeMs;
  const known = listings.get(folder);
  if (known && known.modifiedAt === modifiedAt) return known.names;
  if (listings.size >= FOLDER_LIMIT) listings.clear();
  const names = Map.groupBy(namesIn(folder), folded);
  listings.set(folder, { modifiedAt, names });
  return names;
}

function folded(name: string): string {
  return name.normalize().toLowerCase();
}
