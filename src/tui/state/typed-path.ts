import { resolve } from "node:path";
import { directoryInfo, focusedSession, type State } from "./state.ts";

/** A path that is being typed in the history view. */
export interface TypedPath {
  /** The whole path, made absolute. */
  directory: string;
  /** The folder in which the path is completed. The slash at its end asks the `DirectoryFeed` for a listing. */
  folder: string;
  /** What is typed after the last slash. */
  namePrefix: string;
}

export function typedPath(state: State): TypedPath | null {
  const { query, view, home } = state;
  if (view !== "history" || !/^(\/|~\/|\.\.?\/)/.test(query)) return null;
  const base = focusedSession(state)?.directory;
  if (base === undefined) return null;
  const absolute = (path: string): string => resolve(base, path.startsWith("~/") ? home + path.slice(1) : path);
  const nameStart = query.lastIndexOf("/") + 1;
  return {
    directory: absolute(query),
    folder: absolute(query.slice(0, nameStart)).replace(/\/?$/, "/"),
    namePrefix: query.slice(nameStart),
  };
}

/** The folders that complete a typed path. A hidden one is offered once its dot is typed. */
export function pathCompletions({ directories }: State, { folder, namePrefix }: TypedPath): string[] {
  const names = directoryInfo(directories, folder)?.folders ?? [];
  return names
    .filter((name) => name.startsWith(namePrefix) && (namePrefix !== "" || !name.startsWith(".")))
    .map((name) => folder + name);
}
