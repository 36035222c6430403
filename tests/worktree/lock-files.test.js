import { expect, test } from "bun:test";
import { mismatchOf } from "../../src/worktree/dependencies/lock-files.ts";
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
    { ".bun/node_modules/dep/package.json": json({ version: "1.0.0" }) },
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
    const stopOrWarn = (text) => {
      box.write(`ws/${lock}`, text);
      return mismatchOf(box.ws, folder, lock);
    };
    for (const dress of [(text) => text, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
      expect(stopOrWarn(dress(textOf("1.0.0")))).toEqual(same);
      expect(stopOrWarn(dress(textOf("2.0.0")))).toEqual([files === python ? "my-dep" : "dep"]);
    }
    expect(() => stopOrWarn("<<<<<<< HEAD\n{[\n")).not.toThrow();
  },
);

const manifest = (version, dependencies) => json({ version, dependencies });
const WORKSPACES = {
  "yarn.lock": (dependencies) =>
    `"w@workspace:pk/w":\n  resolution: "w@workspace:pk/w"\n  dependencies: ${json({ lint: "npm:1.0.0", ...dependencies }).replace(/"(\d)/g, '"npm:$1')}\n` +
    ["dep@npm:1.0.0", "dep@npm:2.0.0", "lint@npm:1.0.0", "new@npm:1.0.0"]
      .map((key) => `"${key}":\n  version: ${key.split(":")[1]}\n  resolution: "${key}"\n`)
      .join(""),
  "bun.lock": (dependencies) =>
    json({
      workspaces: {
        "": { devDependencies: { lint: "1.0.0" } },
        "pk/w": { name: "w", dependencies, devDependencies: { lint: "1.0.0" } },
      },
      packages: { "w/dep": [`dep@${dependencies.dep}`], dep: ["dep@1.0.0"], lint: ["lint@1.0.0"], new: ["new@1.0.0"] },
    }),
};

test.each(Object.keys(WORKSPACES))("%s: each workspace loads its own versions, and may lack development's", (lock) => {
  const box = new Scratch();
  box.write("ws/node_modules/.yarn-state.yml", '"dep@npm:1.0.0": {}\n');
  box.write("ws/pk/w/node_modules/dep/package.json", manifest("1.0.0"));
  const stopOrWarn = (dependencies) => {
    box.write("ws/pk/w/package.json", manifest("1.0.0", dependencies));
    box.write(`ws/${lock}`, WORKSPACES[lock](dependencies));
    return mismatchOf(box.ws, "node_modules/", lock);
  };
  const wishes = [{ dep: "1.0.0" }, { dep: "2.0.0" }, { dep: "1.0.0", new: "1.0.0" }];
  expect(wishes.map(stopOrWarn)).toEqual([[], ["dep"], ["new"]]);
});

test.each([
  ["poetry.lock", "main", "markers"],
  ["pdm.lock", "default", "marker"],
])("%s: a missing package counts if every install has it", (lock, group, marker) => {
  const box = new Scratch();
  const entry = (name, groups, more = "") =>
    `[[package]]\nname = "${name}"\nversion = "1"\ngroups = ["${groups}"]\n${more}\n`;
  box.write(`ws/${lock}`, entry("new", group) + entry("lint", "dev") + entry("mac", group, `${marker} = "darwin"`));
  expect(mismatchOf(box.ws, ".venv/", lock)).toEqual(["new"]);
  box.write("ws/.venv/pyvenv.cfg", "include-system-site-packages = true\n");
  expect(mismatchOf(box.ws, ".venv/", lock)).toBe("unknown");
});
