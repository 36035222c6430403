// What the host was started with, and no file gives: paths into a checkout, and git's variables.
import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { Scratch } from "../../support/scratch.js";

test("a path into another checkout becomes the same path in this one, and back", () => {
  const box = new Scratch();
  const tree = box.worktree();
  const paths = (root) => ({
    PATH: `${root}/.pixi/envs/default/bin:${box.env.PATH}`,
    PYTHONPATH: `/opt/lib:${root}/src`,
    CONDA_PREFIX: `${root}/.pixi/envs/default`,
  });
  const staying = { CLAUDE_PROJECT_DIR: box.ws, NEIGHBOUR: `${box.ws}-old/bin`, HOOKS: `${box.ws}/.git/hooks` };
  const env = { ...paths(box.ws), ...staying };
  const seen = () => box.ok("exec", "--", "printenv", ...Object.keys(env), { env }).split("\n");
  box.ok("cd", tree);
  expect(seen()).toEqual(Object.values({ ...paths(tree), ...staying }));
  box.ok("cd", box.ws);
  expect(seen()).toEqual(Object.values(env));
});

test("a venv under another name follows where the worktree has one, and stays in a nested repository", () => {
  const box = new Scratch();
  const tree = box.worktree();
  box.env.VIRTUAL_ENV = `${box.ws}/venv`;
  const seen = (place) => box.ok("-c", `cd ${place} && echo \${VIRTUAL_ENV-unset}`);
  box.git("init", "-q", "sub");
  expect([box.sub, tree, box.other].map(seen)).toEqual([`${box.ws}/venv`, "unset", "unset"]);
  box.write("tree/venv/pyvenv.cfg", "");
  expect(seen(tree)).toBe(`${tree}/venv`);
});

test.each(["true", "false"])(
  "with environment = %s, git's variables do not keep it on the checkout that was left",
  (setting) => {
    const box = new Scratch();
    const tree = box.worktree();
    box.write("home/.config/cdsh/config.toml", `environment = ${setting}`);
    const ask = "git rev-parse --show-toplevel --path-format=absolute --git-path index";
    const whole = { GIT_DIR: `${box.ws}/.git`, GIT_WORK_TREE: box.ws, GIT_INDEX_FILE: `${box.ws}/.git/next` };
    expect(box.ok("-c", ask, { env: whole })).toBe(`${box.ws}\n${box.ws}/.git/next`);
    box.ok("cd", "sub");
    expect(box.ok("-c", ask, { env: { GIT_DIR: ".git" } })).toBe(`${box.ws}\n${box.ws}/.git/index`);
    box.ok("cd", tree);
    for (const env of [whole, { GIT_DIR: ".git" }, { GIT_INDEX_FILE: whole.GIT_INDEX_FILE }])
      expect(box.ok("-lc", ask, { env })).toBe(`${tree}\n${box.ws}/.git/worktrees/tree/index`);
    expect(box.ok("--env", `GIT_DIR=${box.ws}/.git`, "-c", "echo $GIT_DIR")).toBe(`${box.ws}/.git`);
  },
);

test("a path into the main checkout follows from inside a value, and when it is spelled through a link", () => {
  const box = new Scratch();
  const tree = box.worktree();
  const link = `${box.root}/link`;
  symlinkSync(box.ws, link);
  box.mkdir("ws copy");
  box.ok("cd", tree);
  const seen = (VALUE) => box.ok("-c", "printenv VALUE", { env: { VALUE } });
  const following = [
    "/usr/bin:@/sub:@/missing",
    "--require=@/a.js --import '@/b.js'",
    "sqlite:///@/db?x=1",
    "-I@ -L@/lib",
  ];
  for (const main of [box.ws, link])
    for (const value of following) expect(seen(value.replaceAll("@", main))).toBe(value.replaceAll("@", tree));
  const staying = [`${box.ws} copy`, `${box.ws}2/a`, `https://example.invalid${box.ws}`, `-I${link}/.git/x`];
  expect(staying.map(seen)).toEqual(staying);
});
