import { linkAtomically, makePrivateDirectory } from "../system/atomic.ts";
import { linkTarget } from "../system/files.ts";
import { stateDirectory } from "./locations.ts";

export function linksDirectory(): string {
  return `${stateDirectory()}/bin`;
}

/** A link to this binary under a name that hosts accept for a shell. Returns its path. */
export function ensureLink(name: "bash" | "zsh" | "cdsh"): string {
  const link = `${linksDirectory()}/${name}`;
  if (linkTarget(link) !== process.execPath) {
    makePrivateDirectory(linksDirectory());
    linkAtomically(link, process.execPath);
  }
  return link;
}
