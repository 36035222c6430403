import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { NO_SESSION } from "../../support/repository.js";
import { expectRefusal } from "../../support/scratch.js";
import { Team } from "../../support/team.js";

test("a branch that holds a request's commits is untrusted, however it was made", () => {
  const box = new Team();
  box.mate("git commit -q --allow-empty -m proposed; git push -q origin HEAD:refs/pull/7/head");
  box.put({ ".env": "KEY=dummy\n" });
  box.commit();
  box.done("pr:7");
  box.user("git branch by-git pr-7");
  const hasEnv = (args) => existsSync(`${box.enter(...args, NO_SESSION).tree}/.env`);
  const ways = [["by-id", "--from", "pr-7~0"], ["by-git"], ["own"], ["fetched", "--fetch"]];
  expect(ways.map(hasEnv)).toEqual([false, false, true, true]);
});

test.each([
  ["another main line", "git branch stable", "stable", "true"],
  ["an upstream that has since dropped a commit", "true", "main", "git push -qf origin HEAD~:main"],
])("the commits from a rebase on %s do not land unasked", (_, before, base, after) => {
  const box = new Team();
  box.user(`${before}; git fetch -q`);
  box.user(
    "touch fix; git add .; git commit -qm fix; git rebase -q origin/main",
    box.enter("fix", "--from", base, NO_SESSION).tree,
  );
  box.mate(after);
  box.user("git fetch -q");
  const refusal = box.mine("land", "fix", "--yes");
  expectRefusal(refusal, 1, "holds commits of", "--into");
  box.user(/`(git .*?)`/.exec(refusal.stderr)[1]);
  box.done("land", "fix", "--yes");
  expect(box.user(`git log --format=%s ${base}`)).toBe("fix\nfiles");
});

test("nothing lands unasked on a base that is merged", () => {
  const box = new Team();
  box.committed("lower");
  box.user("touch upper; git add .; git commit -qm upper", box.enter("upper", "--from", "lower", NO_SESSION).tree);
  box.user("git merge -q --squash lower; git commit -qm squashed");
  expectRefusal(box.mine("land", "upper", "--yes"), 1, "is merged in main", "worktree remove lower");
});

test("--fetch follows a teammate's new branch, and a landing names what it leaves behind", () => {
  const box = new Team();
  box.mate("git switch -qc shared; touch one; git add .; git commit -qm one; git push -qu origin shared");
  const { tree } = box.enter("shared", "--fetch", NO_SESSION);
  box.mate("touch review; git add .; git commit -qm review; git push -q");
  box.user("test -e one; git fetch -q; git update-index --skip-worktree a.txt; echo mine > a.txt", tree);
  expect(box.mine("land", "shared", "--dry-run").stdout).toMatch(
    /1 commit that the upstream.*with the worktree: a\.txt/s,
  );
});
