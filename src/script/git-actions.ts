import { toBytes, toText } from "../system/text.ts";
import type { Action, Discard, GitAction, HistoryRewrite, Uncommitted } from "./effects.ts";
import type { Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// The actions that the rules for git's commands are made of.

export type Rule = (options: Options, directory: string | null) => (Action | GitAction)[];

export const CHANGES_REPOSITORY: GitAction = { kind: "change-repository" };
export const CHANGES_FILES: GitAction = { kind: "change-checkout", changesFiles: true, maySwitch: false };
export const CHANGES_INDEX: GitAction = { kind: "change-checkout", changesFiles: false, maySwitch: false };
export const MAY_SWITCH: GitAction = { ...CHANGES_FILES, maySwitch: true };
export const SWITCHES_TO_UNKNOWN: GitAction = { kind: "switch", to: [] };
export const TRACKED: Uncommitted[] = ["unstaged", "staged"];

const EXCLUSION = /^:(\/*[!^]|\((?:[^)]*,)?exclude[,)])/;

/** Null, which means every path, if there are no words, or one is unknown or not UTF-8. */
export function pathspecsOf(words: Argument[]): string[] | null {
  const isExact = words.length > 0 && words.every((word) => word !== null && toBytes(toText(word)) === word);
  return isExact ? withDefaultPath(words, ":/").map((word) => toText(word ?? "")) : null;
}

/**
 * Adds the path that git assumes where the words name none, or only exclude some. That is the whole checkout for most
 * commands, but the current directory for `git clean` and `git rm`.
 */
export function withDefaultPath(words: Argument[], path: ":/" | "."): Argument[] {
  return words.every((word) => EXCLUSION.test(word ?? "")) ? [path, ...words] : words;
}

export function discard(of: Uncommitted[], words: Argument[], more: Partial<Discard> = {}): Discard {
  return { kind: "discard", of, pathspecs: pathspecsOf(words), ...more };
}

export function staging(of: Uncommitted[], words: Argument[]): GitAction {
  return { kind: "stage", of, pathspecs: pathspecsOf(words) };
}

export function unstaging(words: Argument[]): GitAction {
  return { kind: "unstage", of: ["staged"], pathspecs: pathspecsOf(words) };
}

/** Changes the current branch by any command but `git commit`. */
export function writeHistory(rewrite?: HistoryRewrite): GitAction {
  return { kind: "write-history", isCommit: false, rewrite };
}

export function rewrite(how: HistoryRewrite["how"], base: Argument | undefined): HistoryRewrite {
  return { how, base: textOf(base) };
}

/** For `git fetch` and `git pull`. */
export function fetching(options: Options): GitAction {
  const [remote, ...refspecs] = options.has("--all -m --multiple") ? [null] : options.operands;
  return { kind: "change-repository", fetches: { remote: remote && toText(remote), refspecs: refspecs.map(textOf) } };
}

export function textOf(word: Argument | undefined): string | null {
  return word ? toText(word) : null;
}

/** `start` is given for a branch that the command makes or resets. */
export function switchTo(names: Argument[], start?: string | null): GitAction {
  if (names[0] === "-" || names[0] === "@{-1}") return { kind: "switch", to: [], goesBack: true };
  if (names.some((name) => name === null || /^[-@]/.test(name))) return SWITCHES_TO_UNKNOWN;
  return { kind: "switch", to: names.map((name) => toText(name ?? "")), start };
}

export function dropRef(
  folder: string,
  name: Argument,
  more: { evenIfUsed?: true; target?: string | null } = {},
): GitAction {
  return { kind: "drop-ref", ref: name && `refs/${folder}/${toText(name)}`, evenIfUsed: false, ...more };
}
