import { isDeepStrictEqual } from "node:util";
import {
  findNodeAtLocation,
  type JSONPath,
  type Node,
  type ParseError,
  type ParseOptions,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { CdshError } from "../system/errors.ts";
import { isObject, type JsonObject } from "../system/json.ts";

// Edits to a host's JSON settings that leave the user's comments, order and layout alone.

/** What a file starts from, and what is left of it when everything has been taken out again. */
export const NEW_FILE = "{}\n";

export function readSettings(text: string | null): JsonObject {
  const errors: ParseError[] = [];
  const value: unknown = parse(text ?? "", errors, PARSING);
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
  const result = withMember(text !== null && nodeAt(text, []) ? text : withObject(text ?? ""), path, value);
  if (isDeepStrictEqual(settingAt(result, path), value)) return result;
  throw repeatedKey(path);
}

/** Also drops the containers that this empties, unless they hold a comment. */
export function withoutSetting(text: string | null, path: JSONPath): string | null {
  if (text === null || settingAt(text, path) === undefined) return text;
  const result = withoutMember(text, path);
  if (isDeepStrictEqual(readSettings(result), readSettings(text))) throw repeatedKey(path);
  const parent = path.slice(0, -1);
  const node = nodeAt(result, parent);
  const isEmpty = node && /^[[{]\s*[\]}]$/.test(result.slice(node.offset, node.offset + node.length));
  if (!isEmpty) return result;
  return parent.length > 0 ? withoutSetting(result, parent) : result.replace(/\{\s*\}(?=\s*$)/, "{}");
}

/** Makes `items` the entries of a list that `isOurs`, each in the place of an earlier one. */
export function withListItems(
  text: string | null,
  path: JSONPath,
  items: unknown[],
  isOurs: (item: unknown) => boolean,
): string | null {
  const list = listAt(text, path);
  if (list.length === 0) return items.length === 0 ? text : withSetting(text, path, items);
  const places = list.flatMap((item, index) => (isOurs(item) ? [index] : []));
  const placed = items.reduce<string | null>(
    (result, item, index) => withSetting(result, [...path, places[index] ?? list.length + index - places.length], item),
    text,
  );
  return places.slice(items.length).reduceRight((result, index) => withoutSetting(result, [...path, index]), placed);
}

function listAt(text: string | null, path: JSONPath): unknown[] {
  const list = settingAt(text, path) ?? [];
  if (!Array.isArray(list)) throw wrongType(path, "a list");
  return list;
}

/** For a file with nothing but comments and space. */
function withObject(text: string): string {
  return `${text.trim() === "" ? "" : text.replace(/\n?$/, "\n")}${NEW_FILE}`;
}

function repeatedKey(path: JSONPath): CdshError {
  return new CdshError(`a key on the way to \`${path.join(".")}\` appears twice`);
}

function wrongType(path: JSONPath, expected: string): CdshError {
  return new CdshError(`\`${path.join(".")}\` is not ${expected}`);
}

// The library's own edits lay the neighbouring lines out afresh, and drop comments. These only add text and cut it out.

export const PARSING: ParseOptions = { allowTrailingComma: true, allowEmptyContent: true };

const NEXT_COMMA = /^((?:\s|\/\/.*[\r\n]|\/\*(?:(?!\*\/)[\s\S])*\*\/)*),/;
const LINE_START = /(?:\r\n|\n|\r)[ \t]*$/;

export function nodeAt(text: string, path: JSONPath): Node | undefined {
  const tree = parseTree(text, [], PARSING);
  return tree && findNodeAtLocation(tree, path);
}

/** Replaces the value at `path`, or adds it at the end of its container, which is made if need be. */
export function withMember(text: string, path: JSONPath, value: unknown): string {
  const node = nodeAt(text, path);
  if (node) {
    const lineStart = lineStartOf(text, memberOf(node));
    return text.slice(0, node.offset) + laidOut(text, value, lineStart) + text.slice(endOf(node));
  }
  const key = path.at(-1) as string | number;
  const container = nodeAt(text, path.slice(0, -1));
  const last = container?.children?.at(-1);
  if (!container || (!last && text.slice(container.offset + 1, endOf(container) - 1).trim() === ""))
    return withMember(text, path.slice(0, -1), typeof key === "number" ? [value] : { [key]: value });

  // After a comment that ends the container, so that the comment stays on its own member's line.
  const from = last ? endOf(last) : container.offset + 1;
  const tail = text.slice(from, endOf(container) - 1).trimEnd();
  const lineStart = (last && lineStartOf(text, last)) || (tail.includes("//") ? newlineOf(text) + indentOf(text) : "");
  const name = typeof key === "number" ? "" : `${JSON.stringify(key)}:${lineStart && " "}`;
  const member = lineStart + name + laidOut(text, value, lineStart);
  const added = NEXT_COMMA.test(tail) ? `${tail}${member},` : `${last ? "," : ""}${tail}${member}`;
  return text.slice(0, from) + added + text.slice(from + tail.length);
}

/** Undoes `withMember` to the byte. */
export function withoutMember(text: string, path: JSONPath): string {
  const node = nodeAt(text, path);
  if (!node) return text;
  const member = memberOf(node);
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  let before = text.slice(0, member.offset);
  let after = text.slice(endOf(member));
  if (NEXT_COMMA.test(after)) after = after.replace(NEXT_COMMA, "$1");
  else if (previous)
    before = before.slice(0, endOf(previous)) + before.slice(endOf(previous)).replace(NEXT_COMMA, "$1");
  // The member's own line goes with it, unless a comment would then swallow what follows.
  const lineStart = lineStartOf(text, member);
  const gap = before.slice(previous ? endOf(previous) : member.parent?.offset, before.length - lineStart.length);
  const keepsLine = !/^[ \t]*[\r\n]/.test(after) && (/\/\/.*$/.test(gap) || !/^\s*[\]}]/.test(after));
  return before.slice(0, before.length - (keepsLine ? 0 : lineStart.length)) + after;
}

/** The line break and indent in front of a node that starts its line; otherwise nothing. */
function lineStartOf(text: string, node: Node): string {
  const before = text.slice(0, node.offset);
  const space = before.slice(before.trimEnd().length);
  return LINE_START.exec(space)?.[0] ?? (node.parent ? "" : newlineOf(text));
}

/** On one line where its neighbours are, and otherwise indented like the file. */
function laidOut(text: string, value: unknown, lineStart: string): string {
  return JSON.stringify(value, null, lineStart && indentOf(text)).replaceAll("\n", lineStart);
}

function indentOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

function newlineOf(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";
}

function memberOf(node: Node): Node {
  return node.parent?.type === "property" ? node.parent : node;
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}
