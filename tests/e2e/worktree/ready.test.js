import { expect, test } from "bun:test";
import { existsSync, statSync } from "node:fs";
import { NO_SESSION } from "../../support/repository.js";
import { expectRefusal } from "../../support/scratch.js";
import { Work } from "../../support/work.js";

const npmLock = (version) => JSON.stringify({ packages: { "node_modules/dep": { version } } });

test("the hosts' ignored instructions come along, and what a list leaves out or leads back is named", () => {
  const box = new Work({ ".gitignore": ".env\n*.local.md\n.claude\n", "sub/c.txt": "" });
  const names = ["CLAUDE.local.md", "sub/AGENTS.local.md", ".qwen/QWEN.local.md", ".claude/rules/deep/a.md"];
  box.put({
    ...Object.fromEntries(names.map((name) => [name, ""])),
    ".claude/other": "",
    ".env": `DB=sqlite:///${box.ws}/dev.db\n`,
  });
  const { tree, said } = box.enter("one");
  expect([...names, ".claude/other"].filter((name) => existsSync(`${tree}/${name}`))).toEqual(names);
  expect(said).toMatch(/still lead to that checkout: \.env$/m);
  box.put({ ".worktreeinclude": "*.md\n" });
  expect(box.enter("two").said).toMatch(/does not name them: \.env$/m);
});

test("the set-up runs once, inside the next command, and commands wait until it has succeeded", async () => {
  const box = new Work();
  box.user(`git config cdsh.setup 'test -e ${box.root}/up && cdsh worktree fix && echo $CDSH_PORT >> .env'`);
  const { tree, said } = await box.enterByTool("fix");
  expect([said.includes("first runs the set-up"), existsSync(`${tree}/.env`)]).toEqual([true, false]);
  expectRefusal(box.sh("touch made"), 125, "set-up", "status 1");
  expectRefusal(box.mine("other"), 1, "The worktree stays");
  box.user("touch ../up");
  const port = box.ok("-c", "echo $CDSH_PORT");
  box.enter("fix");
  expect([box.ok("-c", "cat .env"), existsSync(`${tree}/made`), box.pooled().sort()]).toEqual([
    port,
    false,
    ["fix", "other"],
  ]);
});

test("an install that does not match the lock file is named after a landing, on entering and on a failed check", () => {
  const box = new Work({ "package.json": "{}", "package-lock.json": npmLock("1.0.0") });
  box.put({ "node_modules/.package-lock.json": npmLock("1.0.0") });
  expect(box.enter("older", NO_SESSION).said).not.toContain("npm");
  box.committed("older");
  box.work(
    "upgrade",
    `echo '${npmLock("2.0.0")}' | tee package-lock.json > node_modules/.package-lock.json; git commit -qam upgrade`,
  );
  const stale = "node_modules does not match package-lock.json (dep)";
  expect(box.done("land", "upgrade", "--yes")).toContain(`in ${box.ws}, ${stale}. Run \`npm install\``);
  for (const name of ["next", "next", "main"]) expect(box.enter(name, NO_SESSION).said).toContain(stale);
  expectRefusal(box.mine("land", "older", "--yes", "--check", "false"), 1, stale, "rebase main`, then `npm install`");
});

test("a check that passes on the packages from before the rebase does not land the branch", () => {
  const box = new Work({ "package.json": "{}", "package-lock.json": npmLock("1.0.0") });
  box.put({ "node_modules/.package-lock.json": npmLock("1.0.0") });
  const [, byHand] = ["installs", "by-hand"].map((name) => box.committed(name));
  box.commit({ "package-lock.json": npmLock("2.0.0") });
  const before = box.branches();
  const stale = "node_modules does not match package-lock.json (dep)";
  expectRefusal(box.mine("land", "installs", "--yes", "--check", "true"), 1, stale, "then `npm install`");
  expect(box.branches()).toBe(before);
  const install = "cp package-lock.json node_modules/.package-lock.json";
  expect(box.done("land", "installs", "--yes", "--check", install)).not.toContain("the check passed");
  box.user("git rebase -q main", byHand);
  expect(box.done("land", "by-hand", "--yes", "--check", "true")).toContain(`the check passed, but ${stale}`);
});

test("a build that is older than its sources is copied, and named", () => {
  const box = new Work({ ".gitignore": "node_modules\ndist\n", "core/package.json": '{"main":"dist/index.js"}' });
  box.put({ "core/dist/index.js": "" });
  box.user("mkdir node_modules; ln -s ../core node_modules/core");
  box.commit({ "core/README.md": "" });
  expect(box.enter("fresh", NO_SESSION).said).not.toContain("dist");
  box.user("touch -t 202001010000 core/dist/index.js");
  const { tree, said } = box.enter("stale", NO_SESSION);
  expect([existsSync(`${tree}/core/dist`), said]).toEqual([true, expect.stringMatching(/older than.*core\/dist/)]);
});

test("an injected package follows a landing, in the worktree and in the target", () => {
  const box = new Work({ "pnpm-lock.yaml": "", "lib/package.json": "{}", "lib/index.js": "1\n", "lib/old.js": "" });
  const injected = "node_modules/.pnpm/lib@file+lib/node_modules/lib";
  box.put({ "node_modules/.modules.yaml": `injectedDeps:\n  lib:\n    - ${injected}\n` });
  box.user(`mkdir -p ${injected}; ln lib/* ${injected}`);
  const tree = box.committed("other");
  box.work("fix", "echo 2 > lib/index.js; git mv lib/old.js lib/new.js; git commit -qam fix");
  const compare = `diff -r lib ${injected}`;
  box.done("land", "fix", "--yes");
  box.user(compare);
  expectRefusal(box.mine("land", "other", "--yes", "--check", "false"), 1, "failed");
  box.user(`test -e lib/old.js; test lib/index.js -ef ${injected}/index.js; ${compare}`, tree);
  box.done("land", "other", "--yes", "--check", compare);
});

test("a workspace package's build is copied if it is of the same sources, and named otherwise", () => {
  const manifest = JSON.stringify({ exports: { ".": { import: "./dist/index.js" } }, types: "out.d.ts" });
  const box = new Work({
    ".gitignore": "node_modules\ndist\nout.d.ts\ncoverage\n",
    "core/package.json": manifest,
    "core/index.ts": "1",
  });
  box.put({ "core/dist/index.js": "", "core/out.d.ts": "", "core/coverage/x": "" });
  box.user("mkdir node_modules; ln -s ../core node_modules/core");
  expect(box.user("ls core", box.work("same"))).toBe("dist\nindex.ts\nout.d.ts\npackage.json");
  box.put({ "core/index.ts": "22" });
  const { tree, said } = box.enter("other", NO_SESSION);
  expect([existsSync(`${tree}/core/dist`), said]).toEqual([
    false,
    expect.stringContaining("core/out.d.ts, core/dist. Run the build"),
  ]);
});

test.each([
  ['{"files":["lib"]}', "lib"],
  ["{}", "dist"],
])("a workspace package with the manifest %s gets its %s", (manifest, output) => {
  const box = new Work({ ".gitignore": `node_modules\n${output}\n`, "core/package.json": manifest });
  box.put({ [`core/${output}/index.js`]: "" });
  box.user("mkdir node_modules; ln -s ../core node_modules/core");
  expect(box.user(`ls core/${output}`, box.work("fix"))).toBe("index.js");
});

test("files from a store are linked, and an injected package holds the worktree's own", () => {
  const box = new Work({ "pnpm-lock.yaml": "", "lib/package.json": "{}", "lib/index.js": "main", "lib/gone.js": "" });
  box.user(
    "git switch -qc fix; echo branch > lib/index.js; git mv lib/gone.js lib/new.js; git commit -qam fix; git switch -q main",
  );
  const [stored, injected] = ["dep@1.0.0/node_modules/dep", "lib@file+lib/node_modules/lib"].map(
    (name) => `node_modules/.pnpm/${name}`,
  );
  box.put({
    "node_modules/.modules.yaml": `injectedDeps:\n  lib:\n    - ${injected}\n`,
    [`${stored}/built`]: "",
    [`${stored}/own`]: "",
  });
  box.user(
    `mkdir -p ${injected}; ln lib/* ${injected}; echo 1 > ../store; ln ../store ${stored}/index.js; ln ${stored}/own ${stored}/twin`,
  );
  const tree = box.work("fix");
  const isShared = (name) => statSync(`${tree}/${name}`).ino === statSync(`${box.ws}/${name}`).ino;
  expect(["index.js", "built", "own"].map((name) => isShared(`${stored}/${name}`))).toEqual([true, false, false]);
  expect(box.user(`echo edited >> lib/index.js; cd ${injected}; ls; cat index.js`, tree)).toBe(
    "index.js\nnew.js\npackage.json\nbranch\nedited",
  );
  box.user("rm node_modules/.modules.yaml");
  expect(statSync(`${box.work("npm")}/${stored}/index.js`).nlink).toBe(1);
});

test.skipIf(!existsSync("/usr/bin/python3"))(
  "a venv from a path with an apostrophe activates the worktree's own",
  () => {
    const box = new Work({ ".gitignore": ".venv\n*.so\n", "shop/__init__.py": "" });
    box.user(`mkdir "../bob's"; git clone -q . "../bob's/shop"`);
    box.ws = `${box.root}/bob's/shop`;
    box.user("/usr/bin/python3 -m venv --without-pip .venv; touch shop/fast.so");
    const tree = box.work("fix");
    expect(box.user(". .venv/bin/activate; echo $VIRTUAL_ENV; ls shop/*.so; grep -rl bob .venv || true", tree)).toBe(
      `${tree}/.venv\nshop/fast.so`,
    );
  },
);

test("progress goes to the terminal interface as lines", () => {
  const box = new Work();
  box.put({ "node_modules/dep/index.js": "" });
  expect(box.done("fix", { env: { CDSH_PROGRESS: "1" } })).toMatch(
    /^\rcdsh: checking out.*\n\rcdsh: copying node_modules\n/,
  );
});

test("dependencies that reach the main checkout through a link outside it lead to the worktree", () => {
  const box = new Work({ ".gitignore": "node_modules\n.venv\n", "packages/lib/index.js": "" });
  const paths = ".venv/lib/python3.12/site-packages/lib.pth";
  box.put({ [paths]: `${box.root}/link/packages\n${box.root}/inner/lib\n${box.other}\n` });
  box.user(
    `ln -s ws ../link; ln -s ws/packages ../inner; mkdir node_modules; ln -s ${box.root}/link/packages/lib node_modules`,
  );
  const tree = box.work("fix");
  expect(box.user(`cat ${paths}; cd -P node_modules/lib; pwd`, tree).split("\n")).toEqual([
    `${tree}/packages`,
    `${tree}/packages/lib`,
    box.other,
    `${tree}/packages/lib`,
  ]);
});
