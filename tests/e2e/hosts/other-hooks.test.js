// Hooks of the user's own that could replace cdsh's rewrite of a call.
import { expect, test } from "bun:test";
import { CodexStandIn } from "../../support/codex.js";
import { Driver } from "./drivers.js";

const hooksFor = (matcher) =>
  JSON.stringify({ hooks: { PreToolUse: [{ matcher, hooks: [{ type: "command", command: "proxy" }] }] } });
const adding = (path) => ({ command: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch` });

function movedCodex(file, text) {
  const codex = new CodexStandIn();
  codex.user("cd", "sub");
  codex.write(file, text);
  return codex;
}

test.each([
  ["home/.codex/hooks.json", `\ufeff${hooksFor("^Bash$")}\r\n`],
  ["ws/.codex/hooks.json", hooksFor("*")],
  ["home/.codex/plugins/cache/market/proxy/1.0/hooks/hooks.json", hooksFor(undefined)],
  [
    "home/.codex/config.toml",
    '[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "proxy"\n',
  ],
])("beside a hook in %s, a command that could write does not rely on a rewrite", (file, text) => {
  const codex = movedCodex(file, text);
  expect(codex.shell("pwd").stdout).toBe(`${codex.sub}\n`);
  expect(codex.shell("touch a").denied).toContain("absolute workdir");
});

test("a hook for another tool, or a broken file, changes nothing", () => {
  for (const text of [hooksFor("view_image"), '{"PreToolUse'])
    expect(movedCodex("home/.codex/hooks.json", text).shell("touch a").code).toBe(0);
});

test("a program that the other hook has left alone needs no workdir, and one that it rewrites is never trusted", () => {
  const codex = movedCodex("home/.codex/hooks.json", hooksFor("Bash"));
  codex.shell("touch a", { cwd: codex.sub });
  expect(codex.shell("touch b").code).toBe(0);
  expect(codex.shell("make").denied).toContain("may rewrite");
  const { call } = codex.before("Bash", { command: "make" }, { cwd: codex.sub });
  codex.hook("PostToolUse", { ...call, tool_input: { command: "proxy make" }, tool_response: "" });
  for (const command of ["make", "touch c"]) expect(codex.shell(command).denied).toContain("another hook rewrites");
  expect(codex.shell("touch c", { cwd: codex.sub }).code).toBe(0);
});

test("a patch needs absolute paths until one has come through", () => {
  const codex = movedCodex("home/.codex/hooks.json", hooksFor("Edit|Write"));
  expect(codex.before("apply_patch", adding("a")).denied).toContain("absolute paths");
  codex.hook("PostToolUse", { ...codex.before("apply_patch", adding(`${codex.sub}/a`)).call, tool_response: "" });
  expect(codex.before("apply_patch", adding("b")).input).toEqual(adding(`${codex.sub}/b`));
});

test("under a guard, a harmless command has to come through first", () => {
  const codex = movedCodex("home/.codex/hooks.json", hooksFor("Bash"));
  codex.user("guard", "set", "--write", ".");
  expect(codex.shell("touch a", { cwd: codex.sub }).denied).toContain("git status");
  codex.shell("git status");
  expect(codex.shell("touch a").code).toBe(0);
});

test("in Copilot CLI a hook that builds on the rewrite does no harm, and one that drops it is found first", () => {
  const agent = new Driver("copilot");
  const { box } = agent;
  agent.user("cd", "sub");
  const through = (command, change) => {
    const input = { command: change(agent.before("bash", { command }).input.command) };
    const output = { textResultForLlm: box.call(["bash", "-c", input.command]).stdout };
    return agent.send({ kind: "after-tool", tool: "bash", input, output }).notice;
  };
  const addHook = (bash) => box.write("ws/.github/hooks/a.json", JSON.stringify({ hooks: { preToolUse: [{ bash }] } }));
  addHook("builds");
  expect(agent.shell("touch a").denied).toContain("git status");
  through("cd deep", (command) => `${command}\n# seen`);
  expect(agent.status().directory).toBe(box.deep);
  expect(agent.shell("touch a").code).toBe(0);
  addHook("drops");
  expect(through("git status", () => "proxy git status")).toContain(`it ran from ${box.ws}`);
  expect(agent.shell("touch b").denied).toContain("another hook rewrites");
});
