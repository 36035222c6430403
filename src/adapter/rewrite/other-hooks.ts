import { dirname } from "node:path";
import { findCheckout } from "../../checkout/checkout.ts";
import { isDirectory, readText } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/json.ts";

const SIZE_LIMIT = 64 << 20;
const EVENTS = ["PreToolUse", "preToolUse", "BeforeTool"];

/**
 * The hooks that these settings files run before a tool, apart from cdsh's, as text. Empty when there is none. `names`
 * are all that a matcher may call the tool.
 */
export function otherHooksIn(files: string[], names: string[]): string {
  const isOurs = (hook: JsonObject): boolean =>
    hook.server === "cdsh" || /\/cdsh'? hook \w+/.test(String(hook.command ?? hook.bash));
  const others = files
    .flatMap(entriesIn)
    .filter(({ matcher }) => matches(matcher, names))
    .flatMap((entry) => (Array.isArray(entry.hooks) ? entry.hooks.filter(isObject) : [entry]))
    .filter((hook) => !isOurs(hook));
  return others.length > 0 ? JSON.stringify(others) : "";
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

/** A file that cannot be read or parsed gives the host no hooks either. */
function entriesIn(file: string): JsonObject[] {
  try {
    const text = readText(file, SIZE_LIMIT)?.replace(/^\ufeff/, "") ?? "";
    if (!EVENTS.some((event) => text.includes(event))) return [];
    const { hooks } = (file.endsWith(".toml") ? Bun.TOML : Bun.JSONC).parse(text) as JsonObject;
    return isObject(hooks) ? EVENTS.flatMap((event) => hooks[event]).filter(isObject) : [];
  } catch {
    return [];
  }
}

/** Hosts differ on anchoring and on patterns, so whatever could match does. */
function matches(matcher: unknown, names: string[]): boolean {
  try {
    return typeof matcher !== "string" || names.some((name) => new RegExp(matcher, "i").test(name));
  } catch {
    return true;
  }
}
