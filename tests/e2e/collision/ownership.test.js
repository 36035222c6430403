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

test("the user's edits in a submodule count, for each command that reaches into it", () => {
  box.user(`git add -A; git commit -qm more; git clone -q . ${box.root}/lib
    for name in lib other; do git -c protocol.file.allow=always submodule -q add ${box.root}/lib vendor/$name; done
    git commit -qm libs; echo mine >> vendor/lib/b`);
  for (const command of [
    "git submodule foreach git reset --hard",
    "git submodule foreach --recursive 'git fetch; git checkout -- .'",
    "git submodule update --init --force",
    "git submodule deinit -f vendor/lib",
    "git reset --hard --recurse-submodules",
    "git restore --recurse-submodules ':!vendor/other'",
  ])
    expectRefusal(box.sh(command), 125, "b, by the user");
  for (const command of [
    "git reset --hard",
    "git restore --recurse-submodules ':!vendor/lib'",
    "git submodule update",
    "git submodule update -f vendor/other",
    "git submodule foreach git status",
  ])
    box.ok("-c", command);
  box.user("git config submodule.recurse true");
  expectRefusal(box.sh("git checkout ."), 125, "b, by the user");
  expect(box.text("vendor/lib/b")).toBe("old\nmine\n");
});

test("going back to a version that was committed is the session's own edit", () => {
  box.ok("-c", "echo more >> b");
  box.ok("-c", "git commit -qm more b");
  box.ok("-c", "git checkout HEAD~1 -- b");
  box.ok("-c", "git checkout HEAD -- b");
  expect(box.text("b")).toBe("old\nmore\n");
});

test("what only changed while a call ran is not put down to it as a fact", () => {
  box.ok("-c", box.program("echo saved > b; echo made > sub/c"));
  expect(box.sh("cdsh undo --yes").stderr).toContain(
    "b, sub/c changed while that call ran, and may have been the user's",
  );
  box.ok("worktree", "fix");
  const stderr = said(`${box.program(`echo saved > ${box.ws}/b`)} ${box.ws}/sub/c`);
  expect(stderr).toMatch(/b changed in .*while the previous call ran.*may be the user's/);
});

test.each(["cp b a", "mv b notes/draft", "git diff a | git apply -R", "tidy"])(
  "%s is told to have removed the user's work",
  (command) => {
    box.program("git checkout -q .");
    expect(said(command)).toContain("removed uncommitted work");
  },
);

test("the stop of an undo shows nothing of another project", () => {
  box.ok("-c", "TOKEN=dummy; rm b");
  box.git("init", "-q", { cwd: box.other });
  const { code, stderr } = box.sh("cdsh undo 1 --yes", { cwd: box.other, ...SECOND });
  expect([code, stderr.includes("another project"), stderr.includes("TOKEN")]).toEqual([1, true, false]);
});

test("beside a file with no copy, only a deletion that could reach it is stopped", () => {
  box.user("truncate -s 101M video");
  box.ok("-c", 'T=$(mktemp); echo x > $T; rm -f "$T"');
  for (const command of [
    "T=$(mktemp); T=$(echo video); rm $T",
    "T=$(mktemp); rm $T $(echo video)",
    "T=$(mktemp); for T in $(ls); do rm $T; done",
  ])
    expectRefusal(box.sh(command), 125, "no copy of");
});

test("the ignored output of the session's own call is its own to clean", () => {
  box.user("rm .env");
  box.ok("-c", box.program("mkdir data; echo report > data/coverage"));
  box.ok("-c", "git clean -fdX");
});

test("a script that replaces the history is told so", () => {
  expect(said(box.program("rm -rf .git; git init -q -b main; git add -A; git commit -qm anew"))).toContain(
    "removed the repository's history",
  );
});
