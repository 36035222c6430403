import { tmpdir } from "node:os";
import { findCheckout } from "../checkout/checkout.ts";
import { installedPath } from "../session/shell-links.ts";
import { stateDirectory } from "../session/store/locations.ts";
import { isWithin } from "../system/paths.ts";
import { resolveLinks } from "../system/resolve-links.ts";
import { printable } from "../system/text.ts";
import type { Finding, Installer } from "./contract.ts";
import { hostLinks } from "./wiring.ts";

/**
 * Returns a finding if the host's sandbox hides cdsh's binary or state, which commands need. The finding is a failure
 * only if the sandbox is on by default.
 */
export function hiddenBySandbox({ name, title, sandbox }: Installer): Finding[] {
  if (!sandbox) return [];
  const isHidden = (path: string): boolean =>
    sandbox.hides.some((folder) => isWithin(path, folder) || isWithin(resolveLinks(path), resolveLinks(folder)));
  const hidden = [...new Set([stateDirectory(), installedPath(), process.execPath])].filter(isHidden);
  if (hidden.length === 0) return [];
  const condition = sandbox.setting ? `with ${sandbox.setting} on, ` : "";
  return [
    {
      ok: sandbox.setting !== undefined,
      message: `${condition}${title}'s sandbox hides ${hidden.map(printable).join(" and ")}, so commands cannot reach cdsh and no cd lasts`,
      fix: `Keep cdsh and its state (CDSH_HOME) outside ${sandbox.hides.join(" and ")}, and run \`cdsh init ${name}\` again.`,
    },
  ];
}

export function warningsFor(host: Installer): string[] {
  const hidden = hiddenBySandbox(host).map(({ message, fix }) => `warning: ${message}.\n${fix}`);
  return hidden.length > 0 ? hidden : exposureWarnings();
}

/** Warns of paths to cdsh that a sandboxed agent could replace, because hooks run them outside the sandbox. */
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
