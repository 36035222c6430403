import { beforeEach, describe, expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { CDSH, expectRefusal, Scratch } from "../../support/scratch.js";

let box;
beforeEach(() => {
  box = new Scratch();
});

describe.each(["bash", "zsh"].filter((name) => Bun.which(name)))("%s", (shell) => {
  beforeEach(() => {
    box.env.CDSH_SHELL = shell;
  });

  test.each([
    "cd sub",
    "true && cd sub # there",
    "pushd sub >/dev/null",
    "cd sub || exit",
    "d=sub; unset HOME PATH CDSH_SESSION; cd $d",
    "cat <<E >/dev/null; cd sub\nx\nE",
  ])("%j moves, and says so once", (command) => {
    expect(box.sh(command)).toEqual({ code: 0, stdout: "", stderr: `cdsh: now in ${box.sub}\n` });
    expect(box.sh("pwd")).toEqual({ code: 0, stdout: `${box.sub}\n`, stderr: "" });
  });

  test.each([
    "cd sub && ls",
    "(cd sub)",
    "true | cd sub",
    "false && cd sub",
    "cd sub && cd missing",
    "cd sub; true || cd deep",
    "cd sub &",
  ])("%j is a visit", (command) => {
    expect(box.sh(command).stderr).not.toContain("cdsh:");
    expect(box.where()).toBe(box.ws);
  });

  test("cd - toggles across calls, and can be a visit", () => {
    box.ok("-c", "cd sub");
    box.ok("-c", "cd deep");
    expect(box.ok("-c", "cd - >/dev/null && pwd")).toBe(box.sub);
    for (const expected of [box.sub, box.deep]) {
      box.ok("-c", "cd -");
      expect(box.where()).toBe(expected);
    }
  });

  test.each([
    ["cd sub && true", 0],
    ["set -eu; cd sub; false", 1],
    ["trap : EXIT; cd sub; exit 7", 7],
    ["cd sub; exec true", 0],
    ["go() { cd sub; }; go; (go 2>/dev/null; cd deep)", 0],
    ["echo 'cd sub; exit 3' > ../s; . ../s", 3],
    ["eval 'cd sub'; false", 1],
    ["trap : EXIT; go() { cd $1; }; go sub; (go deep)", 0],
  ])("in mode always, %j moves", (command, code) => {
    expect(box.sh(command, { env: { CDSH_FOLLOW: "always" } })).toMatchObject({
      code,
      stderr: `cdsh: now in ${box.sub}\n`,
    });
    expect(box.where()).toBe(box.sub);
  });

  test("in mode always, a function from a start-up file moves, and a round trip does not", () => {
    const env = { CDSH_FOLLOW: "always", BASH_ENV: box.write("home/.zshenv", "go() { cd sub; }\n"), SHLVL: "3" };
    expect(box.sh("cd sub; cd ..", { env }).stderr).toBe("");
    box.ok("-c", "go", { env });
    expect(box.where()).toBe(box.sub);
  });

  test("in mode never, only cdsh cd moves", () => {
    const env = { CDSH_FOLLOW: "never" };
    box.ok("-c", "cd sub", { env });
    expect(box.where()).toBe(box.ws);
    box.ok("-c", "cdsh cd sub", { env });
    expect(box.where()).toBe(box.sub);
  });

  test.each(["last", "always"])("traps and statuses are the real shell's in mode %s", (CDSH_FOLLOW) => {
    const traps = ["", "set -e; ", "trap 'echo exit $?; echo e >&2' EXIT; ", "trap 'echo err $?' ERR; "];
    for (const command of traps.flatMap((trap) => [
      `${trap}cd ${box.sub}`,
      `${trap}cd /missing`,
      `${trap}cd /missing || cd /`,
    ])) {
      const ours = box.sh(command, { env: { CDSH_FOLLOW } });
      expect({ command, ...ours, stderr: ours.stderr.replace(/^cdsh: .*\n/gm, "") }).toEqual({
        command,
        ...box.call([shell, "-c", command]),
      });
    }
  });

  test("the trace shows the command and nothing of cdsh's", () => {
    const real = box.call([shell, "-xc", "true; cd sub"]).stderr;
    expect(box.cdsh("-xc", "true; cd sub").stderr).toBe(`${real}cdsh: now in ${box.sub}\n`);
  });

  test.each(["it's", "$(touch planted)", "-n", "two\nlines", "\x1b[2J", "東京"])("the name %j stays text", (name) => {
    const target = box.mkdir(`ws/${name}`);
    box.env.CDSH_SESSION = name;
    expect(box.sh('cd "$T"', { env: { T: target } }).stderr).toMatch(/^cdsh: now in [^\n\x1b]*\n$/);
    const firstLine = box.ok("-c", "echo $LINENO", { env: { CDSH_SESSION: null } });
    expect(box.ok("-c", "cd ..; echo $LINENO", { env: { CDSH_FOLLOW: "always" } })).toBe(firstLine);
    expect(box.ok("-c", "echo $LINENO; cd - >/dev/null")).toBe(firstLine);
    expect(box.where()).toBe(target);
    expect([box.ws, target].some((folder) => existsSync(`${folder}/planted`))).toBe(false);
  });
});

test("the host's own OLDPWD is not the session's previous directory", () => {
  expect(box.sh("cd -", { env: { OLDPWD: box.other, CDSH_SHELL: "bash" } }).code).toBe(1);
  box.sh("cd -", { env: { OLDPWD: box.other } });
  expect(box.where()).toBe(box.ws);
});

test("a cd that fails because the session is there already gets a hint", () => {
  box.ok("-c", "cd sub");
  for (const command of ["cd sub", "cd sub && ls"]) expectRefusal(box.sh(command), 1, `already in ${box.sub}`);
  expectRefusal(box.cdsh("cd", "sub"), 1, `already in ${box.sub}`);
});

test("a visit to a new directory or another checkout says that the session stays", () => {
  const tree = box.worktree();
  for (const command of ["mkdir new && cd new && true", `cd ${tree} && true`]) {
    expect(box.sh(command).stderr).toMatch(new RegExp(`^cdsh: .* the session stays in ${box.ws}\n$`));
  }
  expect(box.sh(`cd ${box.other} && true`).stderr).toBe("");
});

test.each(["last", "always"])("a slow call undoes nothing in mode %s", async (CDSH_FOLLOW) => {
  const slow = box.start("-c", `echo started; read -r; cd ${box.other}`, { env: { CDSH_FOLLOW } });
  await slow.stdout.getReader().read();
  box.ok("-c", "cd sub");
  slow.stdin.write("\n");
  await slow.stdin.end();
  expect(await slow.stderr.text()).toContain(`stays in ${box.sub}`);
  expect(box.where()).toBe(box.sub);
});

test("a shell inside a command is left alone, unless it names another session", () => {
  symlinkSync(CDSH, `${box.bin}/bash`);
  box.ok("cd", "sub");
  box.ok("cd", box.other, { env: { CDSH_SESSION: "two" } });
  const inside = (command) => box.ok("-c", `cd ${box.ws} && ${command}`, { env: { CDSH_WORKDIR: "deep" } });
  expect(inside("bash -c 'pwd; cd /'; echo \"[$CDSH_WORKDIR]\"")).toBe(`${box.ws}\n[]`);
  expect(inside("CDSH_SESSION=two bash -c pwd")).toBe(box.other);
  expect(inside("PI_SESSION_ID=inner cdsh status")).toContain("inner (pi)");
  expect(box.where()).toBe(box.sub);
});

test("--session reaches the cdsh commands inside", () => {
  box.ok("--session", "two", "-c", "cdsh cd sub");
  expect([box.where(), box.where({ env: { CDSH_SESSION: "two" } })]).toEqual([box.ws, box.sub]);
});

test.if(process.platform === "linux")(
  "a directory whose name is not UTF-8 can be visited, and is refused as a target",
  () => {
    expect(box.sh("mkdir $'\\xff' && cd $'\\xff' && true").code).toBe(0);
    expectRefusal(box.sh("cd $'\\xff'"), 1, "UTF-8");
    expect(box.where()).toBe(box.ws);
  },
);

test("run gives any agent cdsh as its shell, and a fresh id", () => {
  box.ok("cd", box.other);
  const agent = '$SHELL -c "cd sub"; bash -c pwd; cdsh status --json';
  const runs = [1, 2].map(() => box.ok("run", "--", "bash", "-c", agent, { env: { PI_SESSION_ID: "outer" } }));
  for (const output of runs) expect(output).toStartWith(`${box.sub}\n{\n  "session": "run-`);
  expect(runs[0]).not.toBe(runs[1]);
  expectRefusal(box.cdsh("run", "--", "missing-agent"), 127, "missing-agent");
});
