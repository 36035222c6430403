import { tmpdir } from "node:os";
import { createTwoFilesPatch } from "diff";
import { findCheckout } from "../checkout/checkout.ts";
import type { Host } from "../install/contract.ts";
import { hiddenBySandbox } from "../install/sandbox.ts";
import { type Direction, type FileChange, hostLinks, writeWiring } from "../install/wiring.ts";
import { installedPath } from "../session/shell-links.ts";
import { isWithin } from "../system/paths.ts";
import { print } from "../system/stdio.ts";
import { printable } from "../system/text.ts";

// What `init` and `setup` do and say alike.

export function writeAndList(changes: FileChange[], direction: Direction): void {
  writeWiring(changes, direction);
  for (const { path, after } of changes) print(`${after === null ? "removed" : "wrote"} ${printable(path)}`);
}

export function diffOf({ path, before, after }: FileChange): string {
  const name = (text: string | null): string => (text === null ? "/dev/null" : printable(path));
  return createTwoFilesPatch(name(before), name(after), before ?? "", after ?? "")
    .replace(/^=+\n/, "")
    .trimEnd();
}

export function warningsFor(host: Host): string[] {
  const hidden = hiddenBySandbox(host).map(({ message, fix }) => `warning: ${message}.\n${fix}`);
  return hidden.length > 0 ? hidden : exposureWarnings();
}

/** Hooks run outside the host's sandbox, so what they run must be out of the sandbox's reach. */
function exposureWarnings(): string[] {
  const paths = new Set([installedPath(), process.execPath, hostLinks().cdsh]);
  const isExposed = (path: string): boolean =>
    [tmpdir(), "/tmp"].some((root) => isWithin(path, root)) ||
    isWithin(path, findCheckout(process.cwd())?.root ?? "/tmp");
  return [...paths]
    .filter(isExposed)
    .map(
      (path) =>
        `warning: a sandboxed agent may be able to replace ${printable(path)}, which runs outside the sandbox.\nKeep cdsh and its state outside projects and temporary folders, and run \`cdsh init\` again.`,
    );
}
