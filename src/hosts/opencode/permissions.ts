// Bundled into the plugin. Among OpenCode's rules, the last that matches wins.

type Rules = string | Record<string, string>;
export type Permissions = string | Record<string, Rules>;

/** Allows these folders outside the project, unless the user denies them. */
export function withFolders(permissions: Permissions | undefined, folders: string[]): Permissions | undefined {
  const all = typeof permissions === "string" ? { "*": permissions } : (permissions ?? {});
  const own = all.external_directory;
  // A name with a wildcard in it would match other folders too.
  const ours = folders.filter((folder) => !/[*?]/.test(folder)).map((folder) => [`${folder}/*`, "allow"]);
  if (ours.length === 0 || (own === undefined && all["*"] === "deny")) return permissions;
  const theirs = Object.entries(typeof own === "string" ? { "*": own } : (own ?? {}));
  // cdsh's rules come after a general "ask", and before the user's other rules, which so still win.
  const at = theirs[0]?.[0] === "*" && theirs[0][1] === "ask" ? 1 : 0;
  return { ...all, external_directory: Object.fromEntries([...theirs.slice(0, at), ...ours, ...theirs.slice(at)]) };
}

/** Whether a question is only about places in these folders. */
export function isAbout(patterns: string[], folders: string[]): boolean {
  const isInside = (pattern: string): boolean => folders.some((folder) => pattern.startsWith(`${folder}/`));
  return patterns.length > 0 && patterns.every((pattern) => isInside(pattern) && !pattern.includes("/../"));
}
