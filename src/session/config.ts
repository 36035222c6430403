import { CdshError, errorMessage } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import type { JsonObject } from "../system/json.ts";
import { printable } from "../system/text.ts";
import { parseToml } from "../system/toml.ts";
import { configFile } from "./locations.ts";

export type Follow = "last" | "always" | "never";

export interface Config {
  follow: Follow;
  /** Whose word is enough to queue a relocation. */
  consent: "agent" | "user";
  defaultDir: string | null;
}

const CHOICES: Record<string, string[] | undefined> = {
  follow: ["last", "always", "never"],
  consent: ["agent", "user"],
};

/** The configuration file, with the variables that outrank it. */
export function loadConfig(): Config {
  const config: Config = { follow: "last", consent: "agent", defaultDir: null, ...readConfigFile() };
  const { CDSH_FOLLOW, CDSH_DEFAULT_DIR } = process.env;
  if (CDSH_FOLLOW) config.follow = checkedSetting("CDSH_FOLLOW", "follow", CDSH_FOLLOW) as Follow;
  if (CDSH_DEFAULT_DIR) config.defaultDir = CDSH_DEFAULT_DIR;
  return config;
}

function readConfigFile(): Partial<Config> {
  const path = configFile();
  const text = readText(path);
  if (text === null) return {};
  let settings: JsonObject;
  try {
    settings = parseToml(text);
  } catch (error) {
    throw new CdshError(`${printable(path)} is ${errorMessage(error)}.\nCorrect the file, as UTF-8, or remove it.`);
  }
  for (const key in settings)
    settings[key] = checkedSetting(`${printable(path)}: \`${printable(key)}\``, key, settings[key]);
  return settings;
}

function checkedSetting(source: string, key: string, value: unknown): string {
  const found = JSON.stringify(value);
  if (key === "defaultDir") {
    if (typeof value === "string" && value !== "" && !value.includes("\0")) return value;
    throw new CdshError(`${source} must be a path in quotes, not ${found}.`);
  }
  const choices = Object.hasOwn(CHOICES, key) ? CHOICES[key] : undefined;
  if (!choices) throw new CdshError(`${source} is not a setting. The settings are follow, consent and defaultDir.`);
  const choice = typeof value === "string" ? value.trim().toLowerCase() : "";
  if (choices.includes(choice)) return choice;
  throw new CdshError(`${source} must be one of ${choices.map((choice) => `"${choice}"`).join(", ")}, not ${found}.`);
}
