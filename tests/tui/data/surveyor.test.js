import { expect, test } from "bun:test";
import { Surveyor } from "../../../src/tui/data/surveyor.ts";
import { CDSH, onCleanUp, Scratch, until } from "../../support/scratch.js";

function surveyorOf(command) {
  const facts = new Map();
  const surveyor = new Surveyor((found) => {
    for (const [directory, known] of found) facts.set(directory, known);
  }, command);
  onCleanUp(() => surveyor.stop());
  return { surveyor, facts };
}

test("finds branches of repositories, worktrees and detached heads", async () => {
  const scratch = new Scratch();
  const tree = scratch.worktree();
  const detached = `${scratch.root}/detached`;
  scratch.git("worktree", "add", "-q", "--detach", detached);
  const { surveyor, facts } = surveyorOf([CDSH, "--cdsh-survey"]);
  surveyor.want([scratch.deep, tree, detached, scratch.other, `${scratch.root}/gone`]);
  await until(() => [...facts.values()].filter((known) => known !== "slow").length === 5, "five answers");
  expect([facts.get(tree).repository, facts.get(scratch.deep).repository]).toEqual([scratch.ws, scratch.ws]);
  expect([...facts.values()]).toMatchObject([
    { exists: true, checkout: scratch.ws, branch: "main" },
    { exists: true, checkout: tree, branch: "fix" },
    { exists: true, checkout: detached, branch: scratch.git("rev-parse", "HEAD").slice(0, 7) },
    { exists: true, checkout: null, branch: null },
    { exists: false, checkout: null, branch: null },
  ]);
});

test("a directory that hangs is marked slow, holds up no other, and may answer late", async () => {
  const scratch = new Scratch();
  const mount = scratch.mkdir("mount");
  const hanging = `for path; do
    until [ "$path" != ${mount} ] || [ -e ${mount}/back ]; do sleep 0.05; done; "$0" --cdsh-survey "$path"
  done`;
  const { surveyor, facts } = surveyorOf(["/bin/sh", "-c", hanging, CDSH]);
  surveyor.want([scratch.ws, mount, scratch.other]);
  await until(() => facts.get(scratch.other)?.exists && facts.get(scratch.ws)?.exists, "the other answers");
  expect(facts.get(mount)).toBe("slow");
  expect(await surveyor.answers(mount)).toBe(false);
  scratch.write("mount/back", "");
  await until(() => facts.get(mount).exists, "the late answer");
});
