import { findCheckout, findTrustedCheckout, isLinked, trustedCheckoutAt } from "../checkout/checkout.ts";
import { findProgram } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { direnv } from "./direnv.ts";
import { mise } from "./mise.ts";
import { type Place, type Source, withParents } from "./source.ts";
import { venv } from "./venv.ts";

// Nothing here evaluates a project's files, so hooks may call it.

/** In the order of loading. */
export const SOURCES: Source[] = [mise, direnv, venv];

export interface Plan {
  place: Place;
  /** The sources that have files here and can be used, each with its program's path. */
  found: { source: Source; files: string[]; program: string | null }[];
}

/** Null when a command in `directory` would keep the environment that it has. */
export function planEnvironment(directory: string, workspace: string): Plan | null {
  const place = placeOf(directory, workspace);
  const found = SOURCES.flatMap((source) => {
    const program = source.program ? programOf(source.program) : null;
    const files = source.program && !program ? [] : source.find(place);
    return files.length > 0 ? { source, files, program } : [];
  });
  return found.length > 0 || SOURCES.some((source) => source.inheritedFrom(process.env) !== null)
    ? { place, found }
    : null;
}

/** For `doctor`: the files here whose program is not installed. */
export function unusableFiles(directory: string): { program: string; file: string }[] {
  const place = placeOf(directory, directory);
  return SOURCES.flatMap(({ program, find }) =>
    program && !programOf(program)
      ? find(place)
          .slice(0, 1)
          .map((file) => ({ program, file }))
      : [],
  );
}

/** With the setting off: one line when a move leaves behind the checkout that the inherited environment is from. */
export function staleEnvironment(from: string, to: string): string | null {
  const [left, reached] = [findCheckout(from)?.root, findCheckout(to)?.root];
  if (reached === undefined || reached === left) return null;
  const { VIRTUAL_ENV, DIRENV_FILE, MISE_PROJECT_ROOT, PATH = "" } = process.env;
  const misePaths = mise.inheritedFrom(process.env) === null ? [] : [MISE_PROJECT_ROOT, ...PATH.split(":")];
  const stale = [VIRTUAL_ENV, DIRENV_FILE, ...misePaths].find((path) => {
    const owner = path?.startsWith("/") ? findCheckout(path)?.root : undefined;
    return owner !== undefined && owner !== reached;
  });
  if (stale === undefined) return null;
  return `the inherited environment still points at another checkout, ${printable(stale)}. With \`environment = true\` in cdsh's configuration it would follow`;
}

function placeOf(directory: string, workspace: string): Place {
  const checkout = findTrustedCheckout(directory);
  const all = withParents(directory);
  const outside = checkout && isLinked(checkout) ? all.slice(all.indexOf(checkout.root) + 1) : [];
  const other = outside.find((folder) => trustedCheckoutAt(folder)?.commonDirectory === checkout?.commonDirectory);
  const folders = other === undefined ? all : all.slice(0, all.length - outside.length);
  return { directory, checkout, workspace, folders };
}

function programOf(name: string): string | null {
  return findProgram(name, process.env.PATH, (path) => path.startsWith("/"));
}
