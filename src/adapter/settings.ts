import { dirname, resolve } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { attempt } from "../system/errors.ts";
import { isDirectory } from "../system/files.ts";
import { isObject, type JsonObject } from "../system/json.ts";
import { homeDirectory } from "../system/paths.ts";
import { readSettingsText } from "../system/user-files.ts";

// Finds and reads hosts' own settings.

const SIZE_LIMIT = 64 << 20;

/** The folder that `variable` names in `env`, or else `fallback` in the user's home. */
export function hostHome(env: NodeJS.ProcessEnv, variable: string, fallback: string): string {
  return resolve(env[variable] || `${env.HOME || homeDirectory()}/${fallback}`);
}

/** `root`, and the folders above it in its checkout. A host looks for a project's settings in these. */
export function projectFolders(root: string): string[] {
  const top = findCheckout(root)?.root ?? root;
  return root.length > top.length ? [root, ...projectFolders(dirname(root))] : [root];
}

export function filesMatching(folder: string, pattern: string): string[] {
  if (!isDirectory(folder)) return [];
  return [...new Bun.Glob(pattern).scanSync({ cwd: folder, absolute: true, dot: true, followSymlinks: true })].sort();
}

/** Empty for a file that is missing, unreadable or damaged, which gives its host no settings either. */
export function settingsIn(file: string): JsonObject {
  const text = textOf(file);
  const parser = file.endsWith(".toml") ? Bun.TOML : Bun.JSONC;
  return text === null ? {} : objectAt(attempt(() => parser.parse(text), SyntaxError, RangeError));
}

export function linesIn(file: string): string[] {
  return textOf(file)?.split("\n") ?? [];
}

function textOf(file: string): string | null {
  return attempt(() => readSettingsText(file, SIZE_LIMIT));
}

export function valueAt(settings: unknown, ...keys: string[]): unknown {
  return keys.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), settings);
}

export function objectAt(settings: unknown, ...keys: string[]): JsonObject {
  const value = valueAt(settings, ...keys);
  return isObject(value) ? value : {};
}

/** The strings in a setting that holds a list or a single value. */
export function stringsAt(settings: unknown, ...keys: string[]): string[] {
  return [valueAt(settings, ...keys)].flat().filter((item) => typeof item === "string");
}

/** A setting's value from the last layer that sets it. A layer is one settings file; the weakest comes first. */
export function lastValueAt(layers: JsonObject[], ...keys: string[]): unknown {
  return layers.map((layer) => valueAt(layer, ...keys)).findLast((value) => value !== undefined);
}

/** What follows `--name=`, and the words after `--name` up to the next option. */
export function optionValues(words: string[], ...names: string[]): string[] {
  let followsOption = false;
  return words.flatMap((word) => {
    if (!word.startsWith("-")) return followsOption ? [word] : [];
    followsOption = names.includes(word);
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
