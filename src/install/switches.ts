import type { Config } from "../session/config.ts";
import { configFile } from "../session/locations.ts";
import { parseToml } from "../system/user-files.ts";
import type { FileEdit } from "./contract.ts";
import { editToml } from "./toml-settings.ts";

/** The settings that `setup` asks about. */
export const SWITCHES = ["worktrees", "fence", "environment"] as const;
export type Switches = Pick<Config, (typeof SWITCHES)[number]>;

export function switchesEdit(wanted: Switches): FileEdit {
  const setting = (isOn: (name: keyof Switches) => boolean) => (text: string | null) => {
    const result = SWITCHES.reduce((toml, name) => switched(toml, name, isOn(name)), text ?? "");
    return result === (text ?? "") ? text : result.trim() === "" ? null : result;
  };
  return { path: configFile(), apply: setting((name) => wanted[name]), remove: setting(() => false) };
}

function switched(text: string, name: keyof Switches, isOn: boolean): string {
  if ((String(parseToml(text)[name]).trim().toLowerCase() === "true") === isOn) return text;
  if (text === "") return `${name} = true\n`;
  const assigned = editToml(text, (settings) => Object.assign(settings, { [name]: isOn }));
  if (isOn) return assigned;
  // Off is the default, so the key can go, unless it would take a comment along.
  const without = editToml(text, (settings) => delete settings[name]);
  return without.split("#").length === text.split("#").length ? without : assigned;
}
