import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { ClaudeRig } from "./claude-rig.js";
import { CLAUDE, tools } from "./hosts/claude.js";
import { outside, tool } from "./lab.js";

const { shell: bash, read, write, edit, cd: cdTool, subagent } = tools;

describe("the directory", () => {
  test("any cd of a command moves the session, even in one that fails, but not in the background", async () => {
    const rig = new ClaudeRig();
    const [failing, background] = [bash("cd sub/deep; exit 3"), bash("cd ..", { run_in_background: true })];
    await rig.turn([failing, background, bash("touch a"), bash("cd .. && touch b"), write("c")]);
    expect(rig.places("a", "b", "c")).toEqual([rig.deep, rig.sub, rig.sub]);
    expect(rig.resultOf(failing)).toContain("Exit code 3");
    expect(rig.noticesBefore(background)).toEqual([rig.deep]);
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

  test("the cd tool and `cdsh cd` move both", async () => {
    const rig = new ClaudeRig();
    await rig.turn([
      cdTool({ path: "sub" }),
      write("a"),
      bash("touch b"),
      bash(`cdsh cd deep`),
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

  test("the host's own worktrees are followed", async () => {
    const rig = new ClaudeRig();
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

  test("a dropped `cd` does not send a command to the worktree, and a visit moves nothing", async () => {
    const rig = new ClaudeRig();
    const dropped = bash(`cd ${rig.ws} && touch a`);
    // A write to the checkout that was left is stopped once.
    const visit = bash(`cd ${rig.ws}/. && touch b`);
    const steps = [dropped, visit, visit, bash("touch c"), write("d")];
    await rig.turn([cdTool({ worktree: "fix" }), ...steps]);
    const tree = join(rig.home, "worktrees/ws/fix");
    expect(rig.resultOf(dropped)).toContain("not run");
    expect([rig.places("a", "b"), rig.standing().directory]).toEqual([[rig.ws], tree]);
    expect(rig.call(["ls", tree]).stdout).toBe("c\nd\n");
  });

  test("subagents that start their own at the same time pass on their own directories", async () => {
    const rig = new ClaudeRig();
    const spawning = (place, script) => [cdTool({ path: place }), subagent(script)];
    const scripts = {
      a: spawning("sub", "c"),
      b: spawning("sub/deep", "d"),
      // A first call is stopped if cdsh has taken the wrong agent for the parent.
      c: [bash("touch c"), bash("touch c")],
      d: [bash("touch d"), bash("touch d")],
    };
    const waiting = bash(
      "until [ -e sub/c ] || [ -e sub/deep/c ] && [ -e sub/deep/d -o -e sub/d ]; do sleep 0.1; done",
    );
    const inBackground = { run_in_background: true };
    await rig.turn([subagent("a", inBackground), subagent("b", inBackground), waiting], { scripts });
    rig.expectPlaces({ c: rig.sub, d: rig.deep });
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
    await rig.turn([bash("cd sub"), ...attempts], { args: [] });
    expectSameVerdicts(rig, rig.results());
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
    const move = (directory) => outside(`CLAUDE_CODE_SESSION_ID=${rig.id} cdsh cd ${directory}`);
    await rig.turn([move(rig.deep), bash("cat key"), read("key"), move(rig.other), bash("mkdir a"), write("a")], {
      args: [],
    });
    expect(rig.requests().at(-1)).not.toContain("the secret");
    expect(rig.foldersWith("a")).toEqual([]);
    expect(rig.results()).toEqual(Array(4).fill(expect.not.stringContaining("cdsh: cannot")));
  });

  test("`cd -` does not reach outside the project unasked", async () => {
    const rig = new ClaudeRig();
    const there = outside(`export CLAUDE_CODE_SESSION_ID=${rig.id}; cdsh cd ${rig.other}; cdsh cd -`);
    await rig.turn([there, bash("cd - && cat f.txt"), bash("cd sub"), bash("cd - && cat f.txt")], { args: [] });
    expect(rig.results()[0]).toContain(rig.other);
    expect(rig.requests().at(-1)).not.toContain("old in other.");
    expect(rig.results()[2]).toContain("old in ws.");
  });
});

describe("confinement", () => {
  const guarded = (rig) => outside(`cdsh guard set --write ${rig.sub} --read ${rig.ws} --session ${rig.id}`);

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
