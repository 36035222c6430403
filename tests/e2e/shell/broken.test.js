import { beforeEach, expect, test } from "bun:test";
import { existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { expectRefusal, Scratch } from "../../support/scratch.js";

let box;
beforeEach(() => {
  box = new Scratch();
});

function loseDirectory() {
  box.ok("cd", "sub/deep");
  rmSync(box.deep, { recursive: true });
}

test.each([
  "touch made",
  "cd / ; touch made",
  "cd /missing && true || touch made",
  "cd $(touch made)",
  "cd / > made",
  "cdsh status; touch made",
  "cdsh -c 'touch made'",
  "cdsh exec -- touch made",
  "cdsh run -- touch made",
  "cd sub",
])("with the directory gone, %j is refused", (command) => {
  loseDirectory();
  expectRefusal(box.sh(command), 125, box.deep, `cd ${box.ws}`);
  expect(existsSync(`${box.ws}/made`)).toBe(false);
});

test("relative paths are refused, and absolute ones are not", () => {
  loseDirectory();
  expectRefusal(box.cdsh("resolve", "a"), 1, box.deep);
  expectRefusal(box.cdsh("pwd"), 1, box.deep);
  expectRefusal(box.cdsh("resolve", "--tool", "glob", { stdin: "{}" }), 1, box.deep);
  expectRefusal(box.sh("true", { env: { CDSH_WORKDIR: ".." } }), 125, box.deep);
  expect(box.ok("resolve", "/a")).toBe("/a");
  expect(box.ok("context")).toContain("no longer exists");
});

test("what names its own directory still runs, and moves nothing", () => {
  loseDirectory();
  expect(box.ok("-c", `cd ${box.other} && pwd`)).toBe(box.other);
  expect(box.where({ env: { CDSH_WORKDIR: box.other } })).toBe(box.other);
  expect(box.where({ cwd: box.other })).toBe(box.other);
  expect(box.ok("-c", "cdsh status")).toContain("no longer exists");
  expect(box.sh("true").code).toBe(125);
});

test.each([
  ["cd ..", "sub"],
  ["cd -", "ws"],
  ["cd", "home"],
  ['cd "$HOME" # out', "home"],
  ["cdsh cd ..", "sub"],
])("%j is a way out", (command, place) => {
  loseDirectory();
  box.ok("-c", command, { env: { CDSH_FOLLOW: "never" } });
  expect(box.where()).toBe(box[place]);
});

test("a directory that comes back works again, but not as a link", () => {
  loseDirectory();
  symlinkSync(box.other, box.deep);
  expectRefusal(box.sh("true"), 125, "link");
  rmSync(box.deep);
  box.mkdir(box.deep);
  expect(box.where()).toBe(box.deep);
});

test("a former worktree is refused until it is a worktree again, or a lone cd accepts it", () => {
  const tree = box.worktree("ws/trees/fix");
  box.ok("cd", tree);
  box.git("worktree", "remove", tree);
  box.mkdir(tree);
  expectRefusal(box.sh("git status"), 125, tree, "is gone");
  box.git("worktree", "add", "-q", tree, "fix");
  expect(box.where()).toBe(tree);
  rmSync(`${tree}/.git`);
  box.git("init", "-q", { cwd: tree });
  expectRefusal(box.sh("git status"), 125, "replaced");
  box.ok("-c", "cd .");
  expect(box.where()).toBe(tree);
});

test("a clone that was replaced is refused, and git init below one is ordinary work", () => {
  box.git("init", "-q");
  box.ok("cd", "sub");
  box.ok("-c", "git init -q && git -C .. config a.b c");
  expect(box.where()).toBe(box.sub);
  rmSync(`${box.ws}/.git`, { recursive: true });
  box.git("init", "-q");
  expectRefusal(box.sh("true"), 125, "replaced");
});

test("a missing default directory or workspace is refused", () => {
  expectRefusal(box.sh("true", { env: { CDSH_DEFAULT_DIR: "Chats" } }), 125, `${box.ws}/Chats`);
  renameSync(box.ws, `${box.root}/renamed`);
  expectRefusal(box.cdsh("exec", "--workdir", ".", "--", "true", { cwd: box.other }), 125, box.ws);
});

test("cdsh works when it is started in a deleted directory", () => {
  box.ok("cd", "sub");
  const fromDeleted = (command) =>
    box.call(["/bin/bash", "--norc", "-c", `mkdir gone; cd gone; rmdir ../gone; ${command}`]);
  expectRefusal(fromDeleted("cdsh -c true"), 125, `${box.ws}/gone`);
  expect(fromDeleted(`cdsh cd ${box.other}`).code).toBe(0);
  expect(box.where()).toBe(box.other);
});
