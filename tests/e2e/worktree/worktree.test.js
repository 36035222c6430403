import { describe, expect, test } from "bun:test";
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { ClaudeStandIn } from "../../support/claude.js";
import { expectRefusal, Scratch, until } from "../../support/scratch.js";

const COMMIT = "git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm work";
const TWO = { env: { CDSH_SESSION: "two" } };

function repository(files = {}, box = new Scratch()) {
  box.git("init", "-q", "-b", "main");
  for (const [name, text] of Object.entries({ "a.txt": "a\n", ...files })) box.write(`ws/${name}`, text);
  box.git("add", "-A");
  box.git("commit", "-qm", "start");
  box.pool = `${box.home}/worktrees/ws`;
  box.leftovers = () =>
    (existsSync(box.pool) ? readdirSync(box.pool) : []).filter((n) => !/^\.cdsh-(lock|rep)/.test(n));
  return box;
}

describe("cdsh worktree", () => {
  test("makes a clean checkout from any subfolder of any checkout, starting where that one is", () => {
    const box = repository({ "sub/b.txt": "b\n" });
    box.ok("cd", "sub");
    expect(box.ok("worktree", "first")).toBe(`${box.pool}/first`);
    box.ok("-c", `touch new && ${COMMIT} && cd sub`);
    expect(box.ok("worktree", "second")).toBe(`${box.pool}/second`);
    expect(box.ok("-c", "git status --porcelain; ls")).toBe("a.txt\nnew\nsub");
    expect(box.ok("worktree", "main")).toBe(box.ws);
    expect(box.ok("status", "--line")).toBe(`${box.ws} (main)`);
  });

  test("takes any name that git accepts, and keeps similar ones apart", () => {
    const box = repository();
    const names = ["feat/x", "feat-x", "a'b$(c)", "é日本", "123", `${"x".repeat(200)}/${"y".repeat(200)}`];
    const trees = names.map((name) => box.ok("worktree", name));
    expect(trees.map((cwd) => box.git("branch", "--show-current", { cwd }))).toEqual(names);
  });

  test("follows a branch that is only on a remote, and starts a new one at --from", () => {
    const box = repository();
    box.git("clone", "-q", box.ws, box.other);
    box.git("branch", "theirs");
    box.git("commit", "-q", "--allow-empty", "-m", "later");
    box.git("fetch", "-q", { cwd: box.other });
    box.ok("cd", box.other);
    const cwd = box.ok("worktree", "theirs");
    expect(box.git("rev-parse", "--abbrev-ref", "@{upstream}", { cwd })).toBe("origin/theirs");
    expect(box.git("log", "-1", "--format=%s", { cwd: box.ok("worktree", "new", "--from", "origin/main") })).toBe(
      "later",
    );
  });

  test("sessions that ask at once get the same one", async () => {
    const box = repository();
    const children = [1, 2, 3, 4].map((id) => box.start("worktree", "same", { env: { CDSH_SESSION: `s${id}` } }));
    expect(await Promise.all(children.map(({ stdout }) => stdout.text()))).toEqual(Array(4).fill(`${box.pool}/same\n`));
  });

  test("runs nothing that the repository configures, and says what that leaves unfiltered", () => {
    const box = repository({ ".gitattributes": "a.txt filter=f\n" });
    const spy = box.write("spy", `#!/bin/sh\ntouch ${box.root}/ran\ncat\n`, 0o755);
    for (const hook of ["post-checkout", "reference-transaction", "post-index-change"])
      symlinkSync(spy, `${box.mkdir("ws/.git/hooks")}/${hook}`);
    for (const key of ["filter.f.smudge", "filter.f.clean", "core.fsmonitor"]) box.git("config", key, spy);
    box.write("ws/.worktreeinclude", "*\n");
    expect(box.cdsh("worktree", "safe").stderr).toContain("unfiltered: a.txt");
    expect(existsSync(`${box.root}/ran`)).toBe(false);
  });

  test("copies the ignored files that are named, and nothing from outside", () => {
    const box = repository({ ".gitignore": "*.env\nbig\n", ".worktreeinclude": "\ufeff*.env\r\nplain\r\n" });
    for (const name of ["a.env", "sub/b.env", "big", "plain"]) box.write(`ws/${name}`, "x", 0o600);
    symlinkSync(box.write("other/secret", "x"), `${box.ws}/out.env`);
    symlinkSync("a.env", `${box.ws}/in.env`);
    expect(box.cdsh("worktree", "w").stderr).toContain("lead outside the project: out.env");
    expect(box.ok("-c", "ls -d * sub/*").split("\n")).toEqual(["a.env", "a.txt", "in.env", "sub", "sub/b.env"]);
    expect(lstatSync(`${box.pool}/w/a.env`).mode & 0o777).toBe(0o600);
  });

  test.each([[["a..b"]], [["HEAD"]], [["x", "--from", "nowhere"]], [["main/below"]]])("%j leaves nothing", (args) => {
    const box = repository();
    expectRefusal(box.cdsh("worktree", ...args), 1, args.at(-1));
    expect([box.git("branch"), box.leftovers(), box.where()]).toEqual(["* main", [], box.ws]);
  });

  test("a write that fails leaves nothing", () => {
    const box = repository({ large: "x".repeat(1 << 20) });
    expectRefusal(box.call(["sh", "-c", "ulimit -f 100; cdsh worktree w"]), 1, "was not made");
    expect([box.git("branch"), box.leftovers()]).toEqual(["* main", []]);
  });

  test.each(["read-tree", "worktree"])("killed after git %s, it is made whole by the next call", async (verb) => {
    const box = repository();
    const git = `#!/bin/sh\n/usr/bin/git "$@"; s=$?; case " $* " in *" ${verb} "*) kill -9 $PPID;; esac; exit $s\n`;
    box.write("bin/git", git, 0o755);
    expect(box.cdsh("worktree", "w").code).toBe("SIGKILL");
    rmSync(`${box.bin}/git`);
    if (verb === "read-tree") await until(() => box.leftovers().length === 0, "the scratch folder's removal");
    expect(box.ok("worktree", "w")).toBe(`${box.pool}/w`);
    expect([box.ok("-c", "git status --porcelain; ls"), box.leftovers()]).toEqual(["a.txt", ["w"]]);
  });

  test("a deleted worktree is made again, and a forged one is not entered", () => {
    const box = repository();
    rmSync(box.ok("worktree", "w"), { recursive: true });
    expect(box.ok("worktree", "w")).toBe(`${box.pool}/w`);
    box.git("init", "-q", { cwd: box.other });
    box.write("ws/.git/worktrees/w/gitdir", `${box.other}/.git\n`);
    expectRefusal(box.cdsh("worktree", "w", TWO), 1, "not a worktree of this repository");
  });

  test("a folder that holds anything else is not taken for the pool", () => {
    const box = repository();
    box.write("home/trees/ws/notes.txt", "");
    box.write("home/.config/cdsh/config.toml", 'worktreeDir = "~/trees"');
    expect(box.ok("worktree", "w")).toBe(`${box.home}/trees/ws-2/w`);
  });
});

describe.if(process.platform === "linux")("a guard", () => {
  test("--caches goes by each manager's variable, and never grants what holds the project", () => {
    const box = repository();
    const env = { npm_config_cache: box.mkdir("cache"), PIP_CACHE_DIR: box.root };
    box.ok("guard", "set", "--write", "sub", "--caches", { env });
    expect(["cache", "ws"].map((folder) => box.sh(`touch ${box.root}/${folder}/x`).code)).toEqual([0, 1]);
  });

  test("holds between the worktrees inside a bare repository, later ones included", () => {
    const box = repository();
    const cwd = `${box.root}/shop.git`;
    box.git("clone", "-q", "--bare", box.ws, cwd);
    box.git("worktree", "add", "-q", "a", { cwd });
    box.ok("cd", `${cwd}/a`);
    box.ok("guard", "set", "--worktree");
    box.git("worktree", "add", "-q", "b", { cwd });
    box.ok("-c", `touch new && ${COMMIT}`);
    expect(box.sh(`touch ${cwd}/b/stray`).code).toBe(1);
  });
});

describe("worktrees = true", () => {
  function forge(box) {
    box.git("init", "-q", { cwd: box.other });
    box.write("ws/.git/worktrees/forged/gitdir", `${box.other}/.git\n`);
    box.git("worktree", "add", "-q", `${box.root}/beside`);
    box.write("home/.config/cdsh/config.toml", "worktrees = true");
  }

  test.each(["codex", "gemini"])("%s is started with the pool and real worktrees only", (host) => {
    const box = repository();
    forge(box);
    box.write(`bin/${host}`, '#!/bin/sh\necho "$@"\n', 0o755);
    const line = box.ok("run", "--", host);
    expect([box.pool, `${box.root}/beside`, box.other].map((path) => line.includes(path))).toEqual([true, true, false]);
  });

  test("Claude Code's grant is undone by --remove, and the user's own entries stay", () => {
    const claude = repository({}, new ClaudeStandIn());
    forge(claude);
    claude.write("home/.claude/settings.json", '{"statusLine":{"type":"command","command":"mine"}}');
    const local = claude.write("ws/.claude/settings.local.json", '{"permissions":{"additionalDirectories":["/mine"]}}');
    const before = readFileSync(local, "utf8");
    claude.ok("init", "claude");
    expect(readFileSync(`${claude.home}/.claude/settings.json`, "utf8")).toContain('"mine"');
    claude.before("Bash", { command: "true" });
    const { permissions } = JSON.parse(readFileSync(local, "utf8"));
    expect(permissions.additionalDirectories).toEqual(["/mine", `${claude.root}/beside`]);
    claude.ok("init", "claude", "--remove");
    expect(readFileSync(local, "utf8")).toBe(before);
  });
});
