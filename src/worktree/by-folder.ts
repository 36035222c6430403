import { readText, stat } from "../system/files.ts";
import { basename, isWithin, resolve } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";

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

/** Compose names containers and volumes after the folder, so two repositories' `fix` would share a database. */
export function folderName(source: string | null, pool: string, branch: string): string {
  const usesCompose = source !== null && composeFile(source) !== undefined;
  return usesCompose ? `${basename(pool.replace(/\/\.worktrees$/, ""))}-${branch}` : branch;
}

/** What a new worktree shares with `source`, or cannot reach as `source` does. */
export function folderRemarks(source: string, root: string): string[] {
  const compose = composeFile(root);
  const isNamed =
    compose &&
    (/^name:/m.test(textOf(`${root}/${compose}`)) ||
      /^(export +)?COMPOSE_PROJECT_NAME *=/m.test(textOf(`${root}/.env`)));
  const ownName = basename(root)
    .toLowerCase()
    .replace(/[^a-z0-9_-]|^[_-]+/g, "");
  const paths = Object.entries(PATH_DEPENDENCIES).flatMap(([file, pattern]) =>
    [...textOf(`${root}/${file}`).matchAll(pattern)].map(([, path = ""]) => path),
  );
  const dangling = [...new Set(paths)].filter(
    (path) => !isWithin(resolve(root, path), root) && stat(resolve(root, path)) === null && stat(resolve(source, path)),
  );
  return [
    ...(isNamed
      ? [
          `its Compose project has a fixed name, so containers and volumes are shared with the other checkouts. For its own, use \`docker compose -p ${ownName}\``,
        ]
      : []),
    ...dangling.map(
      (path) =>
        `from here the dependency ${printable(path)} is missing. Before an install, run ` +
        `\`ln -s ${suggestedWord(resolve(source, path))} ${suggestedWord(resolve(root, path))}\``,
    ),
  ];
}

function composeFile(root: string): string | undefined {
  return COMPOSE_FILES.find((name) => stat(`${root}/${name}`));
}

function textOf(path: string): string {
  const facts = stat(path);
  return (facts?.kind === "file" && facts.size < 1 << 20 && readText(path)) || "";
}
