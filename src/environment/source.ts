import type { Checkout } from "../checkout/checkout.ts";
import { dirname } from "../system/paths.ts";

export type Environment = Record<string, string | undefined>;

/** Null removes a variable. */
export type Changes = Record<string, string | null>;

/** Where a command starts. */
export interface Place {
  directory: string;
  checkout: Checkout | null;
  workspace: string;
  /** The directory and its parents, up to where another checkout of the same repository begins. */
  folders: string[];
}

export interface Loading {
  place: Place;
  files: string[];
  environment: Environment;
  /** Runs the source's program, under the command's guard and a time limit. */
  run(args: string[], environment: Environment, options?: { errors?: boolean }): Ran;
}

export interface Ran {
  isSuccess: boolean;
  output: string;
  /** Only where asked for, since a project's file may print secrets there. */
  errors: string;
}

export interface Loaded {
  changes: Changes;
  /** Every path, there or not, that the result depends on. Null keeps it out of the cache. */
  watched: string[] | null;
  /** Why the command runs without this environment. It holds no value. */
  problem?: string;
}

/** One way of giving a directory an environment. */
export interface Source {
  /** The program that evaluates its files, if it needs one. */
  program?: string;
  /** The files that apply here. It only looks, and so is safe in a hook. */
  find(place: Place): string[];
  /** The directory whose environment this process has inherited, or "" if that is not known. Null for none. */
  inheritedFrom(environment: Environment): string | null;
  /** What takes the inherited environment away. */
  unload(environment: Environment, place: Place): Changes | Promise<Changes>;
  load(loading: Loading): Loaded | Promise<Loaded>;
}

export function entriesOf(path: string | undefined | null): string[] {
  return path ? path.split(":") : [];
}

export function pathWithout({ PATH }: Environment, removed: string[]): string {
  return entriesOf(PATH)
    .filter((entry) => !removed.includes(entry))
    .join(":");
}

/** Undoes a tool's own record of its changes, but for what has been changed again since. PATH is left to the caller. */
export function reverted(environment: Environment, before: Environment, after: Environment): Changes {
  const names = Object.keys({ ...before, ...after }).filter((name) => name !== "PATH");
  const untouched = names.filter((name) => environment[name] === after[name]);
  return Object.fromEntries(untouched.map((name) => [name, before[name] ?? null]));
}

/** Base64, in either alphabet, of zlib. */
export function inflated(text: string): Buffer {
  return process.getBuiltinModule("node:zlib").inflateSync(Buffer.from(text, "base64"));
}

export function withParents(directory: string): string[] {
  return directory === "/" ? [directory] : [directory, ...withParents(dirname(directory))];
}

export function difference(before: Environment, after: Environment): Changes {
  const changes: Changes = {};
  for (const name in { ...before, ...after }) if (before[name] !== after[name]) changes[name] = after[name] ?? null;
  return changes;
}
