import type { Config } from "../session/config.ts";
import { configFile } from "../session/locations.ts";
import { parseToml } from "../system/toml.ts";
import type { FileEdit } from "./contract.ts";
import { editToml } from "./toml-settings.ts";

/** The settings that `setup` asks about. */
export const SWITCHES = ["worktrees", "fence", "environment"] as const;
export type Switches = Pick<Config, (typeof SWITCHES)[number]>;

export function switchesEdit(wanted: Switches): FileEdit {
  return { path: configFile(), apply: (text) => withSwitches(text, wanted), remove: withoutSwitches };
}

function withSwitches(text: string | null, wanted: Switches): string | null {
  const present = parseToml(text ?? "");
  const changed = SWITCHES.filter((name) => (present[name] ?? false) !== wanted[name]);
  if (changed.length === 0) return text;
  return editToml(text || "\n", (settings) => {
    for (const name of changed) settings[name] = wanted[name];
  }).replace(text ? "" : /^\n/, "");
}

/** A key takes the comments around it along, so one that has any is switched off instead. */
function withoutSwitches(text: string | null): string | null {
  if (text === null) return null;
  const comments = (toml: string): number => toml.split("#").length;
  const result = SWITCHES.filter((name) => name in parseToml(text)).reduce((toml, name) => {
    const without = editToml(toml, (settings) => delete settings[name]);
    return comments(without) === comments(toml)
      ? without
      : editToml(toml, (settings) => Object.assign(settings, { [name]: false }));
  }, text);
  return result !== text && result.trim() === "" ? null : result;
}
