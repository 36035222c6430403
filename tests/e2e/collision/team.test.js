import { expect, test } from "bun:test";
import { expectRefusal } from "../../support/scratch.js";
import { Team } from "../../support/team.js";
import { Work } from "../../support/work.js";

test("a forced push is stopped once, and only over commits that the branch never had", () => {
  const box = new Team();
  const { tree } = box.enter("fix", "--fetch");
  box.ok("-c", "touch one; git add .; git commit -qm one; git push -qu origin fix");
  box.ok("-c", "echo 2 > one; git commit -qa --amend -m two");
  box.ok("-c", "git push -q --force");
  box.mate("git fetch -q; git switch -q fix; touch review; git add .; git commit -qm 'review fix'; git push -q");
  box.user("git fetch -q", tree);
  const forms = [
    "-f",
    "--force-with-lease",
    "origin +fix",
    "-f origin HEAD",
    "origin +HEAD:refs/heads/fix",
    "--mirror",
  ];
  for (const form of forms) expectRefusal(box.sh(`git push -q ${form}`), 125, '"review fix"', "origin/fix");
  for (const form of ["", "-f origin HEAD:other"]) expect(box.sh(`git push -q ${form}`).code).not.toBe(125);
  box.user("git branch mine; git config remote.origin.push refs/heads/mine:refs/heads/fix", tree);
  expectRefusal(box.sh("git push -qf origin mine"), 125, '"review fix"');
  box.user("git config remote.origin.push +HEAD");
  expectRefusal(box.sh("git push -qu"), 125, '"review fix"');
  box.ok("-c", "git push -qu");
});

test("the way out that the stop names lets the push run, also in the same command", () => {
  const box = new Team();
  box.user("git fetch -q; touch mine; git add .; git commit -qm mine");
  const wayOut = /`(git cherry-pick .*?)`/.exec(box.sh("git push -qf").stderr)[1];
  box.ok("-c", `${wayOut} && git push -qf`);
  expect(box.user("git log --format=%s origin/main")).toBe("theirs\nmine\nfiles");
});

test("a forced push after a fetch in the same command is stopped, unless that cannot bring what it would drop", () => {
  const box = new Team();
  box.user("git switch -qc fix; git commit -q --allow-empty -m mine; git push -qu origin fix");
  box.mate("git fetch -q; git switch -q fix; touch review; git add .; git commit -qm review; git push -q");
  const fetches = ["fetch", "fetch --all", "fetch origin fix", "remote update", "fetch && git rebase origin/main"];
  for (const [at, fetch] of fetches.entries())
    expectRefusal(box.sh(`git ${fetch} && git push ${at % 2 ? "-f" : "--force-with-lease"}`), 125, "origin/fix");
  // Git's own lease refuses these two.
  expect(box.sh("git fetch -q origin main && git push -q --force-with-lease").code).toBe(1);
  expect(box.sh("git fetch -q && git push -q --force-with-lease --force-if-includes").code).toBe(1);
  expectRefusal(box.sh("git pull -q --rebase origin main && git push -qf"), 125, '"review"');
  for (const take of ["fetch -q && git rebase -q origin/fix", "pull -q --rebase", "fetch -q && git merge -q @{u}"])
    box.ok("-c", `git ${take} && git push -qf`);
  expect(box.user("git log -1 --format=%s origin/fix")).toBe("review");
});

/** A teammate has pushed to `feat`, which is fetched. The user has amended the local one, and is on `other`. */
function withRewrittenBranch() {
  const box = new Team();
  box.user("git switch -qc feat; touch one; git add .; git commit -qm one; git push -qu origin feat");
  box.mate("git fetch -q; git switch -q feat; touch review; git add .; git commit -qm review; git push -q");
  box.mate("git push -q origin HEAD:theirs");
  box.user("git fetch -q; git commit -q --amend -m two; git switch -qc other main; git push -qu origin other");
  return box;
}

test.each([
  "git switch feat && git rebase origin/main && git push --force-with-lease",
  "git checkout feat && git push --force-with-lease origin HEAD",
  "git rebase origin/main feat && git push -f",
  "git switch - && git push -f",
  "git switch -c feat origin/feat || git switch feat; git push -f",
  "git switch feat && git switch main && git switch - && git push -f",
  "git merge origin/feat && git switch feat && git push -f",
  "git pull && git switch feat && git push -f",
  "git switch -c theirs && git push -f origin HEAD",
  "git checkout origin/main && git push -f origin HEAD:feat",
  "git push -f origin heads/feat",
  "git push -f origin 'refs/heads/f*:refs/heads/f*'",
  "git push -f ROOT/ws/../origin/ feat",
])("a forced push is stopped in `%s`", (command) => {
  const box = withRewrittenBranch();
  expectRefusal(box.sh(command.replace("ROOT", box.root)), 125, '"review"');
});

test.each([
  "git switch other && git push -f",
  "git fetch && git switch theirs && git push -f",
  "git checkout -B feat origin/feat && git push -f",
  "git switch other && git switch feat && git reset --hard @{u} && git push -f",
  "git tag v1 && git push -f --tags",
  "git push -f origin 'refs/heads/o*:refs/heads/o*'",
])("on a rewritten branch, `%s` runs, since it drops nothing", (command) => {
  const box = withRewrittenBranch();
  box.user("git switch -q feat");
  box.ok("-c", command);
  expect(box.user("git log --format=%s origin/feat")).toContain("review");
});

test("an agent's change to a project's commands is stopped once", () => {
  const box = new Work();
  box.user("git config cdsh.check 'npm test'");
  for (const words of ["cdsh.check true", "--unset cdsh.check", "CDSH.Setup make", "--remove-section cdsh"])
    expectRefusal(box.sh(`git config ${words}`), 125, "Ask the user");
  for (const words of ["cdsh.check", "cdsh.check 'npm test'", "user.name other", "cdsh.check true"])
    box.ok("-c", `git config ${words}`);
});

test("deleting a remote branch is stopped if only it has another author's commits", () => {
  const box = new Team();
  box.mate(`git push -q origin HEAD:merged; git commit -q --allow-empty -m own; git push -q origin HEAD:own
    git commit -q --allow-empty --author 'Mate <mate@example.invalid>' -m draft; git push -q origin HEAD:draft`);
  box.user("git pull -q");
  for (const form of ["origin :draft", "-d origin draft", "--mirror"])
    expectRefusal(box.sh(`git push -q ${form}`), 125, "delete origin/draft", '"draft" by "Mate"');
  box.ok("-c", "git push -q -d origin merged own");
});

test("an autostash of the user's edits is stopped only where incoming commits change the same file", () => {
  const box = new Work();
  for (const name of ["a", "b"])
    box.user(`git switch -qc ${name} main; echo new > ${name}.txt; git commit -qam ${name}`);
  box.user("git switch -q main; git config rebase.autoStash true");
  box.ok("-c", "touch own");
  box.user("echo mine >> a.txt");
  for (const command of ["git rebase a", "git merge --autostash a", "git stash && git merge a && git stash pop"])
    expectRefusal(box.sh(command), 125, "a.txt, by the user");
  box.ok("-c", "git rebase -q b");
});
