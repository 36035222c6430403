import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { bash, CLAUDE, ClaudeRig, cdTool, edit, read, subagent, write } from "./claude-rig.js";
import { outside, tool } from "./rig.js";

const NOTICE = "The working directory is";

describe("the directory", () => {
  test("the shell and the file tools follow a cd, with `cd -`, history and one notice a change", async () => {
    const rig = new ClaudeRig();
    await rig.turn([
      bash("cd sub"),
      write("a"),
      read("f.txt"),
      edit("f.txt"),
      bash("cd deep; exit 3"),
      bash("cd ..", { run_in_background: true }),
      bash("touch b"),
      bash("cd -"),
      bash("touch c; cd .."),
    ]);
    expect(["a", "b", "c"].map((name) => rig.foldersWith(name))).toEqual([[rig.sub], [rig.deep], [rig.sub]]);
    expect([rig.text("ws/f.txt"), rig.text("ws/sub/f.txt")]).toEqual(["old in ws.\n", "new in ws/sub.\n"]);
    const history = JSON.parse(rig.own("history", "--json")).map(({ directory }) => directory);
    expect(history).toEqual([rig.ws, rig.sub, rig.deep, rig.sub]);
    const results = rig.results();
    expect(results.slice(0, 5).map((result) => result.includes(NOTICE))).toEqual([true, false, false, false, true]);
    expect(results[4]).toContain("Exit code 3");
    expect(results[8]).toContain("no longer apply");
    expect(rig.sessions()).toMatchObject([{ session: rig.id, host: "claude", workspace: rig.ws, override: null }]);
  });

  test("after a resume, file tools are re-based until a command brings the host along", async () => {
    const rig = new ClaudeRig();
    await rig.turn([bash("cd sub"), read(join(rig.ws, "f.txt"))]);
    await rig.resume([
      read("f.txt"),
      write("a"),
      write(join(rig.ws, "b")),
      edit("f.txt"),
      tool("Glob", { pattern: "f.*" }),
      bash("touch c"),
      edit("f.txt"),
    ]);
    const [reading, , , editing, globbing] = rig.results();
    expect(reading).toContain("old in ws/sub.");
    expect(editing).toContain(`Use the absolute path, ${rig.sub}/f.txt`);
    expect(globbing).toContain(`${rig.sub}/f.txt`);
    expect(["a", "b", "c"].map((name) => rig.foldersWith(name))).toEqual([[rig.sub], [rig.ws], [rig.sub]]);
    expect([rig.text("ws/f.txt"), rig.text("ws/sub/f.txt")]).toEqual(["old in ws.\n", "new in ws/sub.\n"]);
  });

  test("the cd tool and the user's `cdsh cd` move both", async () => {
    const rig = new ClaudeRig();
    await rig.turn([
      cdTool({ path: "sub" }),
      write("a"),
      bash("touch b"),
      outside(`cdsh cd deep --session ${rig.id}`),
      bash("touch c"),
      bash("cdsh cd -"),
      write("d"),
      cdTool({}),
    ]);
    const places = ["a", "b", "c", "d"].flatMap((name) => rig.foldersWith(name));
    expect(places).toEqual([rig.sub, rig.sub, rig.deep, rig.sub]);
    expect(rig.results().at(-1)).toContain(`${rig.sub} (from the override)`);
  });

  test("outside the allowed directories, shell and file tools stay together, and the model hears what to allow", async () => {
    const rig = new ClaudeRig();
    await rig.turn([
      bash("cd sub"),
      bash("cd ../../other"),
      bash("touch a"),
      write("b"),
      cdTool({ path: rig.other }),
      bash("touch c"),
      write("d"),
    ]);
    const places = ["a", "b", "c", "d"].flatMap((name) => rig.foldersWith(name));
    expect(places).toEqual([rig.ws, rig.ws, rig.other, rig.other]);
    for (const step of [1, 5]) expect(rig.results()[step]).toContain(`/add-dir ${rig.other}`);
  });

  test("a deleted directory refuses work until a cd", async () => {
    const rig = new ClaudeRig();
    await rig.turn([
      bash("cd sub"),
      outside(`rm -r ${rig.sub}`),
      bash("touch a"),
      bash("touch a"),
      write("a"),
      bash(`cd ${rig.ws}`),
      bash("touch b"),
    ]);
    expect([rig.foldersWith("a"), rig.foldersWith("b")]).toEqual([[], [rig.ws]]);
    for (const step of [2, 3]) expect(rig.results()[step]).toContain(`${rig.sub} no longer exists`);
  });

  test("the host's own worktrees are followed", async () => {
    const rig = new ClaudeRig();
    rig.git("commit", "-q", "--allow-empty", "-m", "start");
    const steps = [
      subagent("kid", { isolation: "worktree" }),
      bash("cd sub"),
      tool("EnterWorktree", { name: "w" }),
      bash("touch b"),
      tool("ExitWorktree", { action: "keep" }),
      bash("touch c"),
    ];
    await rig.turn(steps, { scripts: { kid: [bash("touch a")] } });
    expect(rig.foldersWith("a")).toEqual([expect.stringContaining("/.claude/worktrees/agent-")]);
    expect([rig.foldersWith("b"), rig.foldersWith("c")]).toEqual([[join(rig.ws, ".claude/worktrees/w")], [rig.sub]]);
    expect(rig.standing()).toMatchObject({ workspace: rig.ws, override: rig.sub });
  });

  test("with zsh as the user's shell", async () => {
    const rig = new ClaudeRig({ env: { CLAUDE_CODE_SHELL: Bun.which("zsh") } });
    await rig.turn([
      bash("cd sub"),
      bash("cd deep; false"),
      bash("cd -"),
      cdTool({ path: "-" }),
      bash("cd - && touch a$ZSH_NAME"),
    ]);
    expect(rig.foldersWith("azsh")).toEqual([rig.sub]);
    expect(rig.standing().override).toBe(rig.sub);
  });
});

describe("other agents", () => {
  test("a subagent starts from a snapshot, moves alone, and its record ends with it", async () => {
    const rig = new ClaudeRig();
    const kid = [bash("touch a"), bash("cd deep"), bash("touch b"), write("c"), bash("cdsh session list --json")];
    await rig.turn([bash("cd sub"), subagent("kid"), bash("touch d"), bash("cdsh session list --json")], {
      scripts: { kid },
    });
    const places = ["a", "b", "c", "d"].flatMap((name) => rig.foldersWith(name));
    expect(places).toEqual([rig.sub, rig.deep, rig.deep, rig.sub]);
    expect(rig.requests("kid")[0]).toContain(NOTICE);
    expect(rig.results("kid").at(-1)).toContain(`${rig.id}/`);
    expect(rig.results().at(-1)).not.toContain(`${rig.id}/`);
  });

  test("an agent started from inside a command gets its own session", async () => {
    const rig = new ClaudeRig();
    const inner = `${CLAUDE} -p "script:inner" --model claude-sonnet-4-5 --allowedTools Bash`;
    const scripts = { inner: [bash("cd deep"), bash("touch a")] };
    await rig.turn([bash("cd sub"), bash(inner), bash("touch b")], { scripts, env: { CDSH_SESSION: "named" } });
    expect([rig.foldersWith("a"), rig.foldersWith("b")]).toEqual([[rig.deep], [rig.sub]]);
    expect(
      rig
        .sessions()
        .map(({ workspace, override }) => [workspace, override])
        .sort(),
    ).toEqual([
      [rig.ws, rig.sub],
      [rig.sub, rig.deep],
    ]);
  });
});

describe("permissions", () => {
  const permissions = {
    allow: ["Agent", "Bash(touch:*)", "Bash(mkdir exact)"],
    deny: ["Bash(rm:*)", "Read(./sub/deep/key)"],
  };
  const attempts = [
    bash("touch a"),
    bash("mkdir exact"),
    bash("git status"),
    bash("rm f.txt"),
    bash("mkdir asked"),
    write("asked"),
  ];

  function expectSameVerdicts(rig, results) {
    expect([rig.foldersWith("a"), rig.foldersWith("exact"), rig.foldersWith("asked")]).toEqual([
      [rig.sub],
      [rig.sub],
      [],
    ]);
    expect(rig.foldersWith("f.txt")).toHaveLength(3);
    expect(results.join()).toContain("On branch main");
    expect(results.join()).toContain("rm f.txt has been denied");
  }

  test("allowed commands need no prompt, denied ones stay denied, and nothing else is approved", async () => {
    const rig = new ClaudeRig({ permissions });
    await rig.turn([bash("cd sub"), ...attempts, cdTool({ path: "deep" })], { args: [] });
    expectSameVerdicts(rig, rig.results());
    expect(rig.standing().override).toBe(rig.sub);
  });

  test("the same holds for a subagent that has left the host's directory", async () => {
    const rig = new ClaudeRig({ permissions: { ...permissions, deny: ["Bash(rm:*)", "Read(./.env)"] } });
    await rig.turn([subagent("kid")], {
      args: [],
      scripts: { kid: [bash("cd sub"), ...attempts, bash("cd .."), bash("touch b")] },
    });
    expectSameVerdicts(rig, rig.results("kid"));
    expect(rig.foldersWith("b")).toEqual([rig.ws]);
  });

  test("rules about paths judge where a command really runs", async () => {
    const rig = new ClaudeRig({ permissions: { ...permissions, defaultMode: "acceptEdits" } });
    rig.write("ws/sub/deep/key", "the secret");
    const move = (directory) => outside(`cdsh cd ${directory} --session ${rig.id}`);
    await rig.turn([move(rig.deep), bash("cat key"), read("key"), move(rig.other), bash("mkdir a"), write("a")], {
      args: [],
    });
    expect(rig.requests().at(-1)).not.toContain("the secret");
    expect(rig.foldersWith("a")).toEqual([]);
    expect(rig.results()).toEqual(Array(4).fill(expect.not.stringContaining("cdsh: cannot")));
  });

  test("`cd -` does not reach outside the project unasked", async () => {
    const rig = new ClaudeRig();
    const there = outside(`cdsh cd ${rig.other} --session ${rig.id}; cdsh cd - --session ${rig.id}`);
    await rig.turn([there, bash("cd - && cat f.txt"), bash("cd sub"), bash("cd - && cat f.txt")], { args: [] });
    expect(rig.results()[0]).toContain(rig.other);
    expect(rig.requests().at(-1)).not.toContain("old in other.");
    expect(rig.results()[2]).toContain("old in ws.");
  });
});

describe("confinement", () => {
  const guarded = (rig) => outside(`cdsh guard set --write ${rig.sub} --read ${rig.ws} --session ${rig.id}`);

  test("the guard holds commands, file tools and subagents, and a cd still works", async () => {
    const rig = new ClaudeRig();
    const attempts = [bash(`touch ${rig.ws}/no`), write(join(rig.ws, "no")), read(join(rig.other, "f.txt"))];
    const kid = [...attempts, bash("cd deep"), bash("touch c")];
    const steps = [guarded(rig), ...attempts, bash("cd sub"), bash("touch a"), write("b"), subagent("kid")];
    await rig.turn(steps, { scripts: { kid } });
    expect(["no", "a", "b", "c"].map((name) => rig.foldersWith(name))).toEqual([[], [rig.sub], [rig.sub], [rig.deep]]);
    for (const results of [rig.results(), rig.results("kid")]) {
      expect(results[0]).toContain("Permission denied");
      expect(results[2]).toContain("the guard does not allow reading");
    }
    expect(rig.results()[4]).not.toContain("Exit code");
  });

  test("in the host's sandbox, where state is read-only, moves still stick and the guard still holds", async () => {
    const rig = new ClaudeRig({ sandbox: { enabled: true, failIfUnavailable: true } });
    const kid = [
      bash("cd deep"),
      bash("touch b"),
      bash("seq 100000; cd .."),
      bash("touch c"),
      bash("cd ..; false"),
      bash("touch d"),
    ];
    const steps = [
      bash(`touch ${rig.state}/no`),
      bash("cd sub"),
      write("a"),
      subagent("kid"),
      bash("cdsh cd deep"),
      guarded(rig),
      bash(`touch e ${rig.ws}/no`),
      bash("cd -"),
      bash("touch f"),
    ];
    await rig.turn(steps, { scripts: { kid } });
    const places = ["a", "b", "c", "d", "e", "f", "no"].flatMap((name) => rig.foldersWith(name));
    expect(places).toEqual([rig.sub, rig.deep, rig.sub, rig.ws, rig.deep, rig.sub]);
    expect(rig.results()[0]).toContain("Read-only file system");
    expect(rig.results("kid")[0]).not.toContain("cdsh-move");
  });

  test("with read-only state, the host works as it does by itself", async () => {
    const rig = new ClaudeRig();
    const launcher = ["sh", "-c", `mount --bind -o ro ${rig.state} ${rig.state} && "$@"`, "-"];
    const steps = [bash("cd sub"), bash("touch a"), write("b"), subagent("kid"), cdTool({ path: "/" })];
    await rig.turn(steps, { launcher, scripts: { kid: [bash("touch c"), write("d")] } });
    expect(["a", "b", "c", "d"].flatMap((name) => rig.foldersWith(name))).toEqual(Array(4).fill(rig.sub));
    expect(rig.results().at(-1)).toContain("was not saved");
  });
});
