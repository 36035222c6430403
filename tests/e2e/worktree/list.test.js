import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import fc from "fast-check";
import { hasNewGit, NEW_GIT, NO_SESSION } from "../../support/repository.js";
import { expectRefusal } from "../../support/scratch.js";
import { Team } from "../../support/team.js";
import { CdshTerminal } from "../../support/terminal.js";
import { Work } from "../../support/work.js";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n";

test("each checkout is listed with its agents, files, distance and state", () => {
  const box = new Work();
  const open = box.work("open", "echo 1 > a.txt; git commit -qam 1; echo 2 > b.txt; mkdir new; touch new/x new/y");
  const stuck = box.work("stuck", "echo stuck > a.txt; git commit -qam stuck");
  box.user(`rm -r ${box.work("gone")}; git worktree lock ${box.work("held")}; git worktree add -q --detach ../loose`);
  box.commit({ "a.txt": "later\n" });
  box.user("! git rebase main", stuck);
  box.enter("live");
  const rows = box.listed();
  expect(rows.open).toEqual({
    branch: "open",
    base: "main",
    path: open,
    sessions: [],
    changed: 3,
    ahead: 1,
    behind: 1,
    unpushed: null,
    merged: false,
    state: null,
  });
  expect(rows.main).toMatchObject({ path: box.ws, changed: 0, ahead: 0, behind: 0, merged: false });
  expect(rows.live.sessions).toEqual(["one"]);
  expect(rows.null).toMatchObject({ path: `${box.root}/loose`, behind: 1 });
  expect([rows.stuck.state, rows.gone.state, rows.gone.changed, rows.held.state]).toEqual([
    "rebasing",
    "missing",
    null,
    "locked",
  ]);
  expect(box.mine("list").stdout).toMatch(/^open +main +3 +1 +1 +- +- +~\/worktrees\/ws\/open +-$/m);
  expectRefusal(box.mine("list", { cwd: box.other }), 1, "not in a git checkout");
});

/** Each branch's cell in one column of the table. */
function column(box, heading) {
  const table = box.mine("list").stdout.trim().split("\n");
  const [headings, ...rows] = table.map((line) => line.split(/ {2,}/));
  return Object.fromEntries(rows.map((cells) => [cells[0], cells[headings.indexOf(heading)]]));
}

test("the table calls no branch merged on which nobody has committed", () => {
  const box = new Work();
  box.work("idle");
  const caughtUp = box.work("caught-up");
  box.user("git worktree add -q ../by-git");
  box.committed("done");
  box.user("git merge -q done");
  box.user("git rebase -q main", caughtUp);
  box.commit();
  expect(column(box, "STATE")).toEqual({ main: "-", idle: "-", "caught-up": "-", "by-git": "-", done: "merged" });
  expect(box.listed().idle.merged).toBe(true);
});

test("without an upstream, the table counts the commits that no remote has", () => {
  const box = new Team();
  box.work("idle");
  box.committed("never");
  box.user("git push -q origin once", box.committed("once"));
  box.user("git push -q origin more; git commit -q --allow-empty -m more", box.committed("more"));
  expect(column(box, "UNPUSHED")).toEqual({ main: "0", idle: "-", never: "1", once: "0", more: "1" });
  expect(box.listed().never.unpushed).toBeNull();
});

test("the table fits the terminal", async () => {
  const box = new Work();
  box.committed(`fix-${"the-login-".repeat(7)}page`);
  box.enter("live");
  const terminal = new CdshTerminal(box, ["-c", "cdsh worktree list >/dev/tty"], { columns: 80 });
  await terminal.finished();
  expect(terminal.row("BRANCH")).toEndWith("AGENTS");
  expect(terminal.row("fix-the-login")).toMatch(/… +main +- +1 /);
});

test("merged knows squashes and rebases, also once the same lines have changed again", () => {
  const names = ["squashed", "rebased", "added-to", "spaced", "nearby"];
  const box = new Work(Object.fromEntries(names.map((name) => [name, LINES])));
  for (const name of names)
    box.work(name, `for n in 2 11; do sed -i "s/^$n$/new $n/" ${name}; git commit -qam $n; done`);
  box.work("empty", "git commit -q --allow-empty -m empty");
  box.commit({ nearby: LINES.replace("4", "four") });
  box.user(
    "git cherry-pick main..rebased; for b in squashed added-to spaced nearby; do git merge --squash $b; git commit -qm $b; done",
  );
  box.user("echo more >> added-to; git commit -qam more", `${box.pool}/added-to`);
  box.user("sed -i 's/^new 2/  new 2/' spaced; git commit -qa --amend -m spaced", `${box.pool}/spaced`);
  const merged = () => Object.values(box.listed()).flatMap(({ branch, merged }) => (merged ? branch : []));
  expect(merged()).toEqual(["nearby", "rebased", "squashed"]);
  box.user("sed -i s/new/newer/ squashed rebased added-to spaced; git commit -qam again");
  expect(merged()).toEqual(["nearby", "rebased", "squashed"]);
});

test("distances are git's, whatever the history's shape [slow]", () => {
  const histories = fc.array(fc.uniqueArray(fc.nat(), { maxLength: 2 }), { minLength: 6, maxLength: 14 });
  const compare = (history) => {
    const box = new Work();
    const branches = ["main", "x", "y", "z"];
    const commits = history.map((parents, at) => {
      const earlier = [...new Set(at > 0 ? parents.map((each) => `-p $c${each % at}`) : [])];
      return `c${at}=$(git commit-tree -m ${at} ${earlier.join(" ")} HEAD^{tree})`;
    });
    const tips = branches.map((name, at) => `git update-ref refs/heads/${name} $c${history.length - 1 - at}`);
    box.user([...commits, ...tips, "for b in x y z; do git worktree add -q ../$b $b; done"].join("\n"));
    const counts = box.user(`for b in ${branches.join(" ")}; do git rev-list --left-right --count main...$b; done`);
    expect(
      Object.values(box.listed())
        .map(({ behind, ahead }) => `${behind}\t${ahead}`)
        .join("\n"),
    ).toBe(counts);
  };
  fc.assert(fc.property(histories, compare), { seed: 7, numRuns: 8 });
});

test("list and diff run nothing that the repository configures, and write nothing in it", () => {
  const box = new Work({ ".gitattributes": "*.txt filter=f diff=d merge=m\n", "c.txt": LINES });
  box.addSubmodule();
  const tree = box.work("fix", "sed -i s/^2/two/ c.txt; git commit -qam two; echo c > a.txt; echo z > lib/a.txt");
  box.commit({ "c.txt": LINES.replace("11", "eleven") });
  const keys = "filter.f.clean diff.d.textconv diff.external merge.m.driver core.fsmonitor core.pager";
  for (const place of [box.ws, `${tree}/lib`])
    box.user(`for k in ${keys}; do git config $k 'touch ${box.root}/ran; cat'; done`, place);
  const stamps = () => box.user("find .git -type f -printf '%p %T@\\n' | sort");
  const before = stamps();
  expect(box.listed().fix).toMatchObject({ changed: 2, merged: false });
  expect(box.mine("diff", "fix").stdout).toMatch(/\+two.*b\/lib\/a\.txt.*\+z/s);
  expect([existsSync(`${box.root}/ran`), stamps()]).toEqual([false, before]);
});

test("a filtered file that nobody touched is not changed", () => {
  const box = new Work();
  box.user("git config filter.f.clean 'tr a-z A-Z'; git config filter.f.smudge 'tr A-Z a-z'");
  box.commit({ ".gitattributes": "*.f filter=f\n", "x.f": "x\n", "y.f": "y\n" });
  box.work("fix", "touch -r x.f $(git rev-parse --git-path index); echo edited > y.f");
  expect(box.listed().fix.changed).toBe(1);
  expect(box.mine("diff", "fix").stdout.match(/^diff .*/gm)).toEqual(["diff --git a/y.f b/y.f"]);
});

test("the diff is a patch of commits, edits and new files, and of nothing that the target did", () => {
  const box = new Work();
  const tree = box.work(
    "fix",
    "echo 1 > a.txt; git commit -qam 1; rm b.txt; printf 'caf\\351\\n' > 'new é'; echo K > .env",
  );
  box.commit({ later: "later\n" });
  box.user(`CDSH_SESSION= cdsh worktree diff > ${box.root}/patch`, tree);
  box.user("git apply ../patch");
  expect(box.user(`git status -s; cmp 'new é' '${tree}/new é'`)).toBe('M a.txt\n D b.txt\n?? "new \\303\\251"');
  expect(box.user("git status -s", tree)).toBe('D b.txt\n?? "new \\303\\251"');
  expectRefusal(box.mine("diff", "nothing"), 1, "nothing", "cdsh worktree list");
});

const LAYOUTS = {
  bare: "git clone -q --bare ../ws repo.git; git -C repo.git worktree add -q ../top main",
  "a separate git directory": "git clone -q --separate-git-dir store ../ws top",
  "a shallow clone": "git clone -q --depth 1 file://$PWD/../ws top",
  "a submodule": "git init -q outer; git -C outer submodule -q add ../../ws in; ln -s outer/in top",
  "reftable and SHA-256":
    "git init -q --ref-format=reftable --object-format=sha256 top; git -C top commit -q --allow-empty -m 1",
};

for (const [layout, script] of Object.entries(LAYOUTS)) {
  const isNew = layout.startsWith("reftable");
  test.skipIf(isNew && !hasNewGit)(`${layout}: a worktree is listed, shown, landed and brought back`, () => {
    const box = new Work();
    if (isNew) box.env.PATH = `${NEW_GIT}:${box.env.PATH}`;
    box.user(script, box.other);
    box.ws = box.user("cd top; pwd -P", box.other);
    const tree = box.committed("fix");
    box.commit({ later: "later\n" });
    expect(box.listed().fix).toMatchObject({ ahead: 1, behind: 1, changed: 0, merged: false, state: null });
    expect(box.mine("diff", "fix", "--stat").stdout).toContain("1 file changed");
    box.done("land", "fix", "--yes");
    expect([box.user("git status -s; cat fix"), Object.keys(box.listed())]).toEqual(["1", ["main"]]);
    box.ok("undo", "--yes", NO_SESSION);
    expect(box.user("git status -sb", tree)).toBe("## fix");
  });
}

test("completion offers branches and change ids, but no word that needs quotes", () => {
  const box = new Work();
  box.work("fix");
  box.user("git branch idle; git branch '$(id)'");
  box.ok("-c", "rm a.txt");
  const [{ id }] = JSON.parse(box.ok("changes", "--json"));
  const offered = (...words) => box.ok("--get-yargs-completions", "cdsh", ...words, NO_SESSION).split("\n");
  expect(offered("worktree", "")).toEqual(["add", "list", "diff", "land", "remove", "fix", "idle", "main"]);
  expect(offered("worktree", "land", "--yes", "")).toEqual(["fix"]);
  expect(offered("worktree", "land", "fix", "--into", "")).toEqual(["idle", "main"]);
  expect(offered("worktree", "land", "--s")).toContain("--squash");
  expect(offered("undo", "")).toEqual([String(id)]);
});
