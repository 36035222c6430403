import { resolve } from "node:path";
import { focusedSession, type State } from "./state.ts";

/** A path that is being typed in the history view. */
export interface TypedPath {
  /** The whole path, made absolute. */
  directory: string;
  /** The folder in which the path is completed. The slash at its end asks the `DirectoryFeed` for a listing. */
  folder: string;
  /** The start of a name in that folder. */
  start: string;
}

export function typedPath(state: State): TypedPath | null {
  const { query, view, home } = state;
  const base = view === "history" && /^(\/|~\/|\.\.?\/)/.test(query) ? focusedSession(state)?.directory : undefined;
  if (base === undefined) return null;
  const absolute = (path: string): string => resolve(base, path.startsWith("~/") ? home + path.slice(1) : path);
  const cut = query.lastIndexOf("/") + 1;
  return {
    directory: absolute(query),
    folder: absolute(query.slice(0, cut)).replace(/\/?$/, "/"),
    start: query.slice(cut),
  };
}

/** The folders that a typed path may go on to. A hidden one is offered once its dot is typed. */
export function pathCompletions({ directories }: State, { folder, start }: TypedPath): string[] {
  const known = directories.get(folder);
  const names = (typeof known === "object" && known.folders) || [];
  return names
    .filter((name) => name.startsWith(start) && (start !== "" || !name.startsWith(".")))
    .map((name) => folder + name);
}
