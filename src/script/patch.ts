import { CdshError } from "../system/errors.ts";
import { printable } from "../system/text.ts";

// Rewrites the paths in the patch format of the `apply_patch` tool.

const HEADER = /^(\s*\*\*\* (Add File|Delete File|Update File|Move to):[ \t]*)(\S(?:.*\S)?)(\s*)$/s;

/** An `apply_patch` text with each file's path replaced. Every other byte stays. */
export function rebasePatch(patch: string, rebase: (path: string) => string): string {
  let isInUpdate = false;
  const rebaseLine = (line: string): string => {
    const [, header = "", kind, path, ending] = HEADER.exec(line) ?? [];
    // Within an update, an indented line is the file's own text.
    if (path === undefined || (isInUpdate && !header.startsWith("*"))) return line;
    isInUpdate = kind === "Update File" || kind === "Move to";
    const rebased = rebase(path);
    if (/[\r\n]/.test(rebased))
      throw new CdshError(`a patch cannot name ${printable(rebased)}. Use a shell command instead.`);
    return header + rebased + ending;
  };
  return patch.split("\n").map(rebaseLine).join("\n");
}
