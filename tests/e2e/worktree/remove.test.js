import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { NO_SESSION } from "../../support/repository.js";
import { expectRefusal, onCleanUp, until } from "../../support/scratch.js";
import { Work } from "../../support/work.js";

test("all that a worktree held comes back by undo, and its folder goes from the disk", async () => {
  const box = new Work();
  const work = "echo staged > a.txt; git add a.txt; echo edited > a.txt; rm b.txt; echo only > draft; echo KEY > .env";
  const tree = box.work("fix", `${work}; mkdir -p node_modules/x; touch node_modules/x/y; chmod 555 node_modules/x`);
  const state = () => box.user("git status -sb; git diff; git diff --cached; cat draft .env", tree);
  const before = state();
  expectRefusal(box.mine("remove", "fix", "--yes"), 1, "draft", "--force");
  expect(box.mine("remove", "fix", "--force", "--dry-run").stdout).toContain("delete its merged branch fix");
  const [, id] = /cdsh undo (\d+)/.exec(box.done("remove", "fix", "--yes", "--force"));
  expect([box.pooled(), box.user("git branch; git worktree list | wc -l")]).toEqual([[], "* main\n1"]);
  await until(() => !readdirSync(`${box.ws}/.git`).some((name) => name.startsWith(".cdsh")), "an empty trash");
  box.ok("undo", id, "--yes", NO_SESSION);
  expect(state()).toBe(before);
});

test("an unmerged branch stays, with the submodule commits that it names", () => {
  const box = new Work();
  box.addSubmodule();
  const tree = box.work(
    "fix",
    "cd lib; echo mine > a.txt; git commit -qam mine; cd ..; git commit -qam lib; touch lib/draft",
  );
  expectRefusal(box.mine("remove", "fix", "--yes"), 1, "lib");
  box.user("rm lib/draft", tree);
  expect(box.done("remove", "fix", "--yes")).toContain("its branch fix stays");
  box.user("git -C lib gc -q --prune=now");
  expect(box.text(`${box.work("fix")}/lib/a.txt`)).toBe("mine\n");
});

test("work that only the worktree holds needs --force", () => {
  const box = new Work();
  const loose = box.work("loose", "git switch -q --detach; git commit -q --allow-empty -m alone");
  box.work("bisected", "git bisect start");
  box.work("sub", `git submodule -q add ${box.ws} new; git -C new commit -q --allow-empty -m own; git commit -qam new`);
  box.user(`mv ${box.work("moved")} ../elsewhere`);
  const causes = { [loose]: "on no branch", bisected: "bisecting", sub: "submodule new", moved: "git worktree repair" };
  for (const [name, cause] of Object.entries(causes)) expectRefusal(box.mine("remove", name, "--yes"), 1, cause);
  box.done("remove", loose, "sub", "--yes", "--force");
  box.ok("undo", "--yes", NO_SESSION);
  expect(box.user("git -C new log -1 --format=%s", `${box.pool}/sub`)).toBe("own");
});

test("what --force does not remove, and a list is refused whole", () => {
  const box = new Work();
  box.work("plain");
  box.user(`git worktree lock ${box.work("held")}`);
  box.work("outer", "git worktree add -q inner");
  box.write("home/.config/cdsh/config.toml", 'undoLimit = "1 MB"\n');
  box.work("large", "head -c 2000000 /dev/zero > .env");
  box.enter("live");
  const causes = { main: "main checkout", held: "unlock", outer: "inner", live: '"one"', nothing: "nothing" };
  for (const [name, cause] of Object.entries(causes))
    expectRefusal(box.mine("remove", "plain", name, "--yes", "--force"), 1, cause);
  expectRefusal(box.mine("remove", "large", "--yes", "--force"), 1, "undoLimit");
  expectRefusal(box.mine("remove", "--yes"), 2, "--merged");
  expectRefusal(box.mine("remove", "plain"), 1, "--yes");
  expect(box.pooled().sort()).toEqual(["held", "large", "live", "outer", "plain"]);
});

test("--merged takes only the pool's merged, clean and unused worktrees", () => {
  const box = new Work();
  for (const name of ["merged", "squashed", "open"]) box.committed(name);
  box.user("git merge -q merged; git merge --squash squashed; git commit -qm squash; git worktree add -q ../outside");
  box.work("dirty", "touch draft");
  box.enter("live");
  box.done("remove", "--merged", "--yes", "--force");
  expect(box.user("git branch --format='%(refname:short)'").split("\n")).toEqual([
    "dirty",
    "live",
    "main",
    "open",
    "outside",
  ]);
  expect(box.pooled().sort()).toEqual(["dirty", "live", "open"]);
});

test("a worktree is in use before its agent's first call, and --merged leaves one with the user's shell in it", async () => {
  const box = new Work();
  const agent = box.start(
    "run",
    "--worktree",
    "fresh",
    "--",
    "sh",
    "-c",
    `touch ${box.root}/started; exec cat`,
    NO_SESSION,
  );
  await until(() => existsSync(`${box.root}/started`), "the agent's start");
  const shell = Bun.spawn(["cat"], { cwd: box.work("visited"), env: {}, stdin: "pipe" });
  onCleanUp(() => shell.kill());
  expectRefusal(box.mine("remove", "fresh", "--yes", "--force"), 1, `process ${agent.pid}`);
  expect(box.done("remove", "--merged", "--yes")).toContain("no worktree");
});

test("the project's main branch outlives its worktree, and a deleted folder's entry goes", () => {
  const box = new Work();
  box.user(`git switch -qc feature; rm -r ${box.work("gone")}`);
  box.work("main");
  box.done("remove", "main", "gone", "--yes");
  expect(box.user("git branch; git worktree list | wc -l")).toBe("* feature\n  main\n1");
});

test("an agent removes its own worktree: its server ends, the user's does not, and the session moves", async () => {
  const box = new Work();
  const { tree } = box.enter("fix");
  const pid = Number(box.ok("-c", "sleep 100 >/dev/null 2>&1 & echo $!"));
  const users = Bun.spawn(["sleep", "100"], { cwd: tree, env: {} });
  const { code, stdout } = box.sh("cdsh worktree remove fix --yes 2>&1 | cat");
  // cdsh never sends this signal, so a process that ends by it was still running.
  users.kill("SIGALRM");
  await users.exited;
  expect([code, stdout]).toEqual([0, expect.stringContaining(`ended process ${pid}`)]);
  expect([box.where(), existsSync(tree), users.signalCode]).toEqual([box.ws, false, "SIGALRM"]);
});
