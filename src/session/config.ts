import { attempt, CdshError, errorMessage, isSystemError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import type { JsonObject } from "../system/json.ts";
import { printable } from "../system/text.ts";
import { parseToml } from "../system/user-files.ts";
import { configFile } from "./store/locations.ts";

// The user's settings: config.toml, and the variables that outrank it.

/** Which `cd` moves the session: one that ends the command, any, or none. */
export type Follow = "last" | "always" | "never";

export interface Config {
  follow: Follow;
  /** Whose agreement is enough to queue a relocation. */
  consent: "repository" | "agent" | "user";
  defaultDir: string | null;
  /** Hosts are given the repository's worktrees. */
  worktrees: boolean;
  worktreeDir: string | null;
  /** A new worktree gets copies of `node_modules` and `.venv`. */
  dependencies: boolean;
  fence: boolean;
  environment: boolean;
  collisions: "stop" | "tell" | "off";
  /** Checkpoints are taken around every call that could write. */
  undo: boolean;
  /** In bytes. */
  undoLimit: number;
}

export const DEFAULTS: Config = {
  follow: "last",
  consent: "repository",
  defaultDir: null,
  worktrees: true,
  worktreeDir: null,
  dependencies: true,
  fence: false,
  environment: true,
  collisions: "stop",
  undo: true,
  undoLimit: 2 * 1024 ** 3,
};

const CHOICES: Record<string, string[] | undefined> = {
  follow: ["last", "always", "never"],
  consent: ["repository", "agent", "user"],
  collisions: ["stop", "tell", "off"],
};

/** The configuration file, with the variables that outrank it. */
export function loadConfig(): Config {
  const config: Config = { ...DEFAULTS, ...readConfigFile() };
  const { CDSH_FOLLOW, CDSH_DEFAULT_DIR } = process.env;
  if (CDSH_FOLLOW) config.follow = checkedSetting("CDSH_FOLLOW", "follow", CDSH_FOLLOW) as Follow;
  if (CDSH_DEFAULT_DIR) config.defaultDir = CDSH_DEFAULT_DIR;
  return config;
}

/** The configuration, or the defaults when the file has a fault, which is reported elsewhere. */
export function configOrDefaults(): Config {
  return attempt(loadConfig) ?? DEFAULTS;
}

/** Puts booleans in lower case. People also write `True`, which TOML does not know. */
export function withPlainBooleans(text: string): string {
  return text.replace(/^(\ufeff?[ \t]*\w+[ \t]*=[ \t]*)(true|false)\b/gim, (_, key, word) => key + word.toLowerCase());
}

function readConfigFile(): Partial<Config> {
  const path = configFile();
  const text = readConfigText(path);
  if (text === null) return {};
  let settings: JsonObject;
  try {
    settings = parseToml(withPlainBooleans(text));
  } catch (error) {
    throw new CdshError(`${printable(path)} is ${errorMessage(error)}.\nCorrect the file, as UTF-8, or remove it.`);
  }
  for (const key in settings) settings[key] = checkedSetting(path, key, settings[key]);
  return settings;
}

function readConfigText(path: string): string | null {
  try {
    return readText(path);
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new CdshError(`cannot read the settings: ${errorMessage(error)}.\nMake that a readable file, or remove it.`);
  }
}

/** `origin` is the file, or the variable, that gave the value. */
function checkedSetting(origin: string, key: string, value: unknown): string | boolean | number {
  const subject = origin.startsWith("CDSH_") ? origin : `${printable(origin)}: \`${printable(key)}\``;
  const fault = (text: string): CdshError => new CdshError(`${subject} ${text}.`);
  const mustBe = (wanted: string): CdshError => fault(`must be ${wanted}, not ${JSON.stringify(value)}`);
  if (!Object.hasOwn(DEFAULTS, key))
    throw fault(`is not a setting. The settings are ${Object.keys(DEFAULTS).join(", ")}`);
  const word = String(value).trim().toLowerCase();
  if (typeof DEFAULTS[key as keyof Config] === "boolean") {
    if (typeof value !== "object" && (word === "true" || word === "false")) return word === "true";
    throw mustBe("true or false");
  }
  if (key === "undoLimit") {
    const size = typeof value === "string" ? /^(\d+(?:\.\d+)?) *([mgt])i?b?$/.exec(word) : null;
    const [, count, unit = ""] = size ?? [];
    const bytes = Math.floor(Number(count) * 1024 ** (2 + "mgt".indexOf(unit)));
    if (bytes >= 1 << 20) return bytes;
    throw mustBe('a size of at least 1 MB in quotes, such as "500 MB" or "2 GB"');
  }
  const choices = CHOICES[key];
  if (choices) {
    if (typeof value === "string" && choices.includes(word)) return word;
    throw mustBe(`one of ${choices.map((choice) => `"${choice}"`).join(", ")}`);
  }
  if (typeof value !== "string" || value === "" || value.includes("\0")) throw mustBe("a path in quotes");
  if (key === "worktreeDir" && !/^(\/|~\/)/.test(value)) throw mustBe("a path that starts with / or ~/");
  return value;
}
