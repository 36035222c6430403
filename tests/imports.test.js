import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { HOSTS } from "../src/hosts/index.ts";

const SOURCE = resolve(import.meta.dir, "../src");
const RANKS = {
  "main.ts": 0,
  shell: 1,
  cli: 1,
  mcp: 1,
  tui: 2,
  hosts: 3,
  adapter: 4,
  call: 5,
  relocate: 6,
  install: 7,
  worktree: 8,
  collision: 9,
  undo: 10,
  guard: 11,
  environment: 12,
  script: 13,
  session: 14,
  checkout: 15,
  system: 16,
};
const files = [...new Bun.Glob("**/*.{ts,tsx}").scanSync(SOURCE)];
const layerOf = (file) => file.split("/")[0];

const filesWith = (pattern) => files.filter((file) => pattern.test(readFileSync(join(SOURCE, file), "utf8"))).sort();

/** Type imports count for direction and circles, but load nothing. */
function importsOf(file) {
  const found = readFileSync(join(SOURCE, file), "utf8").matchAll(
    /^(?:import|export) (type )?[^;]*?"([^"\n]+)"(?: with .*)?;$|import\("([^"]+)"\)/gm,
  );
  return [...found]
    .filter(([text]) => !text.startsWith("export") || /from "[^"]+";$/.test(text))
    .map(([, isType, fixed, dynamic]) => {
      const name = fixed ?? dynamic;
      return {
        name: name.startsWith(".") ? relative(SOURCE, resolve(SOURCE, dirname(file), name)) : name,
        isStatic: Boolean(fixed) && !isType,
        isType: Boolean(isType),
      };
    });
}

function loadedBy(...entries) {
  const loaded = new Set(entries);
  for (const file of loaded) {
    if (files.includes(file)) for (const { name, isStatic } of importsOf(file)) if (isStatic) loaded.add(name);
  }
  return [...loaded];
}

test("every file is in a known layer", () => {
  expect(files.filter((file) => !(layerOf(file) in RANKS))).toEqual([]);
});

test("imports run one way, and only cli loads tui", () => {
  const edges = files.flatMap((file) =>
    importsOf(file)
      .filter(({ name }) => files.includes(name))
      .map(({ name }) => [file, name]),
  );
  const isAllowed = ([from, to]) => from === to || (to === "tui" ? from === "cli" : RANKS[from] < RANKS[to]);
  expect(edges.length).toBeGreaterThan(100);
  expect(edges.filter((edge) => !isAllowed(edge.map(layerOf)))).toEqual([]);
});

test("a plain command and its hooks load no package, and only the built-in modules for files and paths", () => {
  const entries = files.filter((file) =>
    /^(main|shell\/(entry|hook|record-move|added-words)|guard\/enforce|hosts\/\w+\/(adapter|shell-call))\.ts/.test(
      file,
    ),
  );
  expect(
    loadedBy(...entries)
      .filter((name) => !files.includes(name))
      .sort(),
  ).toEqual(["node:fs", "node:path"]);
});

test("a built-in module is loaded without an import only on paths that a plain command never takes", () => {
  const loads = files.flatMap((file) =>
    [...readFileSync(join(SOURCE, file), "utf8").matchAll(/(?:getBuiltinModule|\brequire)\("([^"]+)"\)/g)].map(
      ([, name]) => `${file}: ${name}`,
    ),
  );
  expect(loads.sort()).toEqual([
    "environment/direnv.ts: node:zlib",
    "system/errors.ts: node:util",
    "system/paths.ts: node:os",
  ]);
});

test("programs are started by the modules that log them", () => {
  expect(filesWith(/Bun\.(spawn|\$)|\.execv\(|"node:child_process"/)).toEqual([
    // A plugin runs inside its host, on Node.
    "adapter/plugin/client.ts",
    "system/replace-process.ts",
    "system/spawn.ts",
  ]);
});

test("no files import each other in a circle, not even for types", () => {
  const finished = new Set();
  const circles = [];
  const visit = (file, path) => {
    if (path.includes(file)) return circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (finished.has(file)) return;
    for (const { name } of importsOf(file)) if (files.includes(name)) visit(name, [...path, file]);
    finished.add(file);
  };
  for (const file of files) visit(file, []);
  expect(circles).toEqual([]);
});

test("an error is dropped unseen only in the few places that cannot log it", () => {
  expect(filesWith(/catch \{/).length).toBeLessThanOrEqual(3);
});

test("no host is named outside its folder and the list of hosts", () => {
  const names = new RegExp(`\\b(${HOSTS.map(({ name }) => name).join("|")})(\\b|_)`, "i");
  const mentions = files.flatMap((file) => {
    const name = names.exec(readFileSync(join(SOURCE, file), "utf8"))?.[1];
    return name && layerOf(file) !== "hosts" ? [`${file}: ${name}`] : [];
  });
  expect(mentions).toEqual([]);
});
