import { resolve } from "node:path";
import { hostHome } from "../../adapter/settings.ts";
import { xdgDirectory } from "../../system/paths.ts";

/** OpenCode, or a fork of it, which puts its own name in folders and variables. */
export interface Brand {
  name: string;
  title: string;
}

export const OPENCODE: Brand = { name: "opencode", title: "OpenCode" };

export function settingOf({ name }: Brand, key: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  return env[`${name.toUpperCase()}_${key}`];
}

export function configFolder(brand: Brand): string {
  return resolve(settingOf(brand, "CONFIG_DIR") || `${xdgDirectory("XDG_CONFIG_HOME", ".config")}/${brand.name}`);
}

export function dataFolder({ name }: Brand, env: NodeJS.ProcessEnv = process.env): string {
  return `${hostHome(env, "XDG_DATA_HOME", ".local/share")}/${name}`;
}

export function databaseFile(brand: Brand, env: NodeJS.ProcessEnv = process.env): string {
  return resolve(dataFolder(brand, env), settingOf(brand, "DB", env) || `${brand.name}.db`);
}
