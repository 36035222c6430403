import { describe, expect, test } from "bun:test";
import { existsSync, renameSync, rmSync } from "node:fs";
import { NO_SESSION, Repository } from "../../support/repository.js";
import { expectRefusal } from "../../support/scratch.js";

const TWO = { env: { CDSH_SESSION: "two" } };

describe("starting", () => {
  test("a second task starts where the session began, and the reply names that and what stays behind", () => {
    const box = new Repository({ "sub/b.txt": "b\n" });
    box.ok("cd", "sub");
    const first = box.enter("first").tree;
    box.ok("-c", "git commit -q --allow-empty -m first; touch half-done");
    const { tree, said } = box.enter("second");
    expect([tree, box.git("rev-list", "main..second")]).toEqual([`${box.pool}/second`, ""]);
    expect(said).toContain(`second is a new branch from main\ncdsh: uncommitted changes stay in ${first}: half-done`);
    expect(box.ok("worktree", "main")).toBe(box.ws);
  });

  test("a fork's starts where the fork began", () => {
    const box = new Repository();
    box.enter("first");
    box.ok("session", "fork", "two");
    expect(box.enter("part", TWO).said).toContain("part is a new branch from first");
  });

  test("with no session it stores nothing, and `add` takes any name", () => {
    const box = new Repository();
    expect(["add", "list"].map((name) => box.ok("worktree", "add", name, NO_SESSION))).toEqual([
      `${box.pool}/add`,
      `${box.pool}/list`,
    ]);
    expect(existsSync(`${box.state}/sessions`)).toBe(false);
  });

  test("run starts the agent in it, in the same subfolder", () => {
    const box = new Repository({ "sub/b.txt": "" });
    const agent = ["sh", "-c", 'echo $PWD; $SHELL -c "pwd -P"'];
    expect(
      box.ok("run", "--worktree", "fix", "--", ...agent, {
        env: { ...NO_SESSION.env, CDSH_DEFAULT_DIR: box.ws },
        cwd: box.sub,
      }),
    ).toBe(`${box.pool}/fix/sub\n${box.pool}/fix/sub`);
    expectRefusal(box.cdsh("run", "--worktree", "never", "--", "no-such-agent"), 127);
    expect(box.pooled()).toEqual(["fix"]);
  });

  test("takes any name that git accepts, keeps similar ones apart, and makes folders that need no quoting", () => {
    const box = new Repository();
    const names = ["feat/x", "feat-x", "a'b$(c)", "é日本", "123", `${"x".repeat(200)}/${"y".repeat(200)}`];
    const trees = names.map((name) => box.ok("worktree", name));
    expect(trees.map((cwd) => box.git("branch", "--show-current", { cwd }))).toEqual(names);
    expect(trees[2]).toBe(`${box.pool}/a-b--c-`);
  });

  test("follows a branch that is only on a remote, by either name, and starts a new one at --from", () => {
    const box = new Repository();
    box.user(
      "git clone -q . ../other; git branch one; git branch two; git commit -q --allow-empty -m later; git -C ../other fetch -q",
    );
    const inClone = { ...NO_SESSION, cwd: box.other };
    const after = (script, ...args) => box.user(script, box.ok("worktree", ...args, inClone));
    const branches = "git rev-parse --abbrev-ref HEAD @{upstream}";
    expect([after(branches, "one"), after(branches, "origin/two")]).toEqual(["one\norigin/one", "two\norigin/two"]);
    expect(after("git log -1 --format=%s", "fresh", "--from", "origin/main")).toBe("later");
    expectRefusal(box.cdsh("worktree", "origin/three", inClone), 1, "git fetch origin");
  });

  test("sessions that ask at once get the same one, whole", async () => {
    const box = new Repository();
    const children = [1, 2, 3, 4].map((id) => box.start("worktree", "same", { env: { CDSH_SESSION: `s${id}` } }));
    expect(await Promise.all(children.map(({ stdout }) => stdout.text()))).toEqual(Array(4).fill(`${box.pool}/same\n`));
    expect(box.user("ls -A; git status --short", `${box.pool}/same`)).toBe(".git\na.txt");
  });

  test("a folder that holds anything else is not taken for the pool", () => {
    const box = new Repository();
    box.write("home/trees/ws/notes.txt", "");
    box.write("home/.config/cdsh/config.toml", 'worktreeDir = "~/trees"');
    expect(box.ok("worktree", "w")).toBe(`${box.home}/trees/ws-2/w`);
  });
});

describe("it harms nothing", () => {
  const BAD = [["a..b"], ["HEAD"], ["x", "--from", "nowhere"], ["main/below"], ["v1"], ["heads/main"]];

  test.each(BAD.map((args) => [args]))("%j leaves nothing", (args) => {
    const box = new Repository();
    box.git("tag", "v1");
    expectRefusal(box.cdsh("worktree", ...args), 1, args.at(-1));
    expect([box.git("branch"), box.pooled(), box.where()]).toEqual(["* main", [], box.ws]);
  });

  test("a write that fails leaves nothing but a branch that was there", () => {
    const box = new Repository({ large: "x".repeat(1 << 20) });
    box.git("branch", "old");
    for (const name of ["fresh", "old"])
      expectRefusal(box.call(["sh", "-c", `ulimit -f 100; cdsh worktree ${name}`]), 1, "was not made");
    expect([box.git("branch"), box.pooled()]).toEqual(["* main\n  old", []]);
  });

  test.each([
    ["branch --no-track", "git branch feat"],
    ["worktree add", "git switch -q feat"],
  ])("a branch that another takes before git %s stays", (words, script) => {
    const box = new Repository();
    box.meanwhile(words, script);
    expectRefusal(box.cdsh("worktree", "feat"), 1, "was not made");
    expect(box.git("log", "--format=%s", "feat")).toBe("files");
  });

  test("a branch that advances meanwhile leaves nothing staged", async () => {
    const box = new Repository();
    box.user("git branch feat; echo 2 >a.txt; git commit -qam 2");
    box.meanwhile("worktree add", "git branch -f feat main");
    expect(box.user("cat a.txt; git status --short", (await box.enterByTool("feat")).tree)).toBe("2");
  });

  test.each(["worktree add", "reset --hard", "ls-files"])(
    "killed after git %s, it is made whole by the next call",
    (words) => {
      const box = new Repository({ ".gitignore": ".env\n" });
      box.put({ ".env": "" });
      box.write(
        "bin/git",
        `#!/bin/sh\n/usr/bin/git "$@"; s=$?; case "$*" in *"${words}"*) kill -9 $PPID;; esac; exit $s\n`,
        0o755,
      );
      expect(box.cdsh("worktree", "w").code).toBe("SIGKILL");
      rmSync(`${box.bin}/git`);
      const isFilled = existsSync(`${box.pool}/w/a.txt`);
      if (isFilled) box.write(`${box.pool}/w/a.txt`, "edited\n");
      expect(box.ok("worktree", "w")).toBe(`${box.pool}/w`);
      expect(box.ok("-c", "git status --short --ignored")).toBe(`${isFilled ? " M a.txt\n" : ""}!! .env`);
    },
  );

  test("a deleted worktree is made again, a renamed one is found, and one that was moved away is left alone", () => {
    const box = new Repository();
    rmSync(box.ok("worktree", "w"), { recursive: true });
    expect(box.ok("worktree", "w")).toBe(`${box.pool}/w`);
    renameSync(`${box.pool}/w`, `${box.pool}/renamed`);
    expect(box.ok("worktree", "w")).toBe(`${box.pool}/renamed`);
    renameSync(`${box.pool}/renamed`, `${box.root}/away`);
    expectRefusal(box.cdsh("worktree", "w"), 1, "git worktree repair");
    expect(box.user("git branch --show-current", `${box.root}/away`)).toBe("w");
  });

  test("for a locked one that was deleted, the way out works", () => {
    const box = new Repository();
    const { tree } = box.enter("w", NO_SESSION);
    box.user(`git worktree lock ${tree}; rm -r ${tree}`);
    box.user(/or `(.*)` if it was deleted/.exec(box.cdsh("worktree", "w").stderr)[1]);
    expect(box.ok("worktree", "w")).toBe(tree);
  });

  test("a forged one is not entered", () => {
    const box = new Repository();
    box.enter("w");
    box.git("init", "-q", { cwd: box.other });
    box.write("ws/.git/worktrees/w/gitdir", `${box.other}/.git\n`);
    expectRefusal(box.cdsh("worktree", "w", TWO), 1, "git has w checked out in");
  });
});

describe("layouts", () => {
  const LAYOUTS = {
    "a bare repository": ["git clone -q --bare . ../shop.git", "shop.git", null],
    "a bare .git": ["git clone -q --bare . ../shop/.git", "shop", null],
    ".bare": ["git clone -q --bare . ../shop/.bare; echo 'gitdir: ./.bare' >../shop/.git", "shop", null],
    "a separate git directory": ["git clone -q --separate-git-dir ../store . ../shop", "shop", "shop"],
    "a submodule": ["git clone -q . ../top; git -C ../top submodule -q add $PWD shop", "top/shop", "top/shop"],
  };

  test.each(Object.entries(LAYOUTS))("%s", async (_, [arrange, start, main]) => {
    const box = new Repository();
    box.user(arrange);
    box.ws = `${box.root}/${start}`;
    const trees = [box.enter("one").tree, (await box.enterByTool("two")).tree, box.enter("main").tree];
    const pool = `${box.home}/worktrees/shop`;
    expect(trees).toEqual([`${pool}/one`, `${pool}/two`, main ? `${box.root}/${main}` : `${pool}/main`]);
    for (const tree of trees)
      expect(box.user("ls; git status --short; git rev-parse --show-toplevel", tree)).toBe(`a.txt\n${tree}`);
  });

  test.each(["git rebase main || true", "git bisect start; git checkout -q --detach"])(
    "one is found after %s",
    (script) => {
      const box = new Repository();
      const { tree } = box.enter("feat", NO_SESSION);
      box.commit({ "a.txt": "2\n" });
      box.user(`echo 1 >a.txt; git commit -qam 1; ${script}`, tree);
      expect(box.enter("feat").tree).toBe(tree);
    },
  );

  test.if(process.getuid() === 0)("another user's repository, with safe.directory in the environment", async () => {
    const box = new Repository();
    box.user("chown -R 1234 .");
    expectRefusal(box.cdsh("worktree", "one"), 1, "safe.directory");
    Object.assign(box.env, { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "safe.directory", GIT_CONFIG_VALUE_0: "*" });
    box.env.PATH = `${box.bin}:/usr/bin:/bin`;
    for (const { tree } of [box.enter("one"), await box.enterByTool("two")]) expect(box.user("ls", tree)).toBe("a.txt");
  });
});

describe("--carry", () => {
  const STATE = "git status --short -uall; cat a.txt";

  test.each(["command", "tool"])("by %s, moves the session's own changes as they are, and no others", async (way) => {
    const box = new Repository({ "b.txt": "b\n", gone: "", "was/file": "", run: "" });
    box.user("echo theirs >b.txt; touch notes");
    box.ok("-c", "echo staged >a.txt; git add a.txt; echo later >>a.txt; rm -r gone was; echo >was; chmod +x run");
    box.ok("-c", "mkdir new; ln -s ../a.txt new/link");
    const { tree, said } = way === "tool" ? await box.enterByTool("fix", { carry: true }) : box.enter("fix", "--carry");
    expect(box.user(STATE, tree)).toBe("MM a.txt\n D gone\n M run\n D was/file\n?? new/link\n?? was\nstaged\nlater");
    expect(box.user(STATE)).toBe("M b.txt\n?? notes\na");
    expect(said).toContain(`stay in ${box.ws}: b.txt, notes`);
  });

  test("where the branch has another version of one file, everything stays", () => {
    const box = new Repository();
    box.user("git branch older; echo 2 >a.txt; git commit -qam 2");
    box.ok("-c", "echo 3 >a.txt; touch new");
    const { tree, said } = box.enter("older", "--carry");
    expect(said).toContain("nothing was carried: the worktree has its own version of: a.txt");
    expect([box.user(STATE, tree), box.user(STATE)]).toEqual(["a", "M a.txt\n?? new\n3"]);
  });

  test("nothing is put back through a link", async () => {
    const box = new Repository({ "sub/b.txt": "" });
    box.ok("-c", "rm -r sub");
    box.ok("-c", "true");
    box.user("ln -s ../other sub");
    expect((await box.enterByTool("fix", { carry: true })).said).toContain("nothing was carried");
    expect(existsSync(`${box.other}/b.txt`)).toBe(false);
  });

  test("the files keep their authors, and no loss is reported", () => {
    const box = new Repository();
    box.ok("-c", "echo agent >a.txt; touch new");
    const { tree, said } = box.enter("fix", "--carry");
    const { code, stderr } = box.sh("git checkout -q . && git clean -fq");
    expect([code, box.user(STATE, tree)], stderr).toEqual([0, "a"]);
    expect(said + stderr).not.toContain("removed uncommitted");
  });

  test("the user's leaves the changes of an agent that is at work", () => {
    const box = new Repository();
    box.ok("-c", "echo agent >agents");
    box.ok("-c", "true");
    box.user("echo mine >a.txt");
    expect(box.user(STATE, box.enter("fix", "--carry", NO_SESSION).tree)).toBe("M a.txt\nmine");
    expect(box.user(STATE)).toBe("?? agents\na");
  });
});
