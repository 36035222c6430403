import { resolve } from "node:path";
import { fixedPartOf } from "../../adapter/denials/patterns.ts";
import { stringsAt } from "../../adapter/settings.ts";
import { tokensOf } from "../../script/tokens.ts";
import { readText } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { realPath } from "../../system/native-files.ts";
import { absolutePath, isWithin, PATH_LIMIT } from "../../system/paths.ts";
import { processTable } from "../../system/processes.ts";
import { resolveLinks } from "../../system/resolve-links.ts";
import { claudeHome, settingsFilesInRepository } from "./home.ts";

// Claude Code judges a command's relative paths from its own directory, which may not be the session's.

export interface Places {
  project: string;
  /** Where the host believes that the command runs. */
  host: string;
  /** Where the command will run. */
  session: string;
}

const PATH_RULE = /\b(?:Read|Edit|Write)\(([^"\0,]*?)\)(?=["\0, ]|$)/g;
const WORD_LIMIT = 2000;

/** Whether Claude Code's permission check is as strict from its own directory as it would be from the session's. */
export function hasSameVerdict(command: string, { project, host, session }: Places): boolean {
  const words = new Set(tokensOf(command));
  if (words.size > WORD_LIMIT) return false;
  const relative = [".", ...words].filter((word) => !/^[/~]/.test(word) && word.length < PATH_LIMIT);
  const pathsFrom = (base: string): string[] => relative.map((word) => resolveLinks(`${base}/${word}`));
  const realPaths = pathsFrom(session);

  const settings = settingsFilesInRepository(project).map((file) => readText(file, 16 << 20) ?? "");
  const allowed = [project, ...settings.flatMap((text) => additionalDirectories(text, project))];
  const root = allowed.findLast((directory) => isWithin(session, directory));
  const isAllowed = (path: string): boolean => allowed.some((directory) => isWithin(path, directory));
  if (root === undefined || !realPaths.every(isAllowed)) return false;
  // The host protects folders such as .git and .claude by name, and would not see that the session is inside one.
  // Its own worktrees, in .claude/worktrees, are exempt.
  if (session.slice(root.length).replace("/.claude/worktrees/", "/").includes("/.")) return false;

  const pathsInRules = [...settings, ...fromCommandLine(host)].flatMap((text) => pathsNamedByRules(text, project));
  const pathsSeenByHost = pathsFrom(host);
  return !pathsInRules.some(
    (path) =>
      realPaths.some((each) => isWithin(each, path) || isWithin(path, each)) ||
      pathsSeenByHost.some((each) => isWithin(each, path)),
  );
}

function additionalDirectories(settings: string, project: string): string[] {
  const given = stringsAt(parseObject(settings.trimStart()), "permissions", "additionalDirectories");
  return given.flatMap((path) => realPath(absolutePath(path, () => project)) ?? []);
}

/** The host's own arguments, which can hold rules, and the settings files that they name. */
function fromCommandLine(directory: string): string[] {
  const line = `${processTable.argumentsOf(Number(process.env.CLAUDE_PID) || 0).join("\0")}\0`;
  const files = [...line.matchAll(/\0--settings[\0=]([^\0{]+)\0/g)].map(([, file = ""]) => resolve(directory, file));
  return [line, ...files.map((file) => readText(file, 16 << 20) ?? "")];
}

/** The directories and files that rules name. A rule for a name at any depth is the same from everywhere. */
function pathsNamedByRules(text: string, project: string): string[] {
  return [...text.matchAll(PATH_RULE)].flatMap(([, pattern = ""]) => {
    const isAtAnyDepth = /^(\*\*\/)?[^/]*$/.test(pattern) || /^(\.\/|\/\/?)\*\*(\/[^/]*)?$/.test(pattern);
    if (isAtAnyDepth) return [];
    const fixed = fixedPartOf(pattern);
    if (fixed.startsWith("//")) return [resolveLinks(resolve(fixed))];
    // A single slash starts at the settings' own root.
    const bases = fixed.startsWith("/") ? [project, claudeHome()] : [project];
    return bases.map((base) => resolveLinks(absolutePath(fixed.replace(/^\//, ""), () => base)));
  });
}
