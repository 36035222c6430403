import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { NO_SESSION } from "../../support/repository.js";
import { expectRefusal } from "../../support/scratch.js";
import { Team } from "../../support/team.js";
import { Work } from "../../support/work.js";

const titles = (box, range) => box.user(`git log --format=%s ${range}`).split("\n").filter(Boolean);

/** `upper` is stacked on `lower`. */
function stacked() {
  const box = new Work();
  const lower = box.committed("lower");
  const { tree: upper } = box.enter("upper", "--from", "lower", NO_SESSION);
  box.user("echo 2 > lower; git commit -qam 'lower again'", lower);
  box.user("git rebase -q lower; touch upper; git add .; git commit -qm upper", upper);
  return { box, upper };
}

test("a branch lands on its base, also a renamed one, and --into brings only its own commits", () => {
  const box = new Work();
  box.user("git branch stable");
  box.commit({ unreleased: "" });
  for (const name of ["fix", "backport"]) box.committed(name);
  box.user("git switch -q stable; git branch -m main trunk");
  expect(box.listed().fix).toMatchObject({ base: "trunk", ahead: 1, behind: 0, unpushed: null });
  box.done("land", "fix", "--yes");
  expect(box.done("land", "backport", "--yes", "--into", "stable")).toContain("left out 1 commit");
  expect([titles(box, "trunk"), titles(box, "stable")]).toEqual([
    ["fix", "files", "files"],
    ["backport", "files"],
  ]);
});

test("a branch with no record needs --into if it would bring another branch's commits", () => {
  const box = new Work();
  box.user(
    "git branch stable; git commit -q --allow-empty -m unreleased; git worktree add -q ../fix; git switch -q stable",
  );
  box.user("touch fix; git add .; git commit -qm fix", `${box.root}/fix`);
  expectRefusal(box.mine("land", "fix", "--yes"), 1, "no recorded base", "also on main", "--into");
  box.done("land", "fix", "--yes", "--into", "main");
  expect(titles(box, "stable..main")).toEqual(["fix", "unreleased"]);
});

test("a stacked branch follows when its base lands as one commit", () => {
  const { box } = stacked();
  expect(box.done("land", "lower", "--yes", "--squash")).toContain("the base of upper is now main");
  expect(box.listed().upper).toMatchObject({ base: "main", ahead: 1 });
  expect(box.mine("diff", "upper", "--stat").stdout).not.toContain("lower");
  box.done("land", "upper", "--yes");
  expect(titles(box, "main")).toEqual(["upper", "lower", "files"]);
});

test("it does so too when the base has since rewritten the lines that it started on", () => {
  const { box } = stacked();
  box.work("lower", "echo 3 > lower; git commit -qam review");
  box.done("land", "lower", "--yes", "--squash");
  expect(box.done("land", "upper", "--yes")).not.toContain("left out");
  expect(box.user("cat lower; ls upper")).toBe("3\nupper");
});

test.each([true, false])("a base that git has deleted gives way only if it was merged (%p)", (isMerged) => {
  const { box } = stacked();
  box.user(`${isMerged ? "git merge -q lower;" : ""} git worktree remove ${box.pool}/lower; git branch -qD lower`);
  expect(box.listed().upper.base).toBe(isMerged ? "main" : null);
  if (isMerged) box.done("land", "upper", "--yes");
  else expectRefusal(box.mine("land", "upper", "--yes"), 1, "lower, was deleted", "--into");
});

test("commits that the base has dropped are not lost with a branch that started on them", () => {
  const box = new Work();
  box.commit({ moved: "" });
  box.work("keeper");
  box.user("git reset -q --hard HEAD~");
  expect(box.listed().keeper.merged).toBe(false);
  expectRefusal(box.mine("land", "keeper", "--yes"), 1, "no commits of its own");
  expect(box.done("remove", "keeper", "--yes")).toContain("its branch keeper stays");
});

test.each([[[]], [["--squash"]]])("what is committed after a squash merge lands, and nothing twice %p", (flags) => {
  const box = new Work();
  const tree = box.work("fix", "touch debug.log; for n in 1 2; do echo $n > a.txt; git add .; git commit -qm $n; done");
  box.user("git merge -q --squash fix; git commit -qm squashed");
  box.user("git rm -q debug.log; git commit -qm tidy", tree);
  expect(box.listed().fix.merged).toBe(false);
  box.done("land", "fix", "--yes", ...flags);
  expect([titles(box, "main"), existsSync(`${box.ws}/debug.log`)]).toEqual([["tidy", "squashed", "files"], false]);
});

test("undo gives a removed branch its base back", () => {
  const box = new Work();
  box.user("git branch develop");
  box.enter("fix", "--from", "develop", NO_SESSION);
  box.done("remove", "fix", "--yes");
  box.ok("undo", "--yes", NO_SESSION);
  expect(box.listed().fix.base).toBe("develop");
});

test("the plan shows the check, the teardown, and what goes with the worktree", () => {
  const box = new Work();
  box.put({ ".env": "A=1\n" });
  const tree = box.committed("fix");
  const plan = () => box.mine("land", "fix", "--dry-run").stdout;
  expect(plan()).toMatch(/^- check nothing.*cdsh\.check/m);
  expect(plan()).not.toContain(".env");
  box.user(`git config cdsh.check 'test -e never'; git config cdsh.teardown 'exit 4'; echo B=2 >> ${tree}/.env`);
  box.write("ws/.git/hooks/pre-push", `#!${tree}/.venv/bin/python\n`, 0o755);
  expect(plan()).toMatch(/check `test -e never.*teardown `exit 4.*go with the worktree: \.env.*again: pre-push/s);
  expectRefusal(box.mine("land", "fix", "--yes"), 1, "test -e never");
  expect(box.done("land", "fix", "--yes", "--check", "true")).toMatch(/landed.*stays: the teardown `exit 4` failed/s);
  expect(box.done("remove", "fix", "--yes", "--force")).toMatch(/\.env.*pre-push.*removed/s);
});

test("a slip makes no branch and removes nothing", () => {
  const box = new Work();
  box.work("feature/one");
  const before = box.branches();
  for (const word of ["ls", "rm", "help", "prune", "new", "status", "merge", "lsit", "lnad", "dfif", "dad"])
    expectRefusal(box.mine(word), 2, `cdsh worktree add ${word}`);
  for (const name of ["Main", "Feature/two", "feature/ONE"]) expectRefusal(box.mine(name), 1, "only in case");
  for (const flag of ["--dry-run=1", "--dryRun=yes", "--dry-run="])
    expectRefusal(box.mine("remove", "feature/one", flag, "--yes"), 2, "takes no value");
  expect([box.branches(), box.pooled()]).toEqual([before, ["feature-one"]]);
  box.done("add", "ls");
});

test("a session that began in a subfolder gets the same one", () => {
  const box = new Work({ "sub/c.txt": "" });
  const { tree } = box.enter("fix", { cwd: box.sub });
  expect([tree, box.where({ cwd: box.sub })]).toEqual([`${box.pool}/fix`, `${box.pool}/fix/sub`]);
});

test("--carry leaves a clean checkout behind when the two have other line ends", () => {
  const box = new Work();
  box.user("git config core.autocrlf true");
  box.ok("-c", "echo mine > a.txt");
  const { tree, said } = box.enter("fix", "--carry");
  expect([said.includes("stay in"), box.user("git status -s"), box.user("git status -s", tree)]).toEqual([
    false,
    "",
    "M a.txt",
  ]);
});

function landingOf(box) {
  return JSON.parse(box.ok("changes", "--json", NO_SESSION)).find(({ command }) => command.includes("land fix"));
}

test.each(["main", "other"])("undo and its git commands take back a landing from %s, and nothing else", (at) => {
  const box = new Work();
  const before = box.user("git rev-parse main");
  box.committed("fix");
  box.user(`git switch -qC ${at}`);
  box.done("land", "fix", "--yes");
  box.user("git switch -q main; echo staged > a.txt; git add a.txt");
  const said = box.ok("undo", String(landingOf(box).id), "--yes", NO_SESSION);
  box.user(said.match(/^ +git .*/gm).join("\n"));
  expect([box.user("git rev-parse main"), box.user("git status -s")]).toEqual([before, "M  a.txt"]);
  expect(landingOf(box).git).toEqual([]);
});

test("a landing is taken back by a revert once its target is pushed", () => {
  const box = new Team();
  box.user("git pull -q");
  box.user("git push -q origin fix", box.committed("fix"));
  box.done("land", "fix", "--yes");
  expect(landingOf(box).git.join()).toContain("update-ref");
  box.user("git push -q");
  expectRefusal(box.cdsh("undo", String(landingOf(box).id), "--yes", NO_SESSION), 1, "origin/main", "git revert");
  box.user(`${landingOf(box).git.join("\n")}; git push -q; test ! -e fix`);
});

test.each(["main", "other"])("with later commits on its target, a landing is taken back by a revert, from %s", (at) => {
  const box = new Work();
  const before = box.user("git ls-tree main");
  box.committed("fix");
  box.done("land", "fix", "--yes");
  box.user(`git commit -q --allow-empty -m later; git switch -qC ${at}`);
  const { id, git } = landingOf(box);
  expectRefusal(box.cdsh("undo", String(id), "--yes", NO_SESSION), 1, "main has commits after", "git revert");
  box.user(git.join("\n"));
  expect([box.user("git ls-tree main"), box.user("git status -s")]).toEqual([before, ""]);
  expect(box.user("git log --format=%s main")).toContain("later");
});
