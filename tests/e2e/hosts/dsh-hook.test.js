import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { DshHome } from "../../support/dsh-home.js";
import { CDSH, expectRefusal, Scratch } from "../../support/scratch.js";

function scene(parent = "/var/tmp") {
  const scratch = new Scratch(parent);
  const send = (event, more) => {
    const message = { session: "one", workspace: scratch.ws, pid: process.pid, event, ...more };
    return JSON.parse(scratch.ok("hook", "dsh", { stdin: JSON.stringify(message), env: { CDSH_SESSION: null } }));
  };
  send("open");
  return { scratch, send, before: (tool, input) => send("before-tool", { tool, input, isForeign: false }) };
}

test("init is repeatable, keeps the user's patches, and can be undone", () => {
  const scratch = new Scratch();
  const mine = "\ufeff# mine\r\n- id: a\r\n  disabled: true\r\n";
  const patches = scratch.write("home/.dsh/cordis.patch.yml", mine);
  scratch.ok("init", "dsh");
  expect(readFileSync(patches, "utf8")).toStartWith(`${mine}- insert:\r\n`);
  expect(scratch.ok("init", "dsh")).toBe("");
  scratch.ok("init", "dsh", "--remove");
  expect(readFileSync(patches, "utf8")).toBe(mine);

  scratch.write(patches, "- a: [");
  expectRefusal(scratch.cdsh("init", "dsh"), 1, patches, "YAML");
  expect(existsSync(`${scratch.home}/.dsh/cdsh-plugin.mjs`)).toBe(false);
});

test("the shell learns whether the call had a workdir, and keeps that from the command", () => {
  const { scratch, before } = scene();
  scratch.ok("cd", "sub");
  const run = (input) => {
    const { changes, variables } = before("bash", input);
    const env = { ...variables, DSH_SESSION_ID: "one", CDSH_SESSION: "inherited" };
    return scratch.ok("-c", "pwd; cdsh pwd; printenv DSH_CDSH_CALL; true", { cwd: changes.workdir, env }).split("\n");
  };
  expect([{}, { workdir: "deep" }, { workdir: scratch.ws }].map(run)).toEqual(
    [scratch.sub, scratch.deep, scratch.ws].map((directory) => [directory, scratch.sub]),
  );
});

test("a reported move counts only for the call that it was signed for", () => {
  const { scratch, send, before } = scene();
  // The guard stands in for dsh's sandbox: it too keeps the command from writing the record.
  scratch.ok("guard", "set", "--write", ".");
  const { variables } = before("bash", {});
  const { stderr } = scratch.sh("cd sub", { env: { ...variables, DSH_SESSION_ID: "one" } });
  const value = { exitCode: 0, stdout: { text: "" }, stderr: { text: stderr } };
  const forged = send("after-tool", { tool: "bash", value, variables: before("bash", {}).variables });
  expect(forged.value.stderr.text).toBe(`${stderr}cdsh: the session stays in ${scratch.ws}\n`);
  expect(scratch.ok("pwd")).toBe(scratch.ws);
  const reply = send("after-tool", { tool: "bash", value, variables });
  expect([reply.value.stderr.text, scratch.ok("pwd")]).toEqual([`cdsh: now in ${scratch.sub}\n`, scratch.sub]);
  expect(reply.notice).toContain(scratch.sub);
});

test.each([
  ["cdsh cd sub 2>/dev/null", "sub", 0],
  ["cdsh cd sub 2>&-", "sub", 0],
  ["cdsh cd sub 2>log", "sub", 0],
  ["cdsh cd sub >/dev/null", "sub", 0],
  ["cd sub >/dev/null 2>&1", "sub", 0],
  ["{ cd sub; } 2>&1", "sub", 0],
  ["cdsh cd sub >/dev/null 2>&1", "ws", 1],
  ["cdsh cd sub >log 2>&1", "ws", 1],
  ["said=$(cdsh cd sub 2>&1)", "ws", 1],
  ["set -o pipefail; cdsh cd sub 2>&1 | tail -n 1", "ws", 1],
  ["{ cd sub; } 2>/dev/null", "ws", 1],
  ["exec 2>/dev/null; cd sub", "ws", 1],
  ["exec 2>log; cd sub", "ws", 1],
  ["exec 2>/dev/null; cd .", "ws", 0],
])("a redirected move gets out or fails: %s", (command, place, expectedCode) => {
  const { scratch, send, before } = scene();
  scratch.ok("guard", "set", "--write", ".");
  const { variables } = before("bash", {});
  const { code, stdout, stderr } = scratch.sh(command, { env: { ...variables, DSH_SESSION_ID: "one" } });
  const value = { exitCode: code, stdout: { text: stdout }, stderr: { text: stderr } };
  expect(JSON.stringify(send("after-tool", { tool: "bash", value, variables }).value)).not.toContain("cdsh-move");
  expect([scratch.ok("pwd"), code], stderr).toEqual([scratch[place], expectedCode]);
  if (command === "exec 2>log; cd sub") expect(readFileSync(`${scratch.ws}/log`, "utf8")).toContain("was not saved");
});

test("what a guard cannot hold is refused", () => {
  const { scratch, before } = scene();
  scratch.ok("guard", "set", "--write", "sub");
  for (const tool of ["persistent bash", "pwsh", "run_code"])
    expect(before(tool, {}).error).toContain("cannot enforce");
  const editor = (command) => before("str_replace_editor", { command, path: `${scratch.ws}/a` }).error;
  expect([editor("view"), editor("create")]).toEqual([undefined, expect.stringContaining("guard")]);
});

test.if(process.platform === "linux")("so is a guarded command when the sandbox would hide cdsh", () => {
  const { scratch, before } = scene("/tmp");
  expect(before("bash", {}).error).toBeUndefined();
  scratch.ok("guard", "set", "--write", "sub");
  expect(before("bash", {}).error).toContain("under /tmp");
});

test("the ledger that a live move owes is updated by the plugin's next run, or by relocate", () => {
  const { scratch, send } = scene();
  const dsh = new DshHome(scratch);
  const file = dsh.add("one");
  send("user-cd", { path: scratch.other });
  expect(send("relocate", { file }).relocated).toMatchObject({ from: scratch.ws, to: scratch.other });

  const restarted = { workspace: scratch.other };
  expect(send("open", restarted).isQueued).toBe(true);
  expect(send("relocate", { ...restarted, file }).relocated.to).toBe(scratch.other);
  send("close", restarted);
  expect(scratch.call([CDSH, "relocate"]).stderr).toContain("has been finished");
  dsh.expectAt("one", scratch.other);
});

test("a log that is kept somewhere else fails the move", () => {
  const { scratch, send } = scene();
  send("user-cd", { path: scratch.other });
  expect(send("relocate", { file: "/elsewhere/session.jsonl" }).error).toContain("cannot move");
  expect(scratch.status()).toMatchObject({ workspace: scratch.ws, relocation: { state: "failed" } });
});

test.each([
  ["a turn's start", ({ send }) => send("turn-start")],
  [
    "a file tool",
    ({ send, before }) => {
      before("write", { file_path: "b" });
      send("after-tool", { tool: "write" });
    },
  ],
])("word of a landing that comes at %s reaches the model with the next command, once", (_, receive) => {
  const dsh = scene();
  const { scratch, send, before } = dsh;
  const tree = scratch.worktree();
  scratch.write(`${tree}/a`, "a\n");
  scratch.git("add", "a", { cwd: tree });
  scratch.git("commit", "-qm", "a", { cwd: tree });
  const run = () => {
    before("bash", { command: "true" });
    return send("after-tool", { tool: "bash", value: { stdout: { text: "" }, stderr: { text: "" } } }).value.stderr
      .text;
  };
  run();
  scratch.ok("worktree", "land", "fix", "--yes", { env: { CDSH_SESSION: null } });
  receive(dsh);
  expect([run(), run()]).toEqual([expect.stringContaining('"fix" has landed'), ""]);
});
