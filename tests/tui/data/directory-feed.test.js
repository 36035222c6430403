import { expect, test } from "bun:test";
import { DirectoryFeed } from "../../../src/tui/data/directory-feed.ts";
import { CDSH, onCleanUp, Scratch, until } from "../../support/scratch.js";

function surveyorOf(command) {
  const directories = new Map();
  const directoryFeed = new DirectoryFeed((found) => {
    for (const [directory, known] of found) directories.set(directory, known);
  }, command);
  onCleanUp(() => directoryFeed.stop());
  return { directoryFeed, directories };
}

test("finds branches of repositories, worktrees and detached heads", async () => {
  const scratch = new Scratch();
  const tree = scratch.worktree();
  const detached = `${scratch.root}/detached`;
  scratch.git("worktree", "add", "-q", "--detach", detached);
  const { directoryFeed, directories } = surveyorOf([CDSH, "--cdsh-survey"]);
  directoryFeed.want([scratch.deep, tree, detached, scratch.other, `${scratch.root}/gone`]);
  await until(() => [...directories.values()].filter((known) => known !== "slow").length === 5, "five answers");
  expect([directories.get(tree).repository, directories.get(scratch.deep).repository]).toEqual([
    scratch.ws,
    scratch.ws,
  ]);
  expect([...directories.values()]).toMatchObject([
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
  const { directoryFeed, directories } = surveyorOf(["/bin/sh", "-c", hanging, CDSH]);
  directoryFeed.want([scratch.ws, mount, scratch.other]);
  await until(() => directories.get(scratch.other)?.exists && directories.get(scratch.ws)?.exists, "the other answers");
  expect(directories.get(mount)).toBe("slow");
  expect(await directoryFeed.responds(mount)).toBe(false);
  scratch.write("mount/back", "");
  await until(() => directories.get(mount).exists, "the late answer");
});
