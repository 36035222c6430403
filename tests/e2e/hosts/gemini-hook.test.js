import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { GeminiStandIn, OPTIONS_OFF, wrapped } from "../../support/gemini.js";
import { expectRefusal } from "../../support/scratch.js";

const WITHOUT_SHELL = () => ({ PATH: `${gemini.bin}:/usr/bin:/bin` });

let gemini;

beforeEach(() => {
  gemini = new GeminiStandIn();
  gemini.hook("SessionStart", { source: "startup" });
});

const slashCd = (text, env) =>
  gemini.hook("BeforeAgent", { prompt: `cdsh /cd: change to this directory: ${text}` }, env);

test("unknown events and tools are ignored, and malformed ones get an error", () => {
  expect(gemini.hook("Novel")).toMatchObject({ code: 0, stdout: "" });
  expect(gemini.hook("BeforeTool", { tool_name: "web_fetch", tool_input: {} })).toMatchObject({ code: 0, stdout: "" });
  expectRefusal(gemini.hook("BeforeAgent", { cwd: null }), 1, "cwd");
  expect(gemini.before("run_shell_command", { command: 1 }).denied).toContain("`command`");
});

test("a command's text is never changed, and the policy is shown where it runs", () => {
  expect(gemini.shell("cd sub")).toMatchObject({
    input: { command: "cd sub" },
    stderr: expect.stringContaining(`cdsh: now in ${gemini.sub}\n`),
  });
  expect(gemini.shell("touch a; pwd")).toMatchObject({
    input: { command: "touch a; pwd", dir_path: gemini.sub },
    stdout: `${gemini.sub}\n`,
  });
  expect(gemini.shell("pwd", "deep").stdout).toBe(`${gemini.deep}\n`);
  expect(gemini.shell("pwd", gemini.ws).stdout).toBe(`${gemini.ws}\n`);
  gemini.shell("cd sub/deep", gemini.ws);
  expect(gemini.directory).toBe(gemini.deep);
});

test("the wrapper's exit status and list of background jobs survive a cd", () => {
  gemini.env.CDSH_FOLLOW = "always";
  const { code, stdout } = gemini.shell("sleep 1 > /dev/null 2>&1 & echo $!; cd sub; exit 3");
  expect(code).toBe(3);
  expect(readFileSync(gemini.jobs, "utf8")).toBe(stdout);
  expect(gemini.directory).toBe(gemini.sub);
});

test("hooks and the user's own commands pass through the shell untouched", () => {
  gemini.shell("cd sub");
  const probe = 'pwd; echo "$CDSH_INSIDE"';
  const users = `${OPTIONS_OFF} {\n${probe}\n}\n__code=$?; pwd > /dev/null; exit $__code`;
  expect(gemini.call([gemini.bash, "-c", users]).stdout).toBe(`${gemini.ws}\n\n`);
  const env = { GEMINI_SESSION_ID: gemini.id };
  expect(gemini.call([gemini.bash, "-c", probe], { env }).stdout).toBe(`${gemini.ws}\n\n`);
});

test("with only one of the hook and the shell in place, a shell cd moves nothing", () => {
  expect(gemini.call([gemini.bash, "-c", wrapped("cd sub", gemini.jobs)]).stderr).toContain("the session stays");
  expect(gemini.ok("pwd")).toBe(gemini.ws);
  const call = { tool_name: "run_shell_command", tool_input: { command: "cd sub" } };
  expect(gemini.hook("BeforeTool", call, WITHOUT_SHELL()).stdout).toBe("");
  expect(gemini.hook("AfterTool", call, WITHOUT_SHELL()).stdout).toContain("cdsh run -- gemini");
  expect(gemini.hook("SessionStart", {}, WITHOUT_SHELL()).reply.systemMessage).toContain("cdsh run -- gemini");
  // As an earlier release has set it up, with no hook after a command.
  gemini.write("home/.gemini/settings.json", "{}");
  expect(gemini.hook("BeforeTool", call, WITHOUT_SHELL()).reply.reason).toContain("cdsh run -- gemini");
});

test("file tools follow the session, and are left alone in the workspace", () => {
  expect(gemini.hook("BeforeTool", { tool_name: "glob", tool_input: { pattern: "*" } }).stdout).toBe("");
  gemini.user("cd", "sub");
  gemini.mkdir("ws/sub/@types");
  const pathOf = (file_path) => gemini.before("read_file", { file_path }).input.file_path;
  expect(["a", "@a", "@types/a", "/a"].map(pathOf)).toEqual([
    ...["a", "a", "@types/a"].map((path) => join(gemini.sub, path)),
    "/a",
  ]);
  expect(gemini.before("glob", { pattern: "*" }).input).toEqual({ pattern: "*", dir_path: gemini.sub });
  gemini.user("cd", gemini.mkdir("ws/a%20b"));
  expect(gemini.before("write_file", { file_path: "a" }).denied).toContain(`${gemini.ws}/a b/a`);
});

test("a look inside the workspace gets no dir_path, unless a policy or another hook could depend on it", () => {
  gemini.user("cd", "sub");
  const filled = (command) => gemini.before("run_shell_command", { command }).input.dir_path;
  gemini.call(["ln", "-s", gemini.other, `${gemini.sub}/out`]);
  expect(["ls deep | wc -l", "ls out", "ls ../..", "ls *"].map(filled)).toEqual([
    undefined,
    ...Array(3).fill(gemini.sub),
  ]);
  expect(gemini.shell("pwd").stdout).toBe(`${gemini.sub}\n`);
  expect(gemini.shell("pwd", gemini.ws).stdout).toBe(`${gemini.ws}\n`);
  const policy = gemini.write("home/.gemini/policies/own.toml", 'argsPattern = "dir_path.*sub"');
  expect(filled("ls")).toBe(gemini.sub);
  rmSync(policy);
  gemini.write("ws/.gemini/settings.json", '{"hooks":{"BeforeTool":[{"hooks":[{"command":"proxy"}]}]}}');
  expect(filled("ls")).toBe(gemini.sub);
});

test("a cd leads out of a directory that Gemini CLI would refuse", () => {
  expect(gemini.shell("cd ../other").context).toContain(`/directory add ${gemini.other}`);
  expect(gemini.shell("ls").input.dir_path).toBe(gemini.other);
  expect(gemini.shell("cd ../ws/sub/deep").input.dir_path).toBeUndefined();
  rmSync(gemini.deep, { recursive: true });
  expect(gemini.shell("ls").denied).toContain("no longer exists");
  expect(gemini.before("replace", { file_path: "a" }).denied).toContain("no longer exists");
  gemini.shell("cd ..");
  expect(gemini.directory).toBe(gemini.sub);
  gemini.shell("cd ..", gemini.ws);
  expect(gemini.directory).toBe(gemini.root);
});

test("the guard covers commands, paths and patterns, or the call is refused", () => {
  gemini.user("guard", "set", "--write", "sub", "--read", "sub");
  expect(gemini.shell("touch denied").stderr).toMatch(/^cdsh: the guard .*\ntouch: .* Permission denied\n$/);
  expect(gemini.before("write_file", { file_path: "@sub/a" }).input.file_path).toBe(`${gemini.sub}/a`);
  expect(gemini.before("grep_search", { pattern: "x" }).denied).toContain("guard");
  expect(gemini.before("glob", { dir_path: "sub", pattern: "../*" }).denied).toContain("guard");
  for (const env of [WITHOUT_SHELL(), { CDSH_RUN_SESSION: null }])
    expect(gemini.before("run_shell_command", { command: "ls" }, env).denied).toContain("cannot be enforced");
});

test("moves are refused until the last subagent is done, or the turn is", () => {
  const subagent = { tool_name: "invoke_agent", tool_input: { agent_name: "helper", prompt: "help" } };
  gemini.hook("BeforeTool", subagent);
  gemini.hook("BeforeTool", subagent);
  gemini.hook("AfterTool", subagent);
  expectRefusal(gemini.shell("cd sub"), 1, "while a subagent runs");
  gemini.hook("AfterAgent");
  expect(gemini.shell("cd sub").code).toBe(0);
});

test("the notice is sent when it changes, and again after a resume or a compression", () => {
  const notice = () => gemini.hook("BeforeAgent", { prompt: "go on" }).reply?.hookSpecificOutput.additionalContext;
  expect(gemini.shell("cd sub").context).toContain("Relative paths");
  for (const [event, fields] of [
    ["SessionStart", { source: "resume" }],
    ["PreCompress", { trigger: "manual" }],
  ]) {
    expect(notice()).toBe(`The working directory is "${gemini.sub}".`);
    gemini.hook(event, fields);
    expect(notice()).toContain("Relative paths");
  }
});

test("/cd shows the status, or queues the user's move", () => {
  const status = () => JSON.parse(gemini.user("status", "--json"));
  expect(slashCd("").reply).toMatchObject({ decision: "deny", reason: expect.stringContaining(gemini.id) });
  expect(slashCd("missing").reply.reason).toContain("no such directory");
  slashCd("sub", { CODEX_THREAD_ID: "outer" });
  expect(status().relocation.state).toBe("awaiting-user");
  slashCd(`"${gemini.mkdir("my app")}"`);
  expect(status()).toMatchObject({ directory: join(gemini.root, "my app"), relocation: { state: "queued" } });
});

test("a cleared conversation is a new session, and its end leaves nothing behind", () => {
  gemini.shell("cd sub");
  gemini.id = "5eed0000-0000-4000-8000-000000000002";
  expect(gemini.shell("pwd").stdout).toBe(`${gemini.ws}\n`);
  gemini.hook("SessionEnd", { reason: "exit" });
  expect(readdirSync(join(gemini.state, "hosts/gemini"))).toEqual([]);
});

test("init honours GEMINI_CLI_HOME, keeps comments and the user's own /cd, and is undone", () => {
  const env = { GEMINI_CLI_HOME: gemini.mkdir("elsewhere") };
  const files = {
    "settings.json": '{\r\n  // mine\r\n  "theme": "dark"\r\n}\r\n',
    "commands/cd.toml": 'prompt = "mine"\n',
  };
  const read = (name) => readFileSync(join(env.GEMINI_CLI_HOME, ".gemini", name), "utf8");
  for (const [name, text] of Object.entries(files)) gemini.write(`elsewhere/.gemini/${name}`, text);
  expect(gemini.cdsh("init", "gemini", { env }).stderr).toContain("cdsh run -- gemini");
  expect(read("settings.json")).toContain("hook gemini");
  expect(gemini.ok("init", "gemini", { env })).toBe("");
  gemini.ok("init", "gemini", "--remove", { env });
  for (const [name, text] of Object.entries(files)) expect(read(name)).toBe(text);
  expect(existsSync(join(gemini.home, ".gemini/commands/cd.toml"))).toBe(true);
});
