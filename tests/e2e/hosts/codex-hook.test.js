import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CodexStandIn } from "../../support/codex.js";
import { expectRefusal } from "../../support/scratch.js";

const adding = (path) => ({ command: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch` });

let codex;

beforeEach(() => {
  codex = new CodexStandIn();
});

const stateFile = (name) => join(codex.state, "sessions", readdirSync(join(codex.state, "sessions"))[0], name);
const sessions = () => JSON.parse(codex.ok("session", "list", "--json")).map(({ session }) => session);

test("unknown events and tools are ignored, and malformed ones get an error", () => {
  expect(codex.hook("Novel")).toMatchObject({ code: 0, stdout: "" });
  expect(codex.hook("PreToolUse", { tool_name: "web_search", tool_input: {} })).toMatchObject({ code: 0, stdout: "" });
  expectRefusal(codex.cdsh("hook", "codex", { stdin: "{}" }), 1, "hook_event_name");
  expectRefusal(codex.hook("UserPromptSubmit", { session_id: 7 }), 1, "session_id");
  expect(codex.before("Bash", { command: ["ls"] }).denied).toContain("`command`");
  expect(codex.before("Bash", { command: "ls" }, { cwd: "ws" }).denied).toContain("`cwd`");
});

test("patches and images follow the session, unless they came with a directory or are remote", () => {
  codex.user("cd", "sub");
  expect(codex.before("apply_patch", adding("a")).input).toEqual(adding(`${codex.sub}/a`));
  expect(codex.before("view_image", { path: "a", detail: 1 }).input).toEqual({ path: `${codex.sub}/a`, detail: 1 });
  for (const fields of [{ parent_tool_use_id: "call_0" }, { tool_target_is_remote: true }])
    expect(codex.before("apply_patch", adding("a"), fields).input).toEqual(adding("a"));
});

test("the cd tool gets the caller's id, whatever the model wrote", () => {
  expect(codex.before("mcp__cdsh__cd", { session: "other" }).input).toEqual({ session: codex.id });
  expect(codex.before("mcp__cdsh__cd", {}, { agent_id: "helper" }).input).toEqual({ session: "helper" });
});

test("the notice is sent again after compaction", () => {
  codex.shell("cd sub");
  expect(codex.hook("SessionStart", { source: "compact" }).reply.additionalContext).toContain("Relative paths");
});

test("a turn ends with Stop or an interrupt", () => {
  const turn = () => JSON.parse(readFileSync(stateFile("session.json"), "utf8")).turn;
  for (const end of ["Stop", "Interrupt"]) {
    codex.hook("UserPromptSubmit");
    expect(turn()).not.toBeNull();
    expect(codex.hook(end)).toMatchObject({ code: 0, stdout: "" });
    expect(turn()).toBeNull();
  }
});

test("a subagent's subagent starts from its own parent, and all end with the session", () => {
  codex.hook("SubagentStart", { agent_id: "child" });
  codex.shell("cd sub", { agent_id: "child" });
  const header = { type: "session_meta", payload: { id: "grandchild", parent_thread_id: "child" } };
  const transcript_path = codex.write("rollout.jsonl", `${JSON.stringify(header)}\n`);
  codex.hook("SubagentStart", { agent_id: "grandchild", transcript_path });
  expect(codex.shell("pwd", { agent_id: "grandchild" }).stdout).toBe(`${codex.sub}\n`);
  expect(codex.directory).toBe(codex.ws);

  codex.hook("PostToolUse", { tool_name: "multi_agent_v1close_agent", tool_input: { target: codex.id } });
  expect(sessions()).toHaveLength(3);
  codex.hook("SessionEnd");
  expect(sessions()).toEqual([codex.id]);
  expect(codex.shell("true", { agent_id: "child" }).context).toContain("no longer apply");
});

test("the user's own session id outranks Codex's", () => {
  codex.ok("cd", codex.sub, "--session", "mine");
  expect(codex.shell("pwd", { env: { CDSH_SESSION: "mine" } }).stdout).toBe(`${codex.sub}\n`);
  expect(codex.shell("pwd", { env: { CDSH_SESSION: "mine", PI_SESSION_ID: "outer" } }).stdout).toBe(`${codex.ws}\n`);
});

test("in the shared server that id is passed over, with a warning, and only its guard is kept", () => {
  codex.ok("cd", codex.sub, "--session", "mine");
  codex.ok("guard", "set", "--write", ".", "--session", "mine");
  const stdin = JSON.stringify({ hook_event_name: "SessionStart", session_id: "new", cwd: codex.ws });
  const server = ["bash", "-c", "cdsh hook codex; true", "codex", "app-server", "--managed-daemon"];
  expect(codex.call(server, { stdin, env: { CDSH_SESSION: "mine" } }).stdout).toContain("--no-daemon");
  expect(codex.status({ env: { CDSH_SESSION: "new" } })).toMatchObject({
    override: null,
    guard: { write: [codex.sub] },
  });
});

test("under a guard a command runs once, confined, with its text still in view", () => {
  codex.user("guard", "set", "--write", "sub");
  const command = "touch denied; echo 'once' >> sub/a";
  expect(codex.shell(command).command).toEndWith(`\n${command}`);
  expect(readdirSync(codex.ws)).toEqual(["sub"]);
  expect(readFileSync(join(codex.sub, "a"), "utf8")).toBe("once\n");
  codex.shell("touch denied", { agent_id: "helper" });
  expect(readdirSync(codex.ws)).toEqual(["sub"]);
  expect(codex.before("apply_patch", adding("a"), { parent_tool_use_id: "call_0" }).denied).toContain("guard");
  expect(codex.before("apply_patch", adding("sub/a"), { tool_target_is_remote: true }).denied).toContain("guard");
});

test("a damaged guard does not stop the prompt, and a bad configuration only warns there", () => {
  codex.write(stateFile("guard.json"), "{");
  expect(codex.hook("UserPromptSubmit").code).toBe(0);
  codex.write("home/.config/cdsh/config.toml", "follow = ");
  expectRefusal(codex.hook("UserPromptSubmit"), 1, "not valid TOML");
});

test("with no place for state, commands run and a cd is told that it is not kept", () => {
  const env = { CDSH_HOME: join(codex.write("file", ""), "state") };
  expect(codex.shell("pwd", { env }).stdout).toBe(`${codex.ws}\n`);
  expect(codex.shell("cd sub", { env }).remark).toContain("cannot write its state");
});

test("init honours CODEX_HOME, says what it allows, and is undone", () => {
  const env = { CODEX_HOME: codex.mkdir("elsewhere") };
  const files = {
    "config.toml": '\ufeffmodel = "m" # mine\r\n',
    "hooks.json": '{\n  "hooks": {\n    "Stop": [\n      {\n        "hooks": []\n      }\n    ]\n  }\n}\n',
  };
  for (const [name, text] of Object.entries(files)) codex.write(`elsewhere/${name}`, text);
  const { code, stderr } = codex.cdsh("init", "codex", { env });
  expect(code).toBe(0);
  for (const words of ["trust", "cd -P --"]) expect(stderr).toContain(words);
  expect(codex.ok("init", "codex", { env })).toBe("");
  codex.ok("init", "codex", "--remove", { env });
  for (const [name, text] of Object.entries(files)) expect(readFileSync(join(env.CODEX_HOME, name), "utf8")).toBe(text);
  expect(existsSync(join(env.CODEX_HOME, "rules"))).toBe(false);
  expect(existsSync(join(codex.home, ".codex"))).toBe(false);
});
