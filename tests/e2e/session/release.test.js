// release-83b5535.json holds a state folder as that release wrote it, and what it then printed for each session.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Scratch } from "../../support/scratch.js";

const as = (id) => ({ env: { CDSH_SESSION: id } });

function restored() {
  const box = new Scratch();
  const tree = box.worktree();
  for (const folder of ["tree/api", "other/lib"]) box.mkdir(folder);
  const text = readFileSync(`${import.meta.dir}/release-83b5535.json`, "utf8").replaceAll("@ROOT@", box.root);
  const { files, sessions } = JSON.parse(text);
  for (const [path, content] of Object.entries(files)) box.write(`${box.state}/${path}`, content, 0o600);
  return { box, tree, sessions };
}

test("every session that 83b5535 stored reads as it did there", () => {
  const { box, sessions } = restored();
  const listed = JSON.parse(box.ok("session", "list", "--json")).map(({ session }) => session);
  expect(listed.sort()).toEqual(Object.keys(sessions).sort());
  for (const [id, { status, history }] of Object.entries(sessions)) {
    expect(box.status(as(id))).toMatchObject(status);
    expect(JSON.parse(box.ok("history", "--json", as(id)))).toEqual(history);
  }
});

test("its moves, aliases, guards, requests and relocations go on working", () => {
  const { box, tree } = restored();
  box.ok("-c", "cd -");
  expect(["one", "twin", "copy"].map((id) => box.where(as(id)))).toEqual([tree, tree, `${tree}/api`]);
  const mayWrite = (path) => box.cdsh("guard", "check", "--write", path, as("held")).code === 0;
  expect([tree, box.ws].map(mayWrite)).toEqual([true, false]);
  box.ok("relocate", "--yes", as("asks"));
  box.ok("relocate", "--undo", "--yes", as("moved"));
  expect(["asks", "moved"].map((id) => box.status(as(id)).workspace)).toEqual([box.other, box.ws]);
});
