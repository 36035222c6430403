import { basename, dirname } from "node:path";
import { namesIn, readText } from "../../system/files.ts";
import { isAbsolutePath, isObject, parseObject } from "../../system/json.ts";
import { geminiHome } from "./home.ts";

// A project's folder is named by a slug of its base name. A marker file in each says which directory it is for.
// projects.json is a cache of the markers that Gemini CLI mends itself, so it is only read here.

const MARKED_FOLDERS = ["tmp", "history"];

/** The folders that can hold projects. The second is used under `gemini -s` on macOS. */
export const storageRoots = (): string[] => [geminiHome(), `${dirname(geminiHome())}/.cache/.gemini`];

export const projectFolder = (root: string, slug: string): string => `${root}/tmp/${slug}`;
export const markerFile = (root: string, slug: string, area = "tmp"): string => `${root}/${area}/${slug}/.project_root`;

/** The slugs that have a folder, with their directories. */
export function projects(root: string): [slug: string, directory: string][] {
  const registered = registry(root);
  return namesIn(`${root}/tmp`).flatMap((slug): [string, string][] => {
    const directory = ownerOf(root, slug, "tmp") ?? registered.find(([, name]) => name === slug)?.[0];
    return isAbsolutePath(directory) ? [[slug, directory]] : [];
  });
}

/** The slug that Gemini CLI uses for a directory, or will once the marker is there. */
export function slugFor(directory: string, root: string = geminiHome()): string {
  const registered = registry(root);
  const isFreeOrOwn = (slug: string): boolean =>
    MARKED_FOLDERS.every((area) => (ownerOf(root, slug, area) ?? directory) === directory);
  const known = registered.find(([path]) => path === directory)?.[1];
  if (known !== undefined && isFreeOrOwn(known)) return known;
  for (const area of MARKED_FOLDERS) {
    const marked = namesIn(`${root}/${area}`)
      .sort()
      .find((slug) => ownerOf(root, slug, area) === directory);
    if (marked !== undefined) return marked;
  }
  const lowerName = basename(directory).toLowerCase();
  const stem = lowerName.match(/[a-z0-9]+/g)?.join("-") ?? "project";
  for (let count = 0; ; count++) {
    const slug = count === 0 ? stem : `${stem}-${count}`;
    if (isFreeOrOwn(slug) && !registered.some(([, name]) => name === slug)) return slug;
  }
}

function ownerOf(root: string, slug: string, area: string): string | null {
  return readText(markerFile(root, slug, area))?.trim() ?? null;
}

/** Gemini CLI takes a registry that it cannot parse for an empty one. */
function registry(root: string): [directory: string, slug: string][] {
  const { projects: entries } = parseObject(readText(`${root}/projects.json`, 64 << 20) ?? "") ?? {};
  return Object.entries(isObject(entries) ? entries : {}).filter(
    (entry): entry is [string, string] => typeof entry[1] === "string" && /^[a-z0-9-]+$/.test(entry[1]),
  );
}
