import { isDeepStrictEqual } from "node:util";
import { type JSONPath, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { CdshError } from "../system/errors.ts";
import { isObject, type JsonObject } from "../system/json.ts";
import { nodeAt, PARSE_OPTIONS, withMember, withoutMember } from "./json-text.ts";

// Edits to a host's JSON settings that leave the user's comments, order and layout alone.

/** The text that a new file starts with, and that is left once every setting has been removed. */
export const NEW_FILE = "{}\n";

export function parseJsonSettings(text: string | null): JsonObject {
  const errors: ParseError[] = [];
  const value: unknown = parse(text ?? "", errors, PARSE_OPTIONS);
  const [error] = errors;
  if (error) {
    const line = (text ?? "").slice(0, error.offset).split("\n").length;
    throw new CdshError(`it is not valid JSON (${printParseErrorCode(error.error)} on line ${line})`);
  }
  if (value !== undefined && !isObject(value)) throw new CdshError("it does not hold a JSON object");
  return value ?? {};
}

export function settingAt(text: string | null, path: JSONPath): unknown {
  let value: unknown = parseJsonSettings(text);
  for (const [depth, key] of path.entries()) {
    if (value === undefined) return undefined;
    if (typeof key === "number" && !Array.isArray(value)) throw wrongTypeError(path.slice(0, depth), "a list");
    if (typeof key === "string" && !isObject(value)) throw wrongTypeError(path.slice(0, depth), "an object");
    value = (value as JsonObject)[key];
  }
  return value;
}

export function withSetting(text: string | null, path: JSONPath, value: unknown): string {
  if (text !== null && isDeepStrictEqual(settingAt(text, path), value)) return text;
  const textWithRoot = text !== null && nodeAt(text, []) ? text : withRootObject(text ?? "");
  const result = withMember(textWithRoot, path, value);
  if (isDeepStrictEqual(settingAt(result, path), value)) return result;
  throw duplicateKeyError(path);
}

/** Removes a setting and the containers that are then empty, unless they hold a comment. */
export function withoutSetting(text: string | null, path: JSONPath): string | null {
  if (text === null || settingAt(text, path) === undefined) return text;
  const result = withoutMember(text, path);
  if (isDeepStrictEqual(parseJsonSettings(result), parseJsonSettings(text))) throw duplicateKeyError(path);
  const parent = path.slice(0, -1);
  const node = nodeAt(result, parent);
  const isParentEmpty = node && /^[[{]\s*[\]}]$/.test(result.slice(node.offset, node.offset + node.length));
  if (!isParentEmpty) return result;
  return parent.length > 0 ? withoutSetting(result, parent) : result.replace(/\{\s*\}(?=\s*$)/, "{}");
}

/** Replaces the entries that pass `isOurs` with `items`, in place. Extra items are appended, extra entries removed. */
export function withListItems(
  text: string | null,
  path: JSONPath,
  items: unknown[],
  isOurs: (item: unknown) => boolean,
): string | null {
  const list = listAt(text, path);
  if (list.length === 0) return items.length === 0 ? text : withSetting(text, path, items);
  const ourIndexes = [...list.keys()].filter((index) => isOurs(list[index]));
  let result = text;
  let end = list.length;
  for (const item of items) result = withSetting(result, [...path, ourIndexes.shift() ?? end++], item);
  // Removed from the back, so that the other indexes stay valid.
  for (const index of ourIndexes.reverse()) result = withoutSetting(result, [...path, index]);
  return result;
}

function listAt(text: string | null, path: JSONPath): unknown[] {
  const list = settingAt(text, path) ?? [];
  if (!Array.isArray(list)) throw wrongTypeError(path, "a list");
  return list;
}

/** Adds an empty object to a file that has nothing but comments and space. */
function withRootObject(text: string): string {
  return `${text.trim() === "" ? "" : text.replace(/\n?$/, "\n")}${NEW_FILE}`;
}

/** An edit has no effect when a duplicate key shadows the one that was edited. */
function duplicateKeyError(path: JSONPath): CdshError {
  return new CdshError(`a key on the way to \`${path.join(".")}\` appears twice`);
}

function wrongTypeError(path: JSONPath, expected: string): CdshError {
  return new CdshError(`\`${path.join(".")}\` is not ${expected}`);
}
