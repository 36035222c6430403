import { basename, dirname, join, resolve } from "node:path";
import { askGit, splitNul } from "../../checkout/git.ts";
import { readText, stat } from "../../system/files.ts";
import { printable, suggestedWord } from "../../system/text.ts";

// Some tools go by the name or the place of the project's folder, and both differ in a worktree.

const COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

/** Each manifest, with how it names a dependency by a relative path. */
const PATH_DEPENDENCIES: Record<string, RegExp> = {
  "package.json": /"(?:file:|link:|portal:)(\.\.\/[^"]+)"/g,
  "pyproject.toml": /\bpath *= *["'](\.\.\/[^"']+)/g,
  "Cargo.toml": /\bpath *= *["'](\.\.\/[^"']+)/g,
  "requirements.txt": /^(?:-e +)?(\.\.\/[^\s[]+)/gm,
  "go.mod": /=> +(\.\.\/\S+)/g,
};

/**
 * Names a new worktree's folder after its branch, with the repository's name in front if it uses Docker Compose.
 * Compose names containers and volumes after the folder, so two repositories' `fix` would share a database.
 */
export function folderName(source: string | null, pool: string, branch: string): string {
  const usesCompose = source !== null && COMPOSE_FILES.some((name) => stat(`${source}/${name}`));
  return usesCompose ? `${basename(pool.replace(/\/\.worktrees$/, ""))}-${branch}` : branch;
}

/** What a new worktree shares with `source`, or cannot reach as `source` does. */
export function folderWarnings(source: string, root: string): string[] {
  const patterns = [...COMPOSE_FILES, ...Object.keys(PATH_DEPENDENCIES)].map((name) => `:(glob)**/${name}`);
  const files = splitNul(askGit(root, ["ls-files", "-z", "--", ...patterns]));
  return [...composeRemark(root, files), ...pathRemarks(source, root, files)];
}

/**
 * Warns when the shallowest Compose file has the same project name in every checkout: the name is set explicitly, or
 * comes from the subfolder that holds the file.
 */
function composeRemark(root: string, files: string[]): string[] {
  const depth = (file: string): number => file.split("/").length;
  const [file] = files.filter((each) => COMPOSE_FILES.includes(basename(each))).sort((a, b) => depth(a) - depth(b));
  if (file === undefined || depth(file) > 2 || file.startsWith(".devcontainer/")) return [];
  const hasExplicitName =
    /^name:/m.test(smallFileText(`${root}/${file}`)) ||
    /^(export +)?COMPOSE_PROJECT_NAME *=/m.test(smallFileText(`${root}/.env`));
  if (!hasExplicitName && depth(file) === 1) return [];
  const name = basename(root)
    .toLowerCase()
    .replace(/[^a-z0-9_-]|^[_-]+/g, "");
  return [
    `${printable(file)} shares its containers and volumes with the other checkouts. For its own, use \`docker compose -p ${name}\``,
  ];
}

function pathRemarks(source: string, root: string, files: string[]): string[] {
  const paths = files.flatMap((file) => {
    const pattern = PATH_DEPENDENCIES[basename(file)];
    const found = pattern ? [...smallFileText(`${root}/${file}`).matchAll(pattern)] : [];
    return found.map(([, path = ""]) => join(dirname(file), path, "."));
  });
  const isDangling = (path: string): boolean =>
    path.startsWith("../") && stat(resolve(root, path)) === null && stat(resolve(source, path)) !== null;
  return [...new Set(paths)].filter(isDangling).map((path) => {
    const link = resolve(root, path);
    const makeParent = stat(dirname(link)) ? "" : `mkdir -p ${suggestedWord(dirname(link))} && `;
    return (
      `from here the dependency ${printable(path)} is missing. Before an install, run ` +
      `\`${makeParent}ln -s ${suggestedWord(resolve(source, path))} ${suggestedWord(link)}\``
    );
  });
}

/** Returns "" if the path is missing, is not a regular file, or is too large. */
function smallFileText(path: string): string {
  const stats = stat(path);
  if (!stats?.isFile() || stats.size >= 1 << 20) return "";
  return readText(path) ?? "";
}
