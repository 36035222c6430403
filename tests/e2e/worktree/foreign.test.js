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

test("list and diff leave out another main line's commits, but not own ones that were merged there", () => {
  const box = new Team();
  box.mate("touch more; git add .; git commit -qm more; git push -q");
  box.user("git branch stable; git fetch -q");
  const from = (name, script) => box.user(script, box.enter(name, "--from", "stable", NO_SESSION).tree);
  from("fix", "touch fix; git add .; git commit -qm fix; git rebase -q origin/main");
  from("empty", "git rebase -q origin/main");
  from("both", "touch both; git add .; git commit -qm both; git push -q origin HEAD:master");
  expect(box.listed()).toMatchObject({ fix: { ahead: 1 }, empty: { ahead: 0 }, both: { ahead: 1, merged: false } });
  expect(box.mine("diff", "fix").stdout.match(/^diff .*/gm)).toEqual(["diff --git a/fix b/fix"]);
  expectRefusal(box.mine("land", "empty", "--yes"), 1, "holds commits of origin/main", "--into");
  box.done("land", "both", "--yes");
});

test.each(["merge -q --no-edit", "merge -q --squash"])("one `remove --merged` takes a stack after %s", (merge) => {
  const box = new Team();
  const stack = ["main", "c", "a", "b", "open"];
  for (const [at, name] of stack.slice(1).entries()) {
    const { tree } = box.enter(name, "--from", stack[at], NO_SESSION);
    box.user(`echo 1 > ${name}; git add .; git commit -qm ${name}; git push -q origin ${name}`, tree);
  }
  box.mate(`git fetch -q; git ${merge} origin/b; git commit -q --allow-empty -m stack; git push -q`);
  box.user("git fetch -q");
  box.done("remove", "--merged", "--yes");
  expect(box.listed()).toEqual({ main: expect.anything(), open: expect.objectContaining({ base: "main", ahead: 1 }) });
  expect(box.user("git for-each-ref --format='%(refname:short)' refs/heads")).toBe("main\nopen");
});

test.each([
  [1, 7],
  [20, 2],
])("a request in a clone of depth %i, %i commits behind, brings and drops no more than it must", (depth, behind) => {
  const box = new Team();
  box.mate(`for n in $(seq 80); do git commit -q --allow-empty -m $n; done; git push -q; git switch -q --detach HEAD~${behind}
    for n in 1 2 3 4 5 6; do touch p$n; git add .; git commit -qm p$n; done; git push -q origin HEAD:refs/pull/1/head`);
  box.user(`git clone -q --depth ${depth} "file://$PWD/../origin" ../shallow`);
  const cwd = `${box.root}/shallow`;
  box.done("pr:1", { cwd });
  expect(JSON.parse(box.mine("list", "--json", { cwd }).stdout)[1]).toMatchObject({ ahead: 6, behind });
  const count = (revision) => Number(box.user(`git fsck --no-progress >&2; git rev-list --count ${revision}`, cwd));
  expect(count("main")).toBeGreaterThanOrEqual(depth);
  expect(count("--all")).toBeLessThan(60);
});

test("--message needs --squash", () => {
  const box = new Team();
  expectRefusal(box.mine("land", "--message", "x"), 2, "Add --squash");
});

test("a long-lived branch stays the base of its features when it is level with main", () => {
  const box = new Team();
  box.user("git branch develop; git push -qu origin develop; git branch local; git push -q origin main:release");
  for (const base of ["develop", "local", "release"]) {
    box.enter(base, NO_SESSION);
    box.user("touch x; git add .; git commit -qm x", box.enter(`on-${base}`, "--from", base, NO_SESSION).tree);
  }
  box.done("remove", "--merged", "--yes");
  expect(Object.values(box.listed()).map(({ base }) => base)).toEqual([null, "develop", "local", "release"]);
});

test("a landing does not drop the only copy of commits that its base was reset from", () => {
  const box = new Team();
  box.user("touch rescued; git add .; git commit -qm rescued");
  box.committed("fix");
  box.user("git reset -q --hard HEAD~");
  const refusal = box.mine("land", "fix", "--yes");
  expectRefusal(refusal, 1, "no other branch has any more");
  box.user(/`(git config .*?)`/.exec(refusal.stderr)[1]);
  box.done("land", "fix", "--yes");
  expect(box.user("git log --format=%s")).toBe("fix\nrescued\nfiles");
});

test("a branch stays untrusted when the request that it was made from is rewritten", () => {
  const box = new Team();
  box.mate("git commit -q --allow-empty -m proposed; git push -q origin HEAD:refs/pull/7/head");
  box.put({ ".env": "KEY=dummy\n" });
  box.user("git branch copy; git commit -q --amend --allow-empty -m other", box.enter("pr:7", NO_SESSION).tree);
  expect(existsSync(`${box.enter("copy", NO_SESSION).tree}/.env`)).toBe(false);
});

test("a commit that a merge driver would empty does not count as landed", () => {
  const box = new Team({ ".gitattributes": "a.txt merge=ours\n" });
  box.work("fix", "git config merge.ours.driver true; echo fix > a.txt; git commit -qam fix");
  box.commit({ "a.txt": "main\n" });
  const before = box.branches();
  expectRefusal(box.mine("land", "fix", "--yes"), 1, "merge driver");
  expect(box.branches()).toBe(before);
});

test("--merged leaves a worktree with an edit that git is told to overlook", () => {
  const box = new Team();
  box.work("fix", "git update-index --skip-worktree a.txt; echo mine > a.txt");
  expect(box.done("remove", "--merged", "--yes")).toContain("no worktree is merged");
});

test("a squash stays merged when a nearby line had changed, and its own line changes later", () => {
  const box = new Team({ lines: "1\n2\n3\n4\n5\n" });
  box.work("fix", "sed -i.b s/2/two/ lines; rm lines.b; git commit -qam fix");
  box.commit({ lines: "1\n2\n3\nnear\n5\n" });
  box.user("git merge -q --squash fix; git commit -qm squashed");
  box.commit({ lines: "1\nTWO\n3\nnear\n5\n" });
  expect(box.listed().fix.merged).toBe(true);
});

test("a session that only waits for a relocation does not hold up a landing", () => {
  const box = new Team();
  box.ok("cd", box.committed("fix"), "--workspace");
  expect(box.mine("land", "fix", "--dry-run").stdout).toContain("move main forward");
});

test.each([
  ["a teammate's branch", "feat", "cdsh worktree feat"],
  ["a request", "pr:7", "cdsh worktree pr:7"],
  ["a branch that git made", "mine", "git worktree add -q -b mine ../mine origin/feat"],
])("%s does not bring the commits of develop to main unasked", (_, name, make) => {
  const box = new Team();
  box.mate(`touch unreleased; git add .; git commit -qm unreleased; git push -q origin HEAD:develop
    touch feat; git add .; git commit -qm feat; git push -q origin HEAD:feat HEAD:refs/pull/7/head`);
  box.user(`git pull -q; unset CDSH_SESSION; ${make}`);
  expectRefusal(box.mine("land", name, "--yes"), 1, "also on origin/develop", "--into");
  box.user("git branch -q develop origin/develop");
  expect(box.done("land", name, "--yes", "--into", "develop")).toContain("on develop: 1 commit");
});

test("pr:N names the request's worktree, whose own branch on the remote is no obstacle to a landing", () => {
  const box = new Team();
  box.mate("touch feat; git add .; git commit -qm feat; git push -q origin HEAD:feat HEAD:refs/pull/7/head");
  box.user("git pull -q");
  box.user("touch more; git add .; git commit -qm more", box.enter("pr:7", NO_SESSION).tree);
  expect(box.mine("diff", "pr:7").stdout).toContain("b/feat");
  expectRefusal(box.sh("cdsh worktree remove pr:7 --yes"), 125, "did not make");
  expect(box.done("land", "pr:7", "--yes", "--keep")).toContain("landed pr-7 on main: 2 commits");
  box.done("remove", "pr:7", "--yes");
  expect(box.pooled()).toEqual([]);
});

test("each --message is a paragraph", () => {
  const box = new Team();
  box.committed("fix");
  box.done("land", "--squash", "-m", "a", "--message", "b", "fix", "--yes");
  expect(box.user("git log -1 --format=%B")).toBe("a\n\nb");
});
