import { linkAtomically, makePrivateDirectory } from "../system/atomic.ts";
import { findProgram, linkTarget } from "../system/files.ts";
import { realPath } from "../system/native-files.ts";
import { shellQuote } from "../system/text.ts";
import { withStateErrors } from "./store/errors.ts";
import { statePath } from "./store/locations.ts";

// Links to this binary under shells' names, since some agent programs (hosts) accept only bash or zsh.

export function linksDirectory(): string {
  return statePath("links");
}

/** A link to this binary under a name that hosts accept for a shell. Returns its path. */
export function ensureLink(name: "bash" | "zsh" | "cdsh"): string {
  const link = `${linksDirectory()}/${name}`;
  const target = installedPath();
  if (linkTarget(link) !== target) {
    withStateErrors(() => {
      makePrivateDirectory(linksDirectory());
      linkAtomically(link, target);
    });
  }
  return link;
}

/** This binary's path, by its name on PATH if it has one. A package manager keeps that name across versions. */
export function installedPath(): string {
  const ownLinks = realPath(linksDirectory());
  const folders = (process.env.PATH ?? "")
    .split(":")
    .filter((folder) => folder.startsWith("/") && realPath(folder) !== ownLinks);
  const isThisBinary = (path: string): boolean =>
    realPath(path) === process.execPath && !linkTarget(path)?.startsWith(linksDirectory());
  if (folders.length === 0) return process.execPath;
  return findProgram("cdsh", folders.join(":"), isThisBinary) ?? process.execPath;
}

/**
 * Whether running `path` starts cdsh. After an upgrade this process is the old binary, so the target of cdsh's own link
 * counts too.
 */
export function isOurLink(path: string): boolean {
  const real = realPath(path);
  return real !== null && (real === process.execPath || real === realPath(`${linksDirectory()}/cdsh`));
}

/** Whether a host that takes the first bash on PATH gets cdsh. */
export function isFirstBash(): boolean {
  return isOurLink(findProgram("bash", process.env.PATH) ?? "");
}

/** Whether a script only starts cdsh's hook. When the host's bash is cdsh already, no second process is needed. */
export function startsOwnHook(script: string, host: string): boolean {
  const hook = `${shellQuote(`${linksDirectory()}/cdsh`)} hook ${host}`;
  return script === hook || (script.startsWith(hook) && /^ \|\| exit \d$/.test(script.slice(hook.length)));
}
