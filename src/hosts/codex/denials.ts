import { alsoForFileTools, type Pattern, patternAt, sandboxDenials } from "../../adapter/denials/patterns.ts";
import { lastValueAt, objectAt, settingsIn, stringsAt } from "../../adapter/settings.ts";
import type { Denial } from "../../guard/host-denials.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { MANAGED_FILES, settingsFolders } from "./home.ts";

const PROJECT_ROOTS = [":workspace_roots", ":project_roots"];

/**
 * The denials of the default permission profile, unless `sandbox_mode` turns profiles off, and those that an
 * administrator requires.
 */
export function denialsIn(project: string): Denial[] {
  const layers = [...settingsFolders(project).map((folder) => `${folder}/config.toml`), ...MANAGED_FILES].map(
    settingsIn,
  );
  const profile = lastValueAt(layers, "sandbox_mode") ? undefined : lastValueAt(layers, "default_permissions");
  const required = layers.flatMap((layer) => stringsAt(layer, "permissions", "filesystem", "deny_read"));
  const entries = [
    ...profileChain(layers, profile).flatMap((name) =>
      layers.flatMap((layer) => entriesOf(objectAt(layer, "permissions", name, "filesystem"), project)),
    ),
    ...required.map((path) => ({ pattern: patternAt(project, path), level: "deny" })),
  ];
  const patternsWith = (...levels: string[]): Pattern[] =>
    entries.filter(({ level }) => levels.includes(level)).map(({ pattern }) => pattern);
  const source = "permission profile";
  // Codex applies the profile to apply_patch and view_image too.
  return [
    ...sandboxDenials({ source, access: "read", project }, patternsWith("deny", "none"), patternsWith("read", "write")),
    ...sandboxDenials(
      { source, access: "write", project },
      patternsWith("deny", "none", "read"),
      patternsWith("write"),
    ),
  ].map(alsoForFileTools);
}

/** A profile, and those that it extends. */
function profileChain(layers: JsonObject[], name: unknown, found: string[] = []): string[] {
  if (typeof name !== "string" || found.includes(name)) return found;
  return profileChain(layers, lastValueAt(layers, "permissions", name, "extends"), [...found, name]);
}

/** Reads `PATH = LEVEL` and `PATH = { SUBPATH = LEVEL }`. Skips `:name` keys other than `PROJECT_ROOTS`. */
function entriesOf(table: JsonObject, project: string): { pattern: Pattern; level: string }[] {
  return Object.entries(table).flatMap(([key, value]) => {
    const top = PROJECT_ROOTS.includes(key) ? "." : key;
    if (top.startsWith(":")) return [];
    return Object.entries(isObject(value) ? value : { "": value }).map(([subpath, level]) => ({
      pattern: patternAt(project, `${top}/${subpath}`),
      level: String(level),
    }));
  });
}
