import { beforeEach, expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import fc from "fast-check";
import { CodexStandIn } from "../../support/codex.js";

let codex;

beforeEach(() => {
  codex = new CodexStandIn();
});

test("in the workspace, a command that cannot move the session is not touched", () => {
  for (const command of ["ls", "cd sub && ls", "echo cd", "(cd sub)"])
    expect(codex.shell(command).command).toBe(command);
  expect(codex.directory).toBe(codex.ws);
});

test("the hook runs nothing of the command", () => {
  codex.before("Bash", { command: `cd "$(touch ${codex.other}/ran)"` });
  expect(readdirSync(codex.other)).toEqual([]);
});

test.each(["bash", "sh", "zsh"].filter((name) => Bun.which(name)))("%s follows a cd, and goes back", (shell) => {
  const odd = codex.mkdir('ws/it\'s $a "b" \\ é');
  expect(codex.shell("cd it*", { shell }).context).toContain("The working directory is");
  expect(codex.shell("true & pwd; wait", { shell }).stdout).toBe(`${odd}\n`);
  codex.shell("cd ../sub # é", { shell });
  codex.shell("cd -", { shell });
  expect(codex.directory).toBe(odd);
});

test("a command's status, output and move are those of shell mode [slow]", () => {
  const step = fc.constantFrom(
    "cd sub",
    "cd deep",
    "cd ..",
    "cd missing",
    "true",
    "false",
    "pwd",
    "(cd sub)",
    "exit 3",
  );
  const script = fc
    .tuple(fc.array(fc.tuple(step, fc.constantFrom(" && ", " || ", "; ", "\n")), { maxLength: 3 }), step)
    .map(([leading, last]) => leading.flat().join("") + last);
  const env = { CDSH_SESSION: "reference" };
  fc.assert(
    fc.property(script, (command) => {
      codex.user("cd", codex.ws);
      codex.ok("cd", codex.ws, { env });
      const { code, stdout, remark } = codex.shell(command);
      expect(codex.sh(command, { env })).toMatchObject({ code, stdout });
      expect(codex.directory).toBe(remark?.includes("cannot tell") ? codex.ws : codex.ok("pwd", { env }));
    }),
    { numRuns: 60, examples: [["cd sub && true || cd deep"], ["true || cd sub"], ["cd missing || cd sub"]] },
  );
});

test("the follow setting is honoured", () => {
  codex.shell("cd sub", { env: { CDSH_FOLLOW: "never" } });
  expect(codex.directory).toBe(codex.ws);
  codex.shell("cd sub && cd deep && ls; false", { env: { CDSH_FOLLOW: "always" } });
  expect(codex.directory).toBe(codex.deep);
  codex.shell("cd ..; cd deep; ls", { env: { CDSH_FOLLOW: "always" } });
  expect(codex.directory).toBe(codex.deep);
});

test("`cd -` with nowhere to go back to is refused, whatever the host's OLDPWD", () => {
  expect(codex.shell("cd -", { env: { OLDPWD: codex.other } }).denied).toContain("no previous directory");
});

test("a slow call undoes nothing, and another call's output moves nothing", () => {
  const slow = codex.begin("cd sub");
  codex.write("ws/log", slow.stderr);
  codex.shell("cat log");
  expect(codex.directory).toBe(codex.ws);
  codex.user("cd", codex.other);
  expect(slow.finish()).toContain("moved while this command ran");
  expect(codex.directory).toBe(codex.other);
});

test("a workdir wins, but one that may have been relative stops a write once", () => {
  const tree = codex.worktree();
  codex.shell("cd sub");
  expect(codex.shell("pwd")).toMatchObject({ stdout: `${codex.sub}\n`, remark: undefined });
  expect(codex.shell("true || cd deep", { cwd: codex.other }).context).toContain(`stays in ${codex.sub}`);
  const cwd = codex.mkdir("ws/deep");
  expect(codex.shell("touch a", { cwd }).denied).toContain(`is ${cwd} and not ${codex.deep}`);
  expect(codex.shell("touch a", { cwd }).code).toBe(0);
  codex.shell(`cd ${tree}`);
  for (const fields of [{}, { cwd: tree }])
    expect(codex.shell("pwd", fields)).toMatchObject({ stdout: `${tree}\n`, remark: undefined });
  expect(codex.shell("pwd", { cwd: codex.sub }).remark).toContain(`is ${codex.sub} and not ${tree}/sub`);
  expect(codex.shell("make", { cwd: codex.sub }).denied).toContain(`${tree}/sub`);
  expect(codex.shell("make", { cwd: codex.sub }).denied).toBeUndefined();
});

test("a directory that goes between the hook and the shell stops the whole command", () => {
  codex.user("cd", codex.deep);
  const { input } = codex.before("Bash", { command: "true; echo ran" });
  rmSync(codex.deep, { recursive: true });
  expect(codex.call(["bash", "-c", input.command])).toMatchObject({ code: 125, stdout: "" });
});

test("a broken directory lets only the ways out through", () => {
  codex.user("cd", codex.deep);
  rmSync(codex.deep, { recursive: true });
  expect(codex.shell("ls").denied).toContain("no longer exists");
  expect(codex.before("view_image", { path: "a.png" }).denied).toContain("no longer exists");
  expect(codex.shell(`cd ${codex.other} && pwd`).stdout).toBe(`${codex.other}\n`);
  expect(codex.shell("pwd", { cwd: codex.other }).stdout).toBe(`${codex.other}\n`);
  expect(codex.shell("cdsh status").stdout).toContain("broken");
  codex.shell("cd ..");
  expect(codex.directory).toBe(codex.sub);
});

test("a patch given as a command keeps the shape that Codex applies itself", () => {
  const patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: é\n+cd x\n*** End Patch\nEND";
  expect(codex.before("Bash", { command: patch }).input.command).toBe(patch);
  codex.user("cd", "sub");
  expect(codex.before("Bash", { command: patch }).input.command).toBe(`cd ${codex.sub} && ${patch}`);
  expect(codex.before("Bash", { command: `cd deep && ${patch}` }).input.command).toBe(`cd ${codex.deep} && ${patch}`);
});

test("a redirected move gets out, or the model hears where the session stays", () => {
  const codex = new CodexStandIn();
  expect(codex.shell("{ cd sub; } 2>/dev/null").context).toContain(`directory is "${codex.sub}"`);
  expect(codex.shell("exec >log 2>&1; cd deep").context).toContain(`stays in ${codex.sub}`);
  // The guard stands in for the sandbox.
  codex.user("guard", "set", "--write", ".");
  expect(codex.shell("cdsh cd deep >log 2>&1").code).toBe(1);
  expect(codex.shell("cdsh cd deep 2>&1 | tail -n 1").context).toContain(`stays in ${codex.sub}`);
  codex.shell("cdsh cd deep 2>/dev/null");
  expect(codex.directory).toBe(codex.deep);
});
