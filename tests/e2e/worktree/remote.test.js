import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { NO_SESSION } from "../../support/repository.js";
import { expectRefusal } from "../../support/scratch.js";
import { Team } from "../../support/team.js";

test("upstream commits are not the branch's, and a landing brings the base up to them", () => {
  const box = new Team();
  box.user("git fetch -q");
  expect(box.enter("fix", NO_SESSION).said).toContain("main is 1 commit behind origin/main");
  box.work("fix", "for n in 1 2; do echo $n > a.txt; git commit -qam $n; done; git rebase -q origin/main");
  expect(box.listed().fix).toMatchObject({ base: "main", ahead: 2, behind: 0, merged: false });
  expect(box.mine("diff", "fix").stdout).not.toContain("theirs");
  box.commit({ local: "" });
  expect(box.mine("diff", "fix").stdout).not.toContain("theirs");
  expectRefusal(box.mine("land", "fix", "--yes"), 1, "diverged", "git pull");
  box.user("git reset -q --hard HEAD~");
  box.done("land", "fix", "--yes", "--squash");
  expect(box.user("git log --format=%s; git log main..origin/main; git status -s")).toBe("1\ntheirs\nfiles");
});

test("a stack is pushed, merged on the server and cleared up with no pull", () => {
  const box = new Team();
  const { tree } = box.enter("fix", "--fetch", NO_SESSION);
  box.user(
    "test -e theirs; touch one; git add .; git commit -qm one; git push -qu origin fix; git commit -qm two --allow-empty",
    tree,
  );
  expect(box.listed().fix).toMatchObject({ base: "main", ahead: 2, unpushed: 1 });
  box.user("touch next; git add .; git commit -qm next", box.enter("next", "--from", "fix", NO_SESSION).tree);
  box.mate("git fetch -q; git merge -q --squash origin/fix; git commit -qm squashed; git push -q origin main :fix");
  box.user("git fetch -qp");
  expect(box.mine("list").stdout).toMatch(/^fix +main .* merged in origin\/main/m);
  box.done("remove", "--merged", "--yes");
  expect(Object.values(box.listed()).map(({ branch, base, ahead }) => [branch, base, ahead])).toEqual([
    ["main", null, 0],
    ["next", "main", 1],
  ]);
  expectRefusal(box.mine("land", "next", "--yes"), 1, "git pull");
  box.user("git pull -q");
  box.done("land", "next", "--yes");
  expect(box.user("git log --format=%s origin/main..")).toBe("next");
});

test("--fetch finds a branch that was never fetched, as a start and as the branch itself", () => {
  const box = new Team();
  box.mate("git push -q origin main:release main:feature");
  box.enter("hotfix", "--from", "origin/release", "--fetch", NO_SESSION);
  box.enter("origin/feature", "--fetch", NO_SESSION);
  expect(box.listed()).toMatchObject({
    hotfix: { base: "origin/release", ahead: 0 },
    feature: { base: "main", unpushed: 0 },
  });
  expectRefusal(box.mine("land", "hotfix", "--yes"), 1, "no local branch tracks", "--into");
});

test("with no such request, no remote or no upstream, nothing is left behind", async () => {
  const box = new Team();
  box.user("git branch alone; git branch pr-3");
  const before = box.traces();
  expectRefusal(box.mine("pr:7"), 1, "no pull or merge request 7");
  expectRefusal(box.mine("pr:x"), 1, "pr:12");
  expectRefusal(box.mine("pr:3"), 1, "is not that request");
  expectRefusal(box.mine("fix", "--fetch", "--from", "alone"), 1, "alone has no upstream");
  expectRefusal(box.mine("fix", "--fetch", "--from", "origin/none"), 1, "could not fetch origin/none");
  await expect(box.enterByTool("pr:7")).rejects.toThrow("`cdsh worktree pr:7`");
  box.user("mv ../origin ../away");
  expectRefusal(box.mine("pr:7"), 1, "could not ask origin");
  expectRefusal(box.mine("fix", "--fetch"), 1, "could not fetch origin/main");
  expect(box.traces()).toEqual(before);
});

test.each(["pull", "merge-requests"])(
  "a request in refs/%s gets nothing of the user's until it is trusted",
  (folder) => {
    const box = new Team({ ".gitattributes": "*.key filter=crypt\n", "api.key": "sealed\n" });
    box.mate(`mkdir hooks; for h in post-checkout post-index-change reference-transaction; do
    printf '#!/bin/sh\\necho hook >> ${box.root}/ran\\n' > hooks/$h; done; chmod +x hooks/*
    git add .; git commit -qm proposed; git push -q origin HEAD:refs/${folder}/12/head`);
    box.put({ ".env": "KEY=dummy\n" });
    box.user(`git config core.hooksPath hooks; git config cdsh.setup 'echo setup >> ${box.root}/ran'
    git config cdsh.teardown 'echo teardown >> ${box.root}/ran'
    git config filter.crypt.smudge 'sed s/sealed/open/'; git config filter.crypt.clean 'sed s/open/sealed/'`);
    const expectBare = ({ tree, said }) => {
      expect(said).toMatch(/--trust.*api\.key/s);
      expect([`${tree}/.env`, `${tree}/api.key`, `${box.root}/ran`, `${tree}/hooks`].map(existsSync)).toEqual([
        false,
        false,
        false,
        true,
      ]);
    };
    expectBare(box.enter("pr:12", NO_SESSION));
    expect(box.listed()["pr-12"]).toMatchObject({ base: "main", ahead: 1, changed: 0 });
    box.done("remove", "pr-12", "--yes");
    expectBare(box.enter("pr-12", NO_SESSION));
    expectBare(box.enter("on-top", "--from", "pr-12", NO_SESSION));
    expect(box.sh("cdsh worktree pr-12 --trust").stderr).toContain("only the user");

    box.mate(`git commit -q --allow-empty -m more; git push -q origin HEAD:refs/${folder}/12/head`);
    const { tree, said } = box.enter("pr:12", "--trust", NO_SESSION);
    expect(said).toContain("1 newer commit");
    expect(
      box.user("git pull -q; git log -1 --format=%s; git status -s; cat .env api.key; sort -u ../../../../ran", tree),
    ).toBe("more\nKEY=dummy\nopen\nhook\nsetup");
  },
);

test("after a request's forced push, the advised command gives its new commits", () => {
  const box = new Team();
  const propose = (flags) =>
    box.mate(`git commit -q --allow-empty ${flags}; git push -qf origin HEAD:refs/pull/12/head`);
  propose("-m first");
  box.enter("pr:12", NO_SESSION);
  propose("--amend -m second");
  const { tree, said } = box.enter("pr:12", NO_SESSION);
  const [, advised] = /rewritten them, `(.*?)`/.exec(said);
  expect(box.user(`${advised} -q; git log --format=%s origin/main..`, tree)).toBe("second");
});
