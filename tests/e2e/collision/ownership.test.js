import { beforeEach, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { expectRefusal } from "../../support/scratch.js";
import { SECOND, Unsaved, USER } from "../../support/undo.js";

// Whose work it is, with no configuration.

let box;
beforeEach(() => {
  box = new Unsaved();
});

/** What cdsh says of a command, before it and at the next call. */
const said = (command, options) => box.sh(command, options).stderr + box.sh("true", options).stderr;

test("a program is stopped once in the checkout that was left, with the matching command", () => {
  const tree = box.ok("worktree", "fix");
  expectRefusal(box.sh(`cd ${box.ws} && make test`), 125, `cd ${tree} && make test`);
  for (const command of [`make -C ${box.ws}/sub`, `cd ${box.ws} && python3 fix.py`])
    expectRefusal(box.sh(command), 125, tree);
  expectRefusal(box.cdsh("exec", "--workdir", box.ws, "--", "make"), 125, tree);
  expect(box.sh(`cd ${box.ws} && git log && grep old b`).code).toBe(0);
});

test("a write there that is seen only afterwards is told, and the user's own edit there is not the call's", () => {
  box.ok("worktree", "fix");
  expect(said(`python3 - <<'PY'\nopen('${box.ws}/b', 'w').write('new')\nPY`)).toMatch(
    /changed b in .*another checkout.*cdsh undo 1/,
  );
  expect(said(box.program(`echo "the user's" > ${box.ws}/a`))).toBe("");
  expect(box.changes("--all").map(({ session }) => session)).toEqual([null, "one"]);
});

test("a file that changed while a call ran may be the user's, but not in the session's own worktree", () => {
  const format = box.program("echo formatted > b");
  box.ok("-c", format);
  expectRefusal(
    box.sh("git checkout -- b"),
    125,
    "b, which changed while a command of this session ran and may be the user's",
  );
  box.ok("worktree", "fix");
  box.ok("-c", format);
  expect(said("git checkout -- b")).toBe("");
});

test("the user's edit stays the user's through a stash and a pop, a move and back, and an edit on top", () => {
  for (const command of [
    "git stash -q",
    "git stash -q",
    "git stash pop -q",
    "mv a aside",
    "mv aside a",
    "echo more >> a",
  ])
    box.sh(command);
  expect(box.text("a")).toBe("unsaved\nmore\n");
  expectRefusal(box.sh("git checkout -- a"), 125, "a, by the user");
});

test("after the user's commit, an edit on top is the session's own", () => {
  box.ok("-c", "echo more >> a");
  box.changes();
  box.user("git commit -qam both");
  box.ok("-c", "echo again >> a");
  expect(said("git checkout -- a")).toBe("");
});

test("a commit names the user's edits that it takes", () => {
  box.ok("-c", "echo mine > b");
  const { code, stderr } = box.sh("git commit -qam work");
  expect([code, stderr]).toEqual([0, "cdsh: this commit takes along the user's edits to a\n"]);
});

test("removed work is told only if it may not have been the session's, or was a whole file that it did not name", () => {
  for (const command of [
    "echo 1 > b",
    "git checkout -q -- b",
    "echo 1 > scratch",
    "rm scratch",
    "echo 2 > b",
    "echo 3 > b",
    "echo 1 > made",
  ])
    expect(said(command), command).toBe("");
  expect(said("git clean -fq made")).toContain("removed uncommitted work (made)");
  expect(said("echo new > a")).toContain("removed uncommitted work (a)");
});

test("a scratch repository is the session's own", () => {
  const folder = `${box.home}/try`;
  for (const command of [
    `mkdir ${folder} && cd ${folder} && git init -q && echo 1 > f && git add f && git commit -qm f && echo 2 >> f`,
    `git -C ${folder} checkout -- f`,
    `rm -rf ${folder}`,
  ])
    expect(said(command).replace(/.*only visited.*\n/, ""), command).toBe("");
});

test("a visit is remarked on once for each place", () => {
  expect(["sub", "sub", "notes"].map((place) => said(`cd ${place} && pwd`).includes("only visited"))).toEqual([
    true,
    false,
    true,
  ]);
});

test("landing or removing another's worktree, and undoing another's change, are stopped once", () => {
  const tree = box.ok("worktree", "users", USER);
  for (const command of [
    "cdsh worktree remove users --force --yes",
    "cdsh worktree land users --yes",
    `cd ${tree} && cdsh worktree land --yes`,
  ])
    expectRefusal(box.sh(command), 125, `${tree}, a worktree that this session did not make`);
  box.ok("-c", "cdsh worktree mine");
  box.ok("-c", `cd ${box.ws}`);
  box.ok("-c", "cdsh worktree remove mine --yes");
  box.ok("-c", "echo theirs > new", SECOND);
  const undo = `cdsh undo ${box.changes(SECOND)[0].id} --yes`;
  expectRefusal(box.sh(undo), 125, "session second");
  box.ok("-c", undo);
  expect(existsSync(`${box.ws}/new`)).toBe(false);
});

test("an agent changes only the sessions that it created, and an orchestrator any", () => {
  box.ok("guard", "set", "--write", "sub", SECOND);
  const commands = (id) => [
    `cdsh cd sub --session ${id}`,
    `cdsh guard clear --session ${id}`,
    `CDSH_SESSION=${id} cdsh session close`,
  ];
  for (const command of commands("second"))
    for (const _ of [1, 2]) expectRefusal(box.sh(box.program(command)), 1, "did not create");
  for (const command of ["cdsh session open --session stage", ...commands("stage")]) box.ok("-c", command);
  box.ok("session", "close", SECOND);
});
