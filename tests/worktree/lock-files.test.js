import { expect, test } from "bun:test";
import { mismatchOf } from "../../src/worktree/lock-files.ts";
import { Scratch } from "../support/scratch.js";

const json = JSON.stringify;
const pnpm = (version) =>
  `importers:\n  .:\n    dependencies:\n      dep:\n        version: ${version}\npackages:\n  dep@${version}: {}\n`;
const python = { "lib/python3.12/site-packages/My_Dep-1.0.0.dist-info/RECORD": "" };

/** For each lock file: its text for a version of the package, and the install of version 1.0.0. */
const FORMATS = [
  [
    "package-lock.json",
    (version) =>
      json({
        packages: {
          "": {},
          "node_modules/dep": { version },
          "node_modules/mac": { optional: true },
          "node_modules/lint": { dev: true },
        },
      }),
    { ".package-lock.json": json({ packages: { "node_modules/dep": { version: "1.0.0" } } }) },
  ],
  ["pnpm-lock.yaml", (version) => `${pnpm(version)}  mac@1.0.0: {}\n`, { ".pnpm/lock.yaml": pnpm("1.0.0") }],
  [
    "yarn.lock",
    (version) =>
      `# yarn lockfile v1\n\n"dep@^1", dep@*:\n  version "${version}"\n  resolved "file:dep-${version}.tgz"\n`,
    { ".yarn-integrity": json({ lockfileEntries: { "dep@^1": "file:dep-1.0.0.tgz", "dep@*": "file:dep-1.0.0.tgz" } }) },
  ],
  [
    "yarn.lock",
    (version) => `"dep@npm:*":\n  resolution: "dep@npm:${version}"\n`,
    { ".yarn-state.yml": '__metadata:\n  version: 1\n"dep@virtual:0a#npm:1.0.0":\n  locations: []\n' },
  ],
  [
    "bun.lock",
    (version) => `{"workspaces": {"": {}}, "packages": {"dep": ["dep@${version}"], "mac": ["mac@1.0.0"],},}`,
    { "dep/package.json": json({ version: "1.0.0" }) },
  ],
  [
    "uv.lock",
    (version) =>
      `[[package]]\nname = "my-dep"\nversion = "${version}"\n[[package]]\nname = "shop"\nsource = { virtual = "." }\n` +
      'dependencies = [{ name = "my-dep" }, { name = "mac", marker = "sys_platform == \'darwin\'" }]\n',
    python,
  ],
  ["poetry.lock", (version) => `[[package]]\nname = "my.dep"\nversion = "${version}"\n`, python, "unknown"],
  ["Pipfile.lock", (version) => json({ default: { "my-dep": { version: `==${version}` } } }), python],
  ["requirements.txt", (version) => `other>=1\nmy_dep[extra]==${version} # pinned\n`, python, "unknown"],
];

test.each(FORMATS.map(([lock, ...rest]) => [lock, rest]))(
  "%s is compared with what is installed",
  (lock, [textOf, files, same = []]) => {
    const box = new Scratch();
    const folder = files === python ? ".venv/" : "node_modules/";
    for (const [name, text] of Object.entries(files)) box.write(`ws/${folder}${name}`, text);
    const verdictOn = (text) => {
      box.write(`ws/${lock}`, text);
      return mismatchOf(box.ws, folder, lock);
    };
    for (const dress of [(text) => text, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
      expect(verdictOn(dress(textOf("1.0.0")))).toEqual(same);
      expect(verdictOn(dress(textOf("2.0.0")))).toEqual([files === python ? "my-dep" : "dep"]);
    }
    expect(() => verdictOn("<<<<<<< HEAD\n{[\n")).not.toThrow();
  },
);
