import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { NO_SESSION } from "../../support/repository.js";
import { expectRefusal, until } from "../../support/scratch.js";
import { Work } from "../../support/work.js";

/** `fix` has one commit, and `main` has moved on. */
function diverged() {
  const box = new Work();
  const tree = box.work("fix", "echo fixed > a.txt; git commit -qam fix");
  box.commit({ later: "later\n" });
  return { box, tree };
}

function expectUntouched(box, tree, attempt, ...mentions) {
  const state = () => [box.branches(), ...[tree, box.ws].map((place) => box.user("git status; git diff", place))];
  const before = state();
  expectRefusal(attempt(), 1, ...mentions);
  expect(state()).toEqual(before);
}

test("it rebases, checks, lands beside the user's edits and removes the worktree", () => {
  const { box, tree } = diverged();
  box.user("echo mine > b.txt; echo staged > c.txt; git add c.txt");
  box.user("git config rebase.updateRefs true; git config merge.ff false; git branch stacked fix");
  const stacked = box.git("rev-parse", "stacked");
  expectUntouched(box, tree, () => box.mine("land", "fix"), "--yes", "rebase fix", "delete its merged branch");
  const { stdout, stderr } = box.mine("land", "--yes", "--check", "cat later a.txt", { cwd: tree });
  expect([stdout, stderr]).toEqual([
    `${box.ws}\n`,
    expect.stringMatching(/^later\nfixed\ncdsh: landed fix on main: 1 commit/),
  ]);
  expect(box.user("git log --format=%s; git status -s; cat a.txt")).toBe(
    "fix\nfiles\nfiles\n M b.txt\nA  c.txt\nfixed",
  );
  expect([existsSync(tree), box.git("branch", "--list", "fix"), box.git("rev-parse", "stacked")]).toEqual([
    false,
    "",
    stacked,
  ]);
});

test("whatever stands in the way leaves both branches and both checkouts as they were", () => {
  const { box, tree } = diverged();
  const refused = (flags, ...mentions) =>
    expectUntouched(box, tree, () => box.mine("land", "fix", "--yes", ...flags), ...mentions);
  refused(["--check", "exit 3"], "`exit 3` failed (status 3)");
  refused(["--into", "main~1"], "no local branch");
  refused(["--into", "fix"], "is the target");
  box.user("touch draft", tree);
  refused([], "draft");
  box.user(`rm ${tree}/draft; echo mine > a.txt`);
  refused([], box.ws, "a.txt");
  box.commit();
  refused([], "conflicts with main in a.txt", "rebase main");
  box.user("git reset -q --hard HEAD~");
  box.write(
    "ws/.git/hooks/reference-transaction",
    '#!/bin/sh\n[ "$1" != prepared ] || ! grep -q refs/heads/main\n',
    0o755,
  );
  refused([], "could not move main forward");
  box.write("ws/.git/hooks/pre-rebase", "#!/bin/sh\necho not today; exit 1\n", 0o755);
  refused([], "not today");
});

test("an ignored file is not written over, on either side", () => {
  const box = new Work();
  const adding = box.work("adding", "echo theirs > .env; git add -f .env; git commit -qm env");
  box.put({ ".env": "mine\n" });
  expectUntouched(box, adding, () => box.mine("land", "adding", "--yes"), ".env");
  expect(box.text(`${box.ws}/.env`)).toBe("mine\n");
  box.user("git add -f .env; git commit -qm env");
  const dropping = box.work("dropping", "git rm -q --cached .env; git commit -qm untrack; echo secret > .env");
  box.commit({ later: "later\n" });
  expectUntouched(box, dropping, () => box.mine("land", "dropping", "--yes"), ".env");
  expect(box.text(`${dropping}/.env`)).toBe("secret\n");
});

test("--squash, --into and --keep", () => {
  const { box, tree } = diverged();
  box.user("echo again > a.txt; git commit -qam again; git branch release main", tree);
  const main = box.git("rev-parse", "main");
  box.done("land", "fix", "--yes", "--squash", "--into", "release", "--keep");
  expect(box.user("git log --format=%B main..release; git show release:a.txt")).toBe("fix\n\nagain\n\nagain");
  expect([box.git("rev-parse", "main"), box.git("rev-parse", "fix")]).toEqual([main, box.git("rev-parse", "release")]);
  box.done("land", "fix", "--yes", "--squash", "-m", "# worded");
  expect(box.git("log", "--format=%B", `${main}..main`)).toBe("# worded");
});

test("what a merge commit changed is not dropped", () => {
  const { box, tree } = diverged();
  box.user("git merge -q --no-commit main; echo mended > b.txt; git commit -qam merge", tree);
  box.commit({ latest: "latest\n" });
  expectUntouched(box, tree, () => box.mine("land", "fix", "--yes"), "--squash");
  box.done("land", "fix", "--yes", "--squash");
  expect(box.user("cat a.txt b.txt")).toBe("fixed\nmended");
});

test("what happens during the check is not lost", () => {
  const { box, tree } = diverged();
  expectRefusal(box.mine("land", "fix", "--yes", "--check", "echo typed > b.txt; false"), 1);
  expect(box.user("git status -sb; git checkout -q b.txt", tree)).toBe("## fix\n M b.txt");
  const once = `mkdir ${box.root}/once 2>/dev/null && git -C ${box.ws} commit -q --allow-empty -m meanwhile || echo typed > b.txt`;
  expect(box.done("land", "fix", "--yes", "--check", once)).toMatch(/starts again.*landed.*stays: .*b\.txt/s);
  expect(box.user("git log -2 --format=%s")).toBe("fix\nmeanwhile");
  expect(box.user("git status -sb; git rev-parse HEAD", tree)).toBe(
    `## fix\n M b.txt\n${box.git("rev-parse", "main")}`,
  );
});

test("several at once take turns, and each is checked with those before it", async () => {
  const box = new Work();
  const names = ["x", "y", "z"];
  for (const name of names) box.committed(name);
  const check = `ls [xyz] | wc -l >> ${box.root}/seen; sleep 0.1`;
  const landings = names.map((name) => box.start("worktree", "land", name, "--yes", "--check", check, NO_SESSION));
  expect(await Promise.all(landings.map(({ exited }) => exited))).toEqual([0, 0, 0]);
  expect([box.text(`${box.root}/seen`), box.user("git status -s; git branch"), box.pooled()]).toEqual([
    "1\n2\n3\n",
    "* main",
    [],
  ]);
});

test("an interrupt ends the check and puts everything back", async () => {
  const { box, tree } = diverged();
  const before = box.branches();
  const landing = box.start(
    "worktree",
    "land",
    "fix",
    "--yes",
    "--check",
    `touch ${box.root}/checking; sleep 100`,
    NO_SESSION,
  );
  await until(() => existsSync(`${box.root}/checking`), "the check");
  expect(box.listed().fix.state).toBe("landing");
  expectRefusal(box.mine("remove", "fix", "--yes", "--force"), 1, "another process");
  landing.kill("SIGTERM");
  expect([await landing.exited, box.branches(), box.user("git status -sb", tree)]).toEqual([130, before, "## fix"]);
});

test("commits that were made after a kill are kept", () => {
  const { box, tree } = diverged();
  const before = box.branches();
  expect([box.mine("land", "fix", "--yes", "--check", "kill -9 $PPID").code, box.branches()]).toEqual([
    "SIGKILL",
    before,
  ]);
  box.user("echo more > b.txt; git commit -qam more", tree);
  const refusal = box.mine("land", "fix", "--yes");
  expectRefusal(refusal, 1, "changed during the landing");
  box.user(/`(git .*)`/.exec(refusal.stderr)[1]);
  box.done("land", "fix", "--yes");
  expect(box.user("git log -2 --format=%s")).toBe("more\nfix");
});

test("after a kill at any step, the work is landed whole or not at all, and the next command finishes [slow]", async () => {
  const { box, tree } = diverged();
  box.user(`echo KEY > ${tree}/.env; mkdir ../saved; cp -a ../ws ../home ../saved`);
  const before = box.branches();
  const steps = ["rebase --quiet", "merge --quiet", "rebase --continue", "branch --quiet"];
  for (const step of steps.flatMap((words) => [
    [words, "exit 1"],
    [words, '/usr/bin/git "$@"'],
  ])) {
    box.user("rm -rf ws home; cp -a saved/* .", box.root);
    const kill = `kill -9 $PPID; (${step[1]}) >/dev/null 2>&1; touch ${box.root}/over; exit`;
    box.write("killing/git", `#!/bin/sh\ncase "$*" in *"${step[0]}"*) ${kill};; esac\nexec /usr/bin/git "$@"\n`, 0o755);
    expect(box.mine("land", "fix", "--yes", { env: { PATH: `${box.root}/killing:${box.env.PATH}` } }).code).toBe(
      "SIGKILL",
    );
    await until(() => existsSync(`${box.root}/over`), "git's end");
    expect(box.user("rm ../over; git status -s")).toBe("");
    if (box.text(`${box.ws}/a.txt`) === "a\n") expect(box.branches()).toBe(before);
    if (existsSync(tree)) box.done("land", "fix", "--yes");
    expect([box.user("git log --format=%s"), Object.keys(box.listed())]).toEqual(["fix\nfiles\nfiles", ["main"]]);
    box.ok("undo", "--yes", NO_SESSION);
    expect(box.user("git status -sb; cat .env", tree)).toBe("## fix\nKEY");
  }
});

test.each([[[]], [["--squash", "--message", "#12 Fix it"]]])(
  "commit.cleanup takes no line from a landed message: %j",
  (flags) => {
    const box = new Work();
    box.work("fix", "touch new; git add .; git commit -qm '#12 Fix it'");
    box.commit({ later: "" });
    box.git("config", "commit.cleanup", "strip");
    box.done("land", "fix", "--yes", ...flags);
    expect(box.user("git log -1 --format=%B")).toBe("#12 Fix it");
  },
);

test("submodules follow on both sides, with commits that only one side had", () => {
  const box = new Work();
  box.addSubmodule();
  box.user("git submodule -q add ../lib second; git commit -qm second");
  box.work("fix", "cd lib; echo mine > a.txt; git commit -qam mine; cd ..; git commit -qam lib");
  box.user("cd second; echo theirs > a.txt; git commit -qam theirs; cd ..; git commit -qam second");
  expect(box.done("land", "fix", "--yes", "--check", "grep theirs second/a.txt")).toContain("removed");
  expect(box.user("git status -s; cat lib/a.txt")).toBe("mine");
});

test("live sessions on both sides are told once, and a worktree in use stays", () => {
  const { box, tree } = diverged();
  const inMain = { env: { CDSH_SESSION: "two" } };
  box.sh("true", inMain);
  box.enter("fix");
  box.ok("turn", "start");
  expectUntouched(box, tree, () => box.mine("land", "fix", "--yes"), '"one"', "turn is over");
  box.ok("turn", "end");
  expect(box.done("land", "fix", "--yes")).toContain("the worktree stays");
  expect([box.sh("true", inMain).stderr, box.sh("true", inMain).stderr]).toEqual([
    expect.stringMatching(/"fix" has landed.*a\.txt/),
    "",
  ]);
  expect(box.sh("true").stderr).toContain("later");
});

test.each([false, true])("an agent lands its own work and goes on in the target's checkout (fence: %p)", (isFenced) => {
  const { box, tree } = diverged();
  if (isFenced) box.write("home/.config/cdsh/config.toml", "fence = true\n");
  box.enter("fix");
  if (isFenced) expectUntouched(box, tree, () => box.sh("true && cdsh worktree land --yes"), "command of its own");
  const { code, stderr } = box.sh("cdsh worktree land --yes");
  expect([code, stderr]).toEqual([0, expect.stringContaining(`now in ${box.ws}`)]);
  expect([box.where(), box.text(`${box.ws}/a.txt`), existsSync(tree)]).toEqual([box.ws, "fixed\n", false]);
});

test("the check gets the worktree's environment, not the caller's", () => {
  const box = new Work({ ".gitignore": ".venv\n" });
  box.put({ ".venv/pyvenv.cfg": "", ".venv/bin/python": "#!/bin/sh\n" }, 0o755);
  const tree = box.committed("fix");
  const env = { VIRTUAL_ENV: `${box.ws}/.venv`, PATH: `${box.ws}/.venv/bin:${box.env.PATH}` };
  expect(box.done("land", "fix", "--yes", "--check", "command -v python", { env })).toStartWith(
    `${tree}/.venv/bin/python\n`,
  );
});

test("it works where git is forbidden to find a git directory from inside it", () => {
  const { box, tree } = diverged();
  box.git("config", "--global", "safe.bareRepository", "explicit");
  expect(JSON.parse(box.mine("list", "--json").stdout)[1]).toMatchObject({ branch: "fix", ahead: 1, behind: 1 });
  expect(box.mine("land", "fix", "--yes").stderr).toContain("landed fix on main");
  expect([existsSync(tree), box.git("branch", "--list", "fix")]).toEqual([false, ""]);
});
