import { diffArrays } from "diff";
import { isObject } from "../system/json.ts";
import { counted, printable } from "../system/text.ts";
import { parseToml } from "../system/user-files.ts";
import { parseJsonSettings } from "./json-settings.ts";
import type { FileChange } from "./wiring.ts";

// Shows what `setup` would change in a file. A secret token may share a line with what changes, so the settings are
// compared by value, and only those that differ are shown.

interface Difference {
  sign: "+" | "-";
  /** The setting's keys; empty for a line of a file that holds no settings. */
  path: string[];
  text: string;
}

export function diffOf(change: FileChange): string {
  const headerName = (text: string | null): string => (text === null ? "/dev/null" : change.path);
  const lines = differences(change).map(({ sign, path, text }) => sign + path.map(quotedIfNeeded).join(".") + text);
  return [`--- ${headerName(change.before)}`, `+++ ${headerName(change.after)}`, ...lines].map(printable).join("\n");
}

/** Names the top-level settings that change, or counts the changed lines of a file that holds no settings. */
export function summaryOf(change: FileChange): string {
  if (change.after === null) return "removed";
  const found = differences(change);
  const keys = [...new Set(found.flatMap(({ path }) => path.slice(0, 1)))].map(quotedIfNeeded);
  const what = keys.length > 0 ? printable(keys.join(", ")) : counted(found.length, "line");
  return change.before === null ? `new: ${what}` : what;
}

function differences({ path, before, after }: FileChange): Difference[] {
  const withoutBom = (text: string | null): string => text?.replace(/^\ufeff/, "") ?? "";
  const [oldText, newText] = [withoutBom(before), withoutBom(after)];
  if (path.endsWith(".json")) return diffValues([], parseJsonSettings(oldText), parseJsonSettings(newText));
  if (path.endsWith(".toml")) return diffValues([], parseToml(oldText), parseToml(newText));
  const itemsOf = (text: string): unknown[] =>
    /\.ya?ml$/.test(path) ? [Bun.YAML.parse(text) ?? []].flat() : text.split(/\r?\n/).filter(Boolean);
  return diffLists([], itemsOf(oldText), itemsOf(newText), (item) =>
    typeof item === "string" ? item : JSON.stringify(item),
  );
}

function diffValues(path: string[], old: unknown, now: unknown): Difference[] {
  if (Bun.deepEquals(old, now)) return [];
  // A setting that is missing on one side counts as an empty table or list.
  const [oldTable = {}, table = {}] = [old, now];
  if (isObject(oldTable) && isObject(table))
    return Object.keys({ ...oldTable, ...table }).flatMap((key) =>
      diffValues([...path, key], oldTable[key], table[key]),
    );
  const [oldList = [], list = []] = [old, now];
  if (Array.isArray(oldList) && Array.isArray(list))
    return diffLists(path, oldList, list, (item) => `[] = ${JSON.stringify(item)}`);
  const asList = (value: unknown): unknown[] => (value === undefined ? [] : [value]);
  return diffLists(path, asList(old), asList(now), (value) => ` = ${JSON.stringify(value)}`);
}

function diffLists(path: string[], old: unknown[], now: unknown[], show: (item: unknown) => string): Difference[] {
  return diffArrays(old.map(show), now.map(show))
    .filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) => value.map((text): Difference => ({ sign: added ? "+" : "-", path, text })));
}

function quotedIfNeeded(key: string): string {
  return /^[\w-]+$/.test(key) ? key : JSON.stringify(key);
}
