import { attempt } from "../../system/errors.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { objectAt, settingsIn } from "../settings.ts";

const EVENTS = ["PreToolUse", "preToolUse", "BeforeTool"];

/**
 * The hooks that these settings files run before a tool, apart from cdsh's, as text. Empty when there is none. `names`
 * are all the names by which a hook's matcher may refer to the tool.
 */
export function otherHooksIn(files: string[], names: string[]): string {
  const isOurs = (hook: JsonObject): boolean =>
    hook.server === "cdsh" || /\/cdsh'? hook \w+/.test(String(hook.command ?? hook.bash));
  const others = files
    .flatMap(entriesIn)
    .filter(({ matcher }) => mayMatch(matcher, names))
    .flatMap((entry) => (Array.isArray(entry.hooks) ? entry.hooks.filter(isObject) : [entry]))
    .filter((hook) => !isOurs(hook));
  return others.length > 0 ? JSON.stringify(others) : "";
}

function entriesIn(file: string): JsonObject[] {
  const hooks = objectAt(settingsIn(file), "hooks");
  return EVENTS.flatMap((event) => hooks[event]).filter(isObject);
}

/** Errs towards true, since hosts differ on a matcher's syntax and anchoring. */
function mayMatch(matcher: unknown, names: string[]): boolean {
  const pattern = typeof matcher === "string" ? attempt(() => new RegExp(matcher, "i"), SyntaxError) : null;
  return pattern === null || names.some((name) => pattern.test(name));
}
