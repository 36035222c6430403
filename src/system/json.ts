import { attempt } from "./errors.ts";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The object that `text` holds, or null when it holds anything else. */
export function parseObject(text: string): JsonObject | null {
  const value = text === "" ? null : parseJson(text);
  return isObject(value) ? value : null;
}

/** Null when the text is not JSON. */
export function parseJson(text: string): unknown {
  return attempt(() => JSON.parse(text), SyntaxError);
}

export function isAbsolutePath(value: unknown): value is string {
  return typeof value === "string" && value.startsWith("/") && !value.includes("\0");
}

export function isPathList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every(isAbsolutePath);
}
