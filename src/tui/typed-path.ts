import { resolve } from "../system/paths.ts";
import { focusedSession, type State } from "./state.ts";

/** A path that is being typed in the history view. */
export interface TypedPath {
  /** All of it, made absolute. */
  directory: string;
  /** The folder that it is completed in. The slash at its end asks the surveyor for a listing. */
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

/** The folders that it may go on to. Hidden ones need their dot. */
export function completions({ facts }: State, { folder, start }: TypedPath): string[] {
  const known = facts.get(folder);
  const names = (typeof known === "object" && known.folders) || [];
  return names
    .filter((name) => name.startsWith(start) && (start !== "" || !name.startsWith(".")))
    .map((name) => folder + name);
}
