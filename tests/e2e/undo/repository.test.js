import { beforeEach, expect, test } from "bun:test";
import { existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { expectRefusal, onCleanUp } from "../../support/scratch.js";
import { Unsaved, USER } from "../../support/undo.js";

let box;
beforeEach(() => {
  box = new Unsaved().configure();
  box.user(`echo one > b; git stash -q; echo two > b; git stash -q; git branch side; git tag v1; git config user.note mine
    echo 'exit 0' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; echo staged > sub/c; git add sub/c; echo unsaved > a`);
});

const repository = () =>
  box.user(
    "git fsck --no-dangling; git for-each-ref; git stash list -p; git config -l --local; cat .git/hooks/pre-commit; git diff --cached",
  );

test.each([
  "rm -rf .git",
  "rm -rf .git a b sub; git init -q; git commit -q --allow-empty -m new",
  "rm -rf .git/objects/*",
  "rm -rf .git/refs .git/index",
  "git reflog expire --expire=now --all; git gc -q --prune=now",
  "git stash clear; git gc -q --prune=now",
  "git config --unset user.note; rm .git/hooks/pre-commit",
  "find . -mindepth 1 -delete",
])("the repository comes back after a script runs: %s", (script) => {
  const [before, files] = [repository(), box.picture()];
  box.ok("-c", box.program(script));
  box.ok("undo", "--yes");
  expect([repository(), box.picture()]).toEqual([before, files]);
});

test("a .git that went between two calls is recorded by the next, although that names only a file", () => {
  const before = repository();
  box.ok("-c", box.program("true", "idle"));
  box.changes();
  box.user("rm -rf .git");
  box.ok("-c", "echo x > new");
  box.ok("undo", String(box.changes("--all", USER).find(({ session }) => session === null).id), "--yes");
  expect(repository()).toBe(before);
});

test("ordinary commits and branch bookkeeping are no changes", () => {
  box.user("git init -q --bare ../other/origin; git remote add origin ../other/origin");
  for (const command of [
    "git commit -qm one",
    "git switch -qc topic",
    "git push -qu origin topic",
    "git branch -f side topic",
    "git tag v2",
    "git fetch -q",
    "git add -A",
    "git commit -qm two",
    "git pack-refs --all",
    "git repack -adq",
  ])
    box.ok("-c", command);
  expect(box.changes()).toEqual([]);
});

test.each(["git branch -D side", "git tag -d v1", "git branch -f side HEAD^", "git tag -f v1 HEAD^"])(
  "`%s` is a change although its commit survives, so undo takes back no earlier one",
  (command) => {
    box.user("git commit -qm second; git branch -f side; git tag -f v1");
    const before = repository();
    box.ok("-c", "echo work > new");
    box.ok("-c", command);
    box.user(box.ok("undo", "--yes").match(/git (branch|tag) .* \w{7,}$/m)[0]);
    expect([repository(), box.text("new")]).toEqual([before, "work\n"]);
  },
);

test("a commit that git has collected since comes back with the command that undo prints", () => {
  const commit = box.user(
    "git stash -q; git switch -q side; git commit -q --allow-empty -m only-here; git rev-parse HEAD; git switch -q main",
  );
  box.ok("-c", "git branch -D side");
  box.changes();
  box.user("git reflog expire --expire=now HEAD; git gc -q --prune=now");
  expect(box.call(["git", "cat-file", "-e", commit]).code).not.toBe(0);
  box.user(box.ok("undo", "--yes").match(/git branch side .*/)[0]);
  expect(box.user("git log -1 --format=%s side")).toBe("only-here");
});

test("a deletion that the text shows to take .git is always refused, also by way of an unset variable", () => {
  for (const _ of [1, 2]) {
    expectRefusal(box.sh("find . -mindepth 1 -delete"), 125, "the workspace's repository");
    expectRefusal(box.sh('rm -rf "$PWD/$OUT"'), 125, "{OUT:?}");
    expectRefusal(box.sh("rm -rf ~/$SCRATCH"), 125, "the home folder", "{SCRATCH:?}");
  }
});

const hasOtherFileSystem =
  existsSync("/dev/shm") && statSync("/dev/shm").dev !== statSync(process.env.TMPDIR || "/tmp").dev;

test.skipIf(!hasOtherFileSystem)(
  "where objects can be neither linked nor all copied, undo names the fetch for the rest",
  () => {
    box.env.CDSH_HOME = mkdtempSync("/dev/shm/cdsh-");
    onCleanUp(() => rmSync(box.env.CDSH_HOME, { recursive: true, force: true, maxRetries: 10 }));
    box.configure('undoLimit = "4 MB"');
    box.user(`head -c 2M /dev/urandom > big; git add big; git commit -qm big; git rm -q big; git commit -qm gone
    git clone -q --bare . ../other/origin; git remote add origin ${box.other}/origin; git fetch -q; git commit -qam unpushed`);
    const before = repository();
    box.ok("-c", box.program("rm -rf .git"));
    box.user(box.ok("undo", "--yes").match(/git .*fetch.*/)[0]);
    expect(repository()).toBe(before);
  },
);

test("a worktree's setting and a removed worktree's last saves are covered", () => {
  const tree = box.ok("worktree", "fix");
  box.ok("-c", "git config core.hooksPath /dev/null");
  box.ok("undo", "--yes");
  expect(box.call(["git", "config", "core.hooksPath"]).stdout).toBe("");
  box.user(`echo late > ${tree}/late`);
  box.ok("worktree", "remove", "fix", "--force", "--yes");
  box.ok("undo", "--yes", USER);
  expect(box.user(`git -C ${tree} status --porcelain`)).toBe("?? late");
});

test("--path brings back the objects of a repository whose path is not ASCII", () => {
  box.user("git init -q café; git -C café commit -qm inner --allow-empty");
  box.ok("-c", "rm -rf café a");
  box.ok("undo", "--path", "café", "--yes");
  expect(box.user("git -C café log --format=%s")).toBe("inner");
});
