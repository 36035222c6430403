import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { whyGuardIsUnavailable } from "../../../src/guard/enforce.ts";
import { ClaudeStandIn } from "../../support/claude.js";
import { extraProgram } from "../../support/extras.js";
import { NO_SESSION } from "../../support/repository.js";
import { expectRefusal } from "../../support/scratch.js";
import { Work } from "../../support/work.js";

/** A database is a folder. The teardown takes its name from `.env`, and the main checkout's is `shop`. */
class Shop extends Work {
  constructor() {
    super({ ".gitignore": ".env\n.claude\n", "packages/a": "" });
    this.db = this.mkdir("db");
    this.mkdir("db/shop");
    this.put({ ".env": "DB=shop\n" });
  }

  configure(setup = `mkdir ${this.db}/own$CDSH_PORT && echo DB=own$CDSH_PORT >> .env`) {
    this.git("config", "cdsh.setup", setup);
    this.git("config", "cdsh.teardown", `DB=shop; test ! -e .env || . ./.env; rmdir ${this.db}/$DB`);
    return this;
  }

  databases() {
    return readdirSync(this.db).sort().join(" ").replace(/\d/g, "");
  }

  envIn(tree) {
    return this.text(`${tree}/.env`).trim().replace(/\d/g, "").split("\n");
  }
}

const withGuard = test.skipIf(whyGuardIsUnavailable() !== null);

test("no teardown runs where no set-up has, and going there by name sets it up", () => {
  const box = new Shop();
  box.git("config", "cdsh.teardown", "true");
  box.committed("early");
  const later = box.work("later");
  box.configure();
  box.user("git worktree add -q ../gm; cp .env ../gm");
  expect(box.mine("remove", "gm", "--dry-run").stdout).toContain("no teardown");
  expect(box.done("land", "early", "--yes")).toContain("no teardown");
  box.done("remove", "gm", "--yes");
  expect(box.databases()).toBe("shop");
  for (const _ of [1, 2]) box.work("later");
  expect([box.databases(), box.envIn(later)]).toEqual(["own shop", ["DB=shop", "DB=own"]]);
});

test.each(["exit 1", "kill -9 $PPID"])("after a set-up that ends in `%s`, no teardown runs", (ending) => {
  const box = new Shop().configure(ending);
  for (const name of ["one", "two"]) expect(box.mine(name).code).not.toBe(0);
  box.user(`git config --unset cdsh.setup; git worktree remove -f ${box.pool}/two`);
  expect(box.done("remove", "one", "--yes")).toMatch(/no teardown.*did not finish/);
  box.done("remove", "--merged", "--yes");
  box.configure().work("two");
  expect(box.databases()).toBe("own shop");
});

test("a lost local file comes back as the set-up left it", async () => {
  const box = new Shop().configure();
  const tree = box.work("fix", "git clean -fdxq");
  expect((await box.enterByTool("fix")).said).toContain("as the set-up left");
  expect([box.databases(), box.envIn(tree)]).toEqual(["own shop", ["DB=shop", "DB=own"]]);
});

test.each(["rm .env", "echo DB=shop > .env", "git worktree move . ../moved"])(
  "the teardown undoes the set-up, also after `%s`",
  (script) => {
    const box = new Shop().configure();
    box.work("fix", script);
    box.done("remove", "fix", "--yes");
    expect(box.databases()).toBe("shop");
  },
);

test("a teardown that fails or is killed costs no edit of a local file", () => {
  const box = new Shop().configure();
  const tree = box.work("fix", "echo DB=mine > .env");
  box.git("config", "cdsh.teardown", "exit 1");
  expectRefusal(box.mine("remove", "fix", "--yes"), 1, "--force");
  expect(box.envIn(tree)).toEqual(["DB=mine"]);
  box.git("config", "cdsh.teardown", "kill -9 $PPID");
  expect(box.mine("remove", "fix", "--yes").code).toBe("SIGKILL");
  box.configure().done("remove", "fix", "--yes");
  expect(box.databases()).toBe("shop");
  box.ok("undo", "--yes", NO_SESSION);
  expect(box.envIn(tree)).toEqual(["DB=mine"]);
});

test("a worktree in the place of one that git removed runs that one's teardown first", () => {
  const box = new Shop().configure();
  box.user(`git worktree remove -f ${box.work("fix")}`);
  box.put({ ".env": "NEW=\nDB=shop\n" });
  const { tree, said } = box.enter("fix", NO_SESSION);
  expect(said).toMatch(/ran the teardown.*ran the set-up/s);
  expect([box.databases(), box.envIn(tree)]).toEqual(["own shop", ["NEW=", "DB=shop", "DB=own"]]);
  box.done("remove", "fix", "--yes");
  expect([box.databases(), box.done("remove", "--merged", "--yes")]).toEqual([
    "shop",
    expect.stringContaining("no worktree"),
  ]);
});

test("a host's worktree can be removed and made again", () => {
  const box = new Shop().configure();
  const tree = `${box.ws}/.claude/worktrees/own`;
  for (const session of ["first", "second"]) {
    box.user(`git worktree add -q ${tree}; cp .env ${tree}`);
    box.ok("-c", "touch x", { cwd: tree, env: { CDSH_SESSION: session } });
    expect([box.databases(), box.envIn(tree)]).toEqual(["own shop", ["DB=shop", "DB=own"]]);
    box.user(`git worktree remove -f ${tree}`);
  }
});

test("a worktree that undo has brought back is set up again before its teardown", () => {
  const box = new Shop().configure();
  const tree = box.committed("fix");
  box.done("remove", "fix", "--yes");
  box.ok("undo", "--yes", NO_SESSION);
  expect(box.done("remove", "fix", "--yes")).toContain("no teardown");
  box.ok("undo", "--yes", NO_SESSION);
  box.ok("-c", "cat .env", { cwd: tree });
  expect(box.databases()).toBe("own shop");
  box.ok("session", "close");
  box.done("remove", "fix", "--yes");
  expect(box.databases()).toBe("shop");
});

test("a missed teardown that is killed is finished by the same command", () => {
  const box = new Shop().configure();
  box.user(`git worktree remove -f ${box.work("fix")}; git config cdsh.teardown 'kill -9 $PPID'`);
  expect(box.mine("remove", "--merged", "--yes").code).toBe("SIGKILL");
  box.configure().done("remove", "--merged", "--yes");
  expect([box.databases(), box.pooled()]).toEqual(["shop", []]);
});

test("a teardown that --force passed over is still owed", () => {
  const box = new Shop().configure();
  box.work("fix", "git config cdsh.teardown false");
  box.done("remove", "fix", "--yes", "--force");
  box.configure().work("fix");
  expect(box.databases()).toBe("own shop");
});

test("the teardown sees later edits of a local file that the set-up did not change", () => {
  const box = new Shop().configure("true");
  box.work("fix", `mkdir ${box.db}/mine; echo DB=mine > .env`);
  box.done("remove", "fix", "--yes");
  expect(box.databases()).toBe("shop");
});

test("with no set-up configured, the teardown always runs", () => {
  const box = new Work();
  box.user(`git config cdsh.teardown 'basename $PWD >> ~/dropped'; git worktree add -q ../gm`);
  box.user(`git worktree remove ${box.work("gone")}`);
  box.done("remove", "gm", "--yes");
  box.done("remove", "--merged", "--yes");
  expect(box.user("cat ~/dropped")).toBe("gm\ngone");
});

test.each(["~/shared", ".env.shared", "node_modules/env"])("a set-up does not write through a link to %s", (target) => {
  const box = new Shop().configure();
  box.user(
    `mkdir node_modules; printf '.env*\\nnode_modules\\n' >> .git/info/exclude; mv .env ${target}; ln -s ${target} .env`,
  );
  box.write("home/.config/cdsh/config.toml", "dependencies = false");
  expect([box.envIn(box.work("fix")), box.envIn(box.ws)]).toEqual([["DB=shop", "DB=own"], ["DB=shop"]]);
  box.done("remove", "fix", "--yes");
  expect(box.databases()).toBe("shop");
});

test("a local file that came after the set-up is kept from the teardown", () => {
  const box = new Shop().configure();
  box.git(
    "config",
    "cdsh.teardown",
    `for f in .env .env.local packages/.env; do test ! -e $f || . ./$f; done; rmdir ${box.db}/$DB`,
  );
  const tree = box.work("fix");
  box.user("echo '.env*' >> .git/info/exclude; echo DB=shop | tee .env.local packages/.env");
  box.work("fix");
  box.done("remove", "fix", "--yes");
  expect(box.databases()).toBe("shop");
  box.ok("undo", "--yes", NO_SESSION);
  expect(box.user("cat .env.local packages/.env", tree)).toBe("DB=shop\nDB=shop");
});

test("a moved worktree keeps its port, and one in its place gets another", () => {
  const box = new Shop().configure();
  const port = (cwd) => box.ok("-c", "echo own$CDSH_PORT; tail -1 .env", { cwd, env: { CDSH_SESSION: cwd } });
  box.user(`git worktree move ${box.work("fix")} ~/moved; git -C ~/moved branch -m old`);
  const tree = box.work("fix");
  expect(box.databases()).toBe("own own shop");
  for (const each of [tree, `${box.home}/moved`]) expect(port(each)).toMatch(/^(own\d+)\nDB=\1$/);
});

test.if(extraProgram("pwsh") !== null)("the commands mean the same to a caller whose shell is PowerShell", () => {
  const box = new Shop().configure();
  box.done("fix", { env: { CDSH_SHELL: extraProgram("pwsh") } });
  expect(readdirSync(box.db).sort().join(" ")).toMatch(/^own\d+ shop$/);
});

withGuard("no command runs while a guard keeps the set-up from running", async () => {
  const box = new Shop().configure();
  await box.enterByTool("fix");
  box.ok("guard", "set", "--write", "packages");
  expectRefusal(box.sh("cat .env"), 125, "set-up", "cdsh worktree add fix");
});

withGuard("a set-up that ran under a guard is recorded", async () => {
  const box = new Shop().configure();
  const { tree } = await box.enterByTool("fix");
  box.ok("guard", "set", "--write", ".", "--write", box.db);
  box.ok("-c", "cat .env");
  expect([box.databases(), existsSync(`${tree}/.cdsh-unfinished`)]).toEqual(["own shop", false]);
  box.user(`git worktree remove -f ${tree}`);
  box.done("remove", "--merged", "--yes");
  expect(box.databases()).toBe("shop");
});

const canMount = Bun.spawnSync(["sh", "-c", "unshare -m mount -t tmpfs none /mnt"]).success;

/** Runs a command that can write neither cdsh's state nor the git directory. */
function runSandboxed(box, tree, command) {
  const script = `for p in ${box.ws}/.git ${box.state}; do mount --bind $p $p; mount -o remount,ro,bind $p; done; cdsh -c '${command}'`;
  const { code, stderr } = box.call(["unshare", "-m", "sh", "-ec", script], {
    cwd: tree,
    env: { CDSH_SESSION: "one" },
  });
  expect(code, stderr).toBe(0);
}

test.skipIf(!canMount)("a set-up in a sandbox runs once, and gets its teardown", async () => {
  const box = new Shop().configure();
  box.user(`git worktree remove -f ${box.work("fix")}`);
  const { tree } = await box.enterByTool("fix");
  for (const _ of [1, 2]) runSandboxed(box, tree, "cat .env");
  expect([box.databases(), box.envIn(tree)]).toEqual(["own shop", ["DB=shop", "DB=own"]]);
  box.ok("session", "close");
  box.done("remove", "fix", "--yes");
  expect(box.databases()).toBe("shop");
});

test.skipIf(!canMount)("a host's hook records the set-up that ran in its sandbox", () => {
  const box = new ClaudeStandIn();
  const tree = box.startInOwnWorktree(".env");
  box.git("config", "cdsh.setup", "echo own > .env");
  box.git("config", "cdsh.teardown", `cp .env ${box.root}/dropped`);
  box.hook("SessionStart", { source: "startup" });
  runSandboxed(box, tree, "cat .env");
  box.hook("PostToolUse", { tool_name: "Bash", tool_input: { command: "cat .env" }, tool_response: { stdout: "" } });
  box.git("worktree", "remove", "-f", tree);
  box.ok("worktree", "remove", "--merged", "--yes", NO_SESSION);
  expect(existsSync(`${box.root}/dropped`)).toBe(true);
});
