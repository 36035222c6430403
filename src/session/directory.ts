import { checkoutChange } from "../checkout/checkout.ts";
import { CdshError } from "../system/errors.ts";
import { isDirectory, isExecutable, linkTarget, stat } from "../system/files.ts";
import { processDirectory, realPath, realPathOrGiven } from "../system/native-files.ts";
import { absolutePath } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";
import type { Config } from "./config.ts";
import { describeLoss, type Place, type SessionRecord } from "./store/record.ts";

// Where a session's commands start. The first of these that is set wins: the call's own workdir, the override (set
// by `cd`), the configured default, an orchestrator's default, and the workspace (the session's root).

/** The sources of a directory, from the strongest to the weakest. */
export type Level = "workdir" | "override" | "default" | "orchestrator-default" | "workspace";

export interface Position {
  directory: string;
  level: Level;
}

/** The session's directory cannot be trusted, so nothing relative may be done. */
export class BrokenDirectory extends CdshError {}

/** The session's directory and its source, leaving aside any call's own workdir. */
export function sessionPosition(record: SessionRecord, config: Config): Position {
  if (record.override) return { directory: record.override.directory, level: "override" };
  return defaultPosition(record, config) ?? { directory: record.workspace, level: "workspace" };
}

/** The default directory from the configuration or from an orchestrator, if either is set. */
export function defaultPosition({ workspace }: SessionRecord, config: Config): Position | null {
  const named = config.defaultDir ?? process.env._DEFAULT_WORKING_DIR;
  if (!named) return null;
  const path = absolutePath(named, () => workspace);
  return { directory: realPathOrGiven(path), level: config.defaultDir ? "default" : "orchestrator-default" };
}

/** The session's directory. Throws when it is broken. */
export function sessionDirectory(record: SessionRecord, config: Config): string {
  const { directory } = sessionPosition(record, config);
  const fault = whyBroken(record, config);
  if (fault === null) return directory;
  const choices = [record.lost === "pruned" ? directory : null, record.workspace, record.previous];
  // After a lost record the directory itself may be fine, and a `cd` to it confirms it.
  const isWorthSuggesting = (path: string): boolean => Boolean(record.lost) || path !== directory;
  const fallback = choices.find((path) => path && isWorthSuggesting(path) && canEnter(path));
  const wayOut = fallback
    ? `Run \`cd ${suggestedWord(fallback)}\`, or cd to another directory,`
    : "Run `cd` with an absolute path";
  throw new BrokenDirectory(`${fault}.\n${wayOut} to continue.`);
}

/** Why the session's directory is broken, or null. */
export function whyBroken(record: SessionRecord, config: Config): string | null {
  const { directory, level } = sessionPosition(record, config);
  if (record.lost) return describeLoss(record, directory);
  if (!isDirectory(directory)) {
    return level.endsWith("default")
      ? `the default directory ${printable(directory)} does not exist`
      : `${printable(directory)} no longer exists`;
  }
  if (!isExecutable(directory)) return `there is no permission to enter ${printable(directory)}`;
  return record.override && overrideFault(record.override);
}

export function canEnter(path: string): boolean {
  return isDirectory(path) && isExecutable(path);
}

function overrideFault({ directory, checkout }: Place): string | null {
  const real = realPath(directory);
  if (real !== directory) return `${printable(directory)} has become a link to ${printable(real ?? "nowhere")}`;
  if (checkout === null) return null;
  const change = checkoutChange(checkout);
  return change && `${printable(directory)} has left its checkout: ${printable(checkout.root)}/.git ${change}`;
}

/** Where a call starts. An absolute workdir works even when the session's directory is broken. */
export function startDirectory(record: SessionRecord, config: Config, workdir: string | undefined): string {
  if (workdir === undefined) return sessionDirectory(record, config);
  const path = absolutePath(workdir, () => sessionDirectory(record, config));
  if (isDirectory(path)) return realPathOrGiven(path);
  throw new CdshError(`the workdir ${printable(path)} is not a directory.\nCreate it, or name another.`);
}

/** The process directory, by its last name if it has been deleted. */
export function callerDirectory(): string {
  return processDirectory() ?? linkTarget("/proc/self/cwd")?.replace(/ \(deleted\)$/, "") ?? process.env.PWD ?? "/";
}

/** Resolves a path against the process directory, as `relocate` and `session open` do. */
export function fromCaller(path: string): string {
  return absolutePath(path, callerDirectory);
}

/** The real path of a directory that can be entered. */
export function existingDirectory(path: string): string {
  const real = realPath(path);
  const shown = printable(path);
  if (real?.includes("\ufffd") && stat(real) === null) {
    throw new CdshError(
      `the real name of ${printable(real)} is not valid UTF-8.\nRename it, or visit it with \`cd DIR && COMMAND\`.`,
    );
  }
  if (real === null) throw new CdshError(`no such directory: ${shown}`);
  if (!isDirectory(real)) throw new CdshError(`not a directory: ${shown}`);
  if (!isExecutable(real)) throw new CdshError(`no permission to enter ${shown}`);
  return real;
}
