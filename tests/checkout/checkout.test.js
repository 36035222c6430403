import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { checkoutChange, findCheckout, mainCheckout } from "../../src/checkout/checkout.ts";
import { stat } from "../../src/system/files.ts";
import { onCleanUp, Scratch } from "../support/scratch.js";

test.each(["mkdir", "write"])("an empty .git is no checkout (%s)", (make) => {
  const box = new Scratch();
  box.git("init", "-q");
  box[make]("ws/sub/.git", "");
  expect(findCheckout(box.deep).root).toBe(box.ws);
});

test("a repository that gives way to an empty .git is gone", () => {
  const box = new Scratch();
  box.git("init", "-q");
  const checkout = findCheckout(box.sub);
  expect(checkoutChange(checkout)).toBeNull();
  rmSync(`${box.ws}/.git`, { recursive: true });
  box.mkdir("ws/.git");
  expect(checkoutChange(checkout)).toBe("is gone");
});

test("an empty .git in the temporary folder, which an older record took for a checkout, may come and go", () => {
  const box = new Scratch();
  const { TMPDIR } = process.env;
  process.env.TMPDIR = box.root;
  onCleanUp(() => {
    if (TMPDIR === undefined) delete process.env.TMPDIR;
    else process.env.TMPDIR = TMPDIR;
  });
  const recorded = { root: box.root, identity: stat(box.mkdir(".git")).identity };
  expect(checkoutChange(recorded)).toBeNull();
  rmSync(`${box.root}/.git`, { recursive: true });
  expect(checkoutChange(recorded)).toBeNull();
});

test.each([
  ["as git writes it", (path) => `[core]\n\tbare = false\n\tworktree = ${path}\n`],
  ["quoted, with a comment", (path) => `[core]\n\tworktree = "${path}" ; mine\n`],
  ["with CRLF and capitals", (path) => `[Core]\r\nWorkTree=${path}\r\n`],
  ["on the section's line", (path) => `[core] worktree = ${path}\n`],
  ["beside another section's", (path) => `[core]\n\tworktree = ${path}\n[color "branch"]\n\tworktree = cyan\n`],
])("core.worktree is read as git reads it: %s", (_, config) => {
  const box = new Scratch();
  box.write("store/config", config("../other"));
  expect(mainCheckout(`${box.root}/store`)).toBe(box.other);
});

test("a .git file that names another checkout's git directory is not trusted", () => {
  const box = new Scratch();
  const tree = box.worktree();
  box.write("other/.git", `gitdir: ${findCheckout(tree).gitDirectory}\n`);
  expect([box.ws, tree, box.other].map((root) => findCheckout(root).pointsBack)).toEqual(["yes", "yes", "no"]);
});
