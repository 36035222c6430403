import type { DirectoryContext } from "./context.ts";

// What direnv, mise and venvs have in common: the interface of a source, and the arithmetic of environments.

export type Environment = Record<string, string | undefined>;

/** Null removes a variable. */
export type VariableChanges = Record<string, string | null>;

/** What one source has done to an environment, in a form that can be taken off it, or put on another. */
export interface Layer {
  /** The variables that it set or removed, except PATH. */
  variables: VariableChanges;
  /** The entries that it added to PATH. */
  path: string[];
}

/** A layer that the host was started with. */
export interface Inherited extends Layer {
  /** Where it was loaded. */
  directory: string;
  /** The values that its variables replaced. */
  before: Environment;
  /** Whether loading these files would give the same again. */
  isFrom(files: string[]): boolean;
  /** Whether the layer was loaded from this file, and the file is unedited or has had its trust revoked since. */
  hasLoaded?(file: string): boolean;
}

/** A command's environment at each stage of a plan. */
export interface Applied {
  inherited: Environment;
  /** Without any directory's layer. */
  bare: Environment;
  loaded: Environment;
}

export interface LoadRequest {
  context: DirectoryContext;
  files: string[];
  environment: Environment;
  /** The path of the source's program. */
  program: string;
  /** Runs a program under the command's guard and a time limit, by default in the command's directory. */
  run(argv: string[], environment: Environment, options?: { stderr?: "pipe"; directory?: string }): RunResult;
}

export interface RunResult {
  isSuccess: boolean;
  output: string;
  /** Standard error. Empty unless asked for, since a project's file may print secrets there. */
  errors: string;
}

export interface LoadResult {
  /** Null when the files cannot be used. */
  changes: VariableChanges | null;
  /** Every path, there or not, that the result depends on. Null keeps it out of the cache. */
  watched: string[] | null;
  problem?: Problem;
  /** Files that exist only while the user trusts what was loaded, such as the record of `direnv allow`. */
  trust?: string[];
}

/** Why files could not be loaded. A problem is shown, so it holds no value of any variable. */
export interface Problem {
  cause: string;
  remedy?: string;
  /** The file at fault, where the others can be loaded without it. */
  file?: string;
  /** Set when that file lacks nothing but the user's trust. */
  isUntrusted?: true;
}

/** A way of giving a directory an environment. Only `load` evaluates anything, so the rest is safe in a hook. */
export interface Source {
  /** The program that evaluates its files, if it needs one. */
  program?: string;
  /** The files that apply here, nearest first, as if `skipped` were not there. */
  find(context: DirectoryContext, skipped?: string[]): string[];
  /** The name of a variable that is set whenever the host has inherited a layer of this source. */
  mark: string;
  inherited(environment: Environment, context: DirectoryContext): Inherited | null | Promise<Inherited | null>;
  /** Why these files will not load, where that shows without running anything. */
  blocked?(files: string[], context: DirectoryContext): Problem | null;
  /** Whether its result depends on the directory as well as on the files. */
  readsDirectory?: boolean;
  load(request: LoadRequest): LoadResult | Promise<LoadResult>;
}

export function pathEntries(path: string | undefined | null): string[] {
  return path ? path.split(":") : [];
}

export function pathWithout({ PATH }: Environment, removed: string[]): string {
  return pathEntries(PATH)
    .filter((entry) => !removed.includes(entry))
    .join(":");
}

export function withChanges(environment: Environment, changes: VariableChanges): Environment {
  const result = { ...environment };
  for (const name in changes) {
    if (changes[name] === null) delete result[name];
    else result[name] = changes[name];
  }
  return result;
}

export function difference(before: Environment, after: Environment): VariableChanges {
  const changes: VariableChanges = {};
  for (const name in { ...before, ...after }) if (before[name] !== after[name]) changes[name] = after[name] ?? null;
  return changes;
}

export function layerOf(before: Environment, { PATH, ...variables }: VariableChanges): Layer {
  const earlier = pathEntries(before.PATH);
  return { variables, path: pathEntries(PATH).filter((entry) => !earlier.includes(entry)) };
}

/** The changes that put a layer on an environment, with the layer's folders first on PATH. */
export function changesToApply(environment: Environment, { variables, path }: Layer): VariableChanges {
  if (path.length === 0) return variables;
  return { ...variables, PATH: [...path, ...pathEntries(pathWithout(environment, path))].join(":") };
}

/** The changes that undo a layer. A variable that has changed since is kept, as are the host's additions to PATH. */
export function changesToRemove(environment: Environment, { variables, path, before }: Inherited): VariableChanges {
  const changes: VariableChanges = path.length > 0 ? { PATH: pathWithout(environment, path) } : {};
  for (const name in variables)
    if ((environment[name] ?? null) === variables[name]) changes[name] = before[name] ?? null;
  return changes;
}

/** Decodes base64, standard or URL-safe, and decompresses it with zlib. */
export function inflateBase64(text: string): Buffer {
  return Buffer.from(Bun.inflateSync(Buffer.from(text, "base64"), { windowBits: 15 }));
}
