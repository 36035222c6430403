import { isDeepStrictEqual } from "node:util";
import {
  applyEdits,
  findNodeAtLocation,
  type JSONPath,
  modify,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { CdshError } from "../system/errors.ts";
import { isObject, type JsonObject } from "../system/json.ts";

// Edits to a host's JSON settings that leave the user's comments, order and layout alone.

const OPTIONS = { allowTrailingComma: true, allowEmptyContent: true };

export function readSettings(text: string | null): JsonObject {
  const errors: ParseError[] = [];
  const value: unknown = parse(text ?? "", errors, OPTIONS);
  const [error] = errors;
  if (error) {
    const line = (text ?? "").slice(0, error.offset).split("\n").length;
    throw new CdshError(`it is not valid JSON (${printParseErrorCode(error.error)} on line ${line})`);
  }
  if (value !== undefined && !isObject(value)) throw new CdshError("it does not hold a JSON object");
  return value ?? {};
}

export function settingAt(text: string | null, path: JSONPath): unknown {
  let value: unknown = readSettings(text);
  for (const [depth, key] of path.entries()) {
    if (value === undefined) return undefined;
    if (typeof key === "number" ? !Array.isArray(value) : !isObject(value))
      throw wrongType(path.slice(0, depth), typeof key === "number" ? "a list" : "an object");
    value = (value as JsonObject)[key];
  }
  return value;
}

export function withSetting(text: string | null, path: JSONPath, value: unknown): string {
  if (text !== null && isDeepStrictEqual(settingAt(text, path), value)) return text;
  return edited(text?.trim() ? text : "{}\n", path, value);
}

/** Also drops the containers that this empties, unless they hold a comment. */
export function withoutSetting(text: string | null, path: JSONPath): string | null {
  if (text === null || settingAt(text, path) === undefined) return text;
  const result = withoutMember(text, path);
  const parent = path.slice(0, -1);
  const node = nodeAt(result, parent);
  const isEmpty = node && /^[[{]\s*[\]}]$/.test(result.slice(node.offset, node.offset + node.length));
  if (!isEmpty) return result;
  return parent.length > 0 ? withoutSetting(result, parent) : result.replace(/\{\s*\}(?=\s*$)/, "{}");
}

/** Makes `item` the one entry of a list that `isOurs`, in the place of an earlier one. */
export function withListItem(
  text: string | null,
  path: JSONPath,
  item: unknown,
  isOurs: (item: unknown) => boolean,
): string {
  const list = listAt(text, path);
  const index = list.findIndex(isOurs);
  return list.length === 0
    ? withSetting(text, path, [item])
    : withSetting(text, [...path, index < 0 ? list.length : index], item);
}

export function withoutListItems(
  text: string | null,
  path: JSONPath,
  isOurs: (item: unknown) => boolean,
): string | null {
  const index = listAt(text, path).findIndex(isOurs);
  return index < 0 ? text : withoutListItems(withoutSetting(text, [...path, index]), path, isOurs);
}

function listAt(text: string | null, path: JSONPath): unknown[] {
  const list = settingAt(text, path) ?? [];
  if (!Array.isArray(list)) throw wrongType(path, "a list");
  return list;
}

function edited(text: string, path: JSONPath, value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = {
    insertSpaces: indent[0] === " ",
    tabSize: indent.length,
    eol: text.includes("\r\n") ? "\r\n" : "\n",
  };
  return applyEdits(text, modify(text, path, value, { formattingOptions }));
}

/** The library's own removal takes the comments between two members with it. */
function withoutMember(text: string, path: JSONPath): string {
  const node = nodeAt(text, path);
  const member = node?.parent?.type === "property" ? node.parent : node;
  if (!member) return text;
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  let before = text.slice(0, member.offset);
  let after = text.slice(member.offset + member.length);
  const comma = /^((?:\s|\/\/.*\n|\/\*(?:(?!\*\/)[\s\S])*\*\/)*),/;
  if (comma.test(after)) after = after.replace(comma, "$1");
  else if (previous) {
    const end = previous.offset + previous.length;
    before = before.slice(0, end) + before.slice(end).replace(comma, "$1");
  }
  // The member's own line goes with it.
  return (/^[ \t]*\r?\n/.test(after) ? before.replace(/\r?\n[ \t]*$/, "") : before) + after;
}

function nodeAt(text: string, path: JSONPath): ReturnType<typeof findNodeAtLocation> {
  const tree = parseTree(text, [], OPTIONS);
  return tree && findNodeAtLocation(tree, path);
}

function wrongType(path: JSONPath, expected: string): CdshError {
  return new CdshError(`\`${path.join(".")}\` is not ${expected}`);
}
