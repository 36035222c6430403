import { stateDirectory } from "../session/locations.ts";
import { installedPath } from "../session/shell-links.ts";
import { landingPath } from "../system/landing.ts";
import { isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import type { Finding, Host } from "./contract.ts";

/** What a command needs of cdsh, and cannot see from inside the host's sandbox. A fault only if that is on by default. */
export function hiddenBySandbox({ name, title, sandbox }: Host): Finding[] {
  if (!sandbox) return [];
  const isHidden = (path: string): boolean =>
    sandbox.hides.some((folder) => isWithin(path, folder) || isWithin(landingPath(path), landingPath(folder)));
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
