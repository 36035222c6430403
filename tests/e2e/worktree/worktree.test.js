import { describe, expect, test } from "bun:test";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { VirtualTerminal } from "../../../scripts/support/virtual-terminal.ts";
import { ClaudeStandIn } from "../../support/claude.js";
import { Scratch } from "../../support/scratch.js";

const COMMIT = "git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm work";

function repository(files = {}, box = new Scratch()) {
  box.git("init", "-q", "-b", "main");
  for (const [name, text] of Object.entries({ "a.txt": "a\n", ...files })) box.write(`ws/${name}`, text);
  box.git("add", "-A");
  box.git("commit", "-qm", "start");
  box.pool = `${box.home}/worktrees/ws`;
  return box;
}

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

describe("access, with no configuration", () => {
  function forge(box) {
    box.git("init", "-q", { cwd: box.other });
    box.write("ws/.git/worktrees/forged/gitdir", `${box.other}/.git\n`);
    box.git("worktree", "add", "-q", `${box.root}/beside`);
  }

  test.each(["codex", "gemini"])("%s is started with the pool and real worktrees only", (host) => {
    const box = repository();
    forge(box);
    box.write(`bin/${host}`, '#!/bin/sh\necho "$@"\n', 0o755);
    box.write(
      "home/.codex/config.toml",
      "[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true\n",
    );
    const line = box.ok("run", "--", host);
    expect([box.pool, `${box.root}/beside`, box.other].map((path) => line.includes(path))).toEqual([true, true, false]);
  });

  test("Claude Code's grant is undone by --remove, and the user's own entries stay", () => {
    const claude = repository({}, new ClaudeStandIn());
    forge(claude);
    claude.write("home/.claude/settings.json", '{"statusLine":{"type":"command","command":"mine"}}');
    const local = claude.write(
      "ws/.claude/settings.local.json",
      '{"permissions":{"additionalDirectories":["/mine"],"deny":["Read(/vault/**)","Read(./.env)","Edit(//etc/**)"]}}',
    );
    const before = readFileSync(local, "utf8");
    claude.ok("init", "claude");
    expect(readFileSync(`${claude.home}/.claude/settings.json`, "utf8")).toContain('"mine"');
    claude.before("Bash", { command: "true" });
    const { permissions } = JSON.parse(readFileSync(local, "utf8"));
    expect(permissions.additionalDirectories).toEqual(["/mine", `${claude.root}/beside`]);
    expect(permissions.deny.slice(3)).toEqual([`Read(/${claude.root}/beside/vault/**)`]);
    claude.ok("init", "claude", "--remove");
    expect(readFileSync(local, "utf8")).toBe(before);
  });

  test.each(["relinked", "beside", "far"])("Claude Code's grant is undone in a renamed project: %s", (how) => {
    const claude = repository({}, new ClaudeStandIn());
    forge(claude);
    claude.ok("init", "claude");
    claude.before("Bash", { command: "true" });
    const cwd = `${how === "far" ? claude.home : claude.root}/renamed`;
    renameSync(claude.ws, cwd);
    const granted = () => claude.call(["grep", "-rle", "additionalDirectories", "-e", "Added by cdsh"], { cwd }).stdout;
    expect(granted()).not.toBe("");
    if (how === "relinked") claude.ok("relink", claude.ws, "--yes", { cwd });
    const { stderr } = claude.cdsh("init", "claude", "--remove", { cwd: "/" });
    expect(stderr.includes(`${claude.ws} is gone`)).toBe(how === "far");
    if (how === "far") claude.ok("init", "claude", "--remove", { cwd });
    expect(granted()).toBe("");
  });
});

test("an edit counts although core.ignoreStat hides it from git", () => {
  const box = repository();
  const user = { env: { CDSH_SESSION: null } };
  box.git("config", "core.ignoreStat", "true");
  const tree = box.ok("worktree", "task", user);
  writeFileSync(`${tree}/a.txt`, "precious\n");
  expect(JSON.parse(box.ok("worktree", "list", "--json", user))[1].changed).toBe(1);
  expect(box.ok("worktree", "diff", "task", user)).toContain("+precious");
  box.ok("worktree", "remove", "--merged", "--yes", user);
  expect(box.cdsh("worktree", "remove", "task", "--yes", user).code).toBe(1);
  expect(readFileSync(`${tree}/a.txt`, "utf8")).toBe("precious\n");
});

test("a shell is told that its folder is gone only when it was in the worktree", async () => {
  const box = repository();
  for (const [name, isInside] of [
    ["a", false],
    ["b", true],
  ]) {
    const tree = box.ok("worktree", name);
    const terminal = new VirtualTerminal(["/bin/sh", "-c", `cdsh worktree remove ${name} --yes; echo over; read x`], {
      cwd: isInside ? tree : box.ws,
      env: box.environment(),
      columns: 200,
      rows: 20,
    });
    await terminal.see(/^over$/m);
    expect(terminal.text.includes("folder is gone"), terminal.text).toBe(isInside);
    await terminal.close();
  }
});
