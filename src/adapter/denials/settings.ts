import { isObject, type JsonObject } from "../../system/json.ts";
import { readSettingsText } from "../../system/user-files.ts";

// Reads hosts' own settings for their rules.

const SIZE_LIMIT = 64 << 20;

/** Empty for a file that is missing, unreadable or damaged, which gives its host no rules either. */
export function settingsIn(file: string): JsonObject {
  return orEmpty({}, () => {
    const text = readSettingsText(file, SIZE_LIMIT);
    return text === null ? {} : objectAt((file.endsWith(".toml") ? Bun.TOML : Bun.JSONC).parse(text));
  });
}

export function linesIn(file: string): string[] {
  return orEmpty([], () => readSettingsText(file, SIZE_LIMIT)?.split("\n") ?? []);
}

export function valueAt(settings: unknown, ...keys: string[]): unknown {
  return keys.reduce((value, key) => (isObject(value) ? value[key] : undefined), settings);
}

export function objectAt(settings: unknown, ...keys: string[]): JsonObject {
  const value = valueAt(settings, ...keys);
  return isObject(value) ? value : {};
}

/** A list's strings, or a single one. */
export function stringsAt(settings: unknown, ...keys: string[]): string[] {
  return [valueAt(settings, ...keys)].flat().filter((item) => typeof item === "string");
}

/** The value in the last of the files' settings that has one. */
export function lastValueAt(layers: JsonObject[], ...keys: string[]): unknown {
  return layers.map((layer) => valueAt(layer, ...keys)).findLast((value) => value !== undefined);
}

/** What follows `--name=`, and the words after `--name` up to the next option. */
export function optionValues(words: string[], ...names: string[]): string[] {
  let isTaken = false;
  return words.flatMap((word) => {
    if (!word.startsWith("-")) return isTaken ? [word] : [];
    isTaken = names.includes(word);
    return names.filter((name) => word.startsWith(`${name}=`)).map((name) => word.slice(name.length + 1));
  });
}

export interface ToolRule {
  rule: string;
  tool: string;
  path: string;
}

/** Rules of the form `Tool(path)`. A text may hold several, with commas or spaces between them. */
export function toolRules(texts: string[]): ToolRule[] {
  return texts
    .flatMap((text) => [...text.matchAll(/(\w+)\((.+?)\)(?=\s*$|[\s,]+\w+(?:[(,\s]|$))/gs)])
    .map(([rule, tool = "", path = ""]) => ({ rule, tool, path }));
}

function orEmpty<Value>(empty: Value, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (error instanceof Error) return empty;
    throw error;
  }
}
