import { findNodeAtLocation, type JSONPath, type Node, type ParseOptions, parseTree } from "jsonc-parser";

// Adds a member to JSON text, or cuts one out, and touches nothing else. jsonc-parser's own edits would reformat
// the neighbouring lines and drop comments.

export const PARSE_OPTIONS: ParseOptions = { allowTrailingComma: true, allowEmptyContent: true };

/** A comma, with the space and comments in front of it. */
const NEXT_COMMA = /^((?:\s|\/\/.*[\r\n]|\/\*(?:(?!\*\/)[\s\S])*\*\/)*),/;
const LINE_START = /(?:\r\n|\n|\r)[ \t]*$/;

export function nodeAt(text: string, path: JSONPath): Node | undefined {
  const tree = parseTree(text, [], PARSE_OPTIONS);
  return tree && findNodeAtLocation(tree, path);
}

/** Replaces the value at `path`, or adds it at the end of its container, which is made if need be. */
export function withMember(text: string, path: JSONPath, value: unknown): string {
  const node = nodeAt(text, path);
  if (node) {
    const lineStart = lineStartOf(text, memberOf(node));
    return text.slice(0, node.offset) + formatValue(text, value, lineStart) + text.slice(endOf(node));
  }
  const key = path.at(-1) as string | number;
  const containerPath = path.slice(0, -1);
  const container = nodeAt(text, containerPath);
  if (container && !isBlank(text, container)) return withLastMember(text, container, key, value);
  return withMember(text, containerPath, typeof key === "number" ? [value] : { [key]: value });
}

/** Whether an object or array holds neither a member nor a comment. */
function isBlank(text: string, container: Node): boolean {
  return !container.children?.length && text.slice(container.offset + 1, endOf(container) - 1).trim() === "";
}

/** Adds a member after any comment that ends the container, so that the comment stays beside its own member. */
function withLastMember(text: string, container: Node, key: string | number, value: unknown): string {
  const last = container.children?.at(-1);
  const from = last ? endOf(last) : container.offset + 1;
  // The tail is the comments and trailing comma after the last member. A `//` in it forces a new line.
  const tail = text.slice(from, endOf(container) - 1).trimEnd();
  let lineStart = last ? lineStartOf(text, last) : "";
  if (lineStart === "" && tail.includes("//")) lineStart = newlineOf(text) + indentOf(text);
  const name = typeof key === "number" ? "" : `${JSON.stringify(key)}:${lineStart ? " " : ""}`;
  const member = lineStart + name + formatValue(text, value, lineStart);
  const hasTrailingComma = NEXT_COMMA.test(tail);
  const separator = last ? "," : "";
  const added = hasTrailingComma ? `${tail}${member},` : `${separator}${tail}${member}`;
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
  // One comma goes with the member: the one after it, or for a last member the one before.
  if (NEXT_COMMA.test(after)) after = after.replace(NEXT_COMMA, "$1");
  else if (previous)
    before = before.slice(0, endOf(previous)) + before.slice(endOf(previous)).replace(NEXT_COMMA, "$1");
  // The line break before the member is removed too, unless what follows on that line still needs it.
  const lineStart = lineStartOf(text, member);
  const gap = before.slice(previous ? endOf(previous) : member.parent?.offset, before.length - lineStart.length);
  const isLastOnLine = /^[ \t]*[\r\n]/.test(after);
  const followsLineComment = /\/\/.*$/.test(gap);
  const isLastInContainer = /^\s*[\]}]/.test(after);
  const needsLineBreak = !isLastOnLine && (followsLineComment || !isLastInContainer);
  return before.slice(0, before.length - (needsLineBreak ? 0 : lineStart.length)) + after;
}

/** The line break and indent in front of a node that starts its line, or "" for a node in mid-line. */
function lineStartOf(text: string, node: Node): string {
  const before = text.slice(0, node.offset);
  const space = before.slice(before.trimEnd().length);
  return LINE_START.exec(space)?.[0] ?? (node.parent ? "" : newlineOf(text));
}

/** Formats a value on one line where its neighbours are on one, and otherwise indented like the file. */
function formatValue(text: string, value: unknown, lineStart: string): string {
  return JSON.stringify(value, null, lineStart && indentOf(text)).replaceAll("\n", lineStart);
}

function indentOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

function newlineOf(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";
}

/** For an object's value, returns its whole `key: value` property. Any other node is returned as it is. */
function memberOf(node: Node): Node {
  return node.parent?.type === "property" ? node.parent : node;
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}
