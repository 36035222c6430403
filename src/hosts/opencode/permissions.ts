import { relative } from "node:path";

// Bundled into the plugin. Among OpenCode's rules, the last that matches wins.

type Rules = string | Record<string, string>;
export type Permissions = string | Record<string, Rules>;

/** Allows these folders outside the project, unless the user denies them. */
export function withFolders(permissions: Permissions | undefined, folders: string[]): Permissions | undefined {
  const all = typeof permissions === "string" ? { "*": permissions } : (permissions ?? {});
  const userRules = all.external_directory;
  // A name with a wildcard in it would match other folders too.
  const ours = folders.filter((folder) => !/[*?]/.test(folder)).map((folder) => [`${folder}/*`, "allow"]);
  if (ours.length === 0 || (userRules === undefined && all["*"] === "deny")) return permissions;
  const theirs = Object.entries(typeof userRules === "string" ? { "*": userRules } : (userRules ?? {}));
  // cdsh's rules come after a general "ask", and before the user's other rules, which so still win.
  const at = theirs[0]?.[0] === "*" && theirs[0][1] === "ask" ? 1 : 0;
  return { ...all, external_directory: Object.fromEntries([...theirs.slice(0, at), ...ours, ...theirs.slice(at)]) };
}

/**
 * A rule for reading or editing is matched against the path from the project, so it would miss the same file in a
 * worktree. So each deny or ask rule is repeated for `folders`: a parent of worktrees first, then single worktrees.
 */
export function withRulesRepeated(
  permissions: Permissions | undefined,
  project: string,
  folders: string[],
): Permissions | undefined {
  if (typeof permissions !== "object") return permissions;
  const starts = folders.map((folder, index) => `${relative(project, folder)}/${index === 0 ? "*/" : ""}`);
  const repeated = ([pattern, action]: [string, string]): string[][] => {
    const isInProject = action !== "allow" && !/^([*/~$]|\.\.\/)/.test(pattern);
    return [[pattern, action], ...(isInProject ? starts.map((start) => [start + pattern, action]) : [])];
  };
  const all = { ...permissions };
  for (const name of ["read", "edit"]) {
    const rules = all[name];
    if (typeof rules === "object") all[name] = Object.fromEntries(Object.entries(rules).flatMap(repeated));
  }
  return all;
}

export interface PermissionRule {
  permission: string;
  pattern: string;
  action: "allow" | "ask" | "deny";
}

/** What an agent's rules make of a command that is judged as a whole. */
export function actionFor(rules: PermissionRule[], command: string): PermissionRule["action"] {
  const rule = rules.findLast(({ permission, pattern }) => matches("bash", permission) && matches(command, pattern));
  return rule?.action ?? "ask";
}

/** OpenCode's wildcard match. A trailing ` *` is optional, so `git *` also matches `git`. */
export function matches(text: string, pattern: string): boolean {
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replaceAll("?", ".")
    .replaceAll("*", ".*");
  return new RegExp(`^${source.replace(/ \.\*$/, "( .*)?")}$`, "s").test(text);
}

/** Whether the patterns of a permission request all lie in these folders. */
export function concernsOnlyFolders(patterns: string[], folders: string[]): boolean {
  const isInside = (pattern: string): boolean => folders.some((folder) => pattern.startsWith(`${folder}/`));
  return patterns.length > 0 && patterns.every((pattern) => isInside(pattern) && !pattern.includes("/../"));
}
