import { beforeEach, expect, test } from "bun:test";
import { Driver } from "./drivers.js";

let qwen;
let box;

beforeEach(() => {
  qwen = new Driver("qwen");
  box = qwen.box;
});

function hook(hook_event_name, fields) {
  const stdin = JSON.stringify({ hook_event_name, session_id: qwen.id, cwd: box.ws, ...fields });
  return JSON.parse(box.ok("hook", "qwen", { stdin }) || "{}").hookSpecificOutput ?? {};
}

const launch = (tool_call_id, tool_input) =>
  hook("PreToolUse", { tool_name: "agent", tool_call_id, tool_input }).permissionDecisionReason;

function started(call) {
  hook("SubagentStart", { agent_id: `helper-${call}`, agent_type: "helper" });
  return { agent: `helper-${call}` };
}

function isolated(name) {
  box.write(`ws/.qwen/worktrees/agent-${name}/.qwen-session`, qwen.id);
  return `${box.ws}/.qwen/worktrees/agent-${name}`;
}

const directoryOf = ({ agent }) => box.ok("pwd", "--session", `${qwen.id}/${agent}`);

test("an isolated subagent has its worktree, and a later plain one its parent's directory", () => {
  qwen.user("cd", "sub");
  expect(launch("a", { isolation: "worktree" })).toBeUndefined();
  launch("b", { prompt: box.sub });
  const tree = isolated("1");
  expect([started("b"), started("a")].map(directoryOf)).toEqual([box.sub, tree]);
});

test("isolated subagents that start together are told apart by a path, or by pwd", () => {
  const [one, two] = ["a", "b"].map((call) => launch(call, { isolation: "worktree" }) ?? isolated(call));
  const [a, b] = ["a", "b"].map(started);
  expect(qwen.before("run_shell_command", { command: "touch x" }, b).denied).toContain("`pwd`");
  const probe = { tool: "run_shell_command", input: { command: "pwd" } };
  expect(qwen.before(probe.tool, probe.input, b).denied).toBeUndefined();
  qwen.send({ kind: "after-tool", ...probe, output: { llmContent: `Output: ${two}\n` }, ...b });
  expect(qwen.write(`${one}/x`, a)).toEqual({ path: `${one}/x` });
  expect([a, b].map(directoryOf)).toEqual([one, two]);
});

test("a subagent's working_dir is its workspace, and a relative one starts from the session's directory", () => {
  qwen.user("cd", "sub");
  expect(launch("a", { working_dir: "deep" })).toContain(`"working_dir":"${box.deep}"`);
  launch("a", { working_dir: box.deep });
  expect(directoryOf(started("a"))).toBe(box.deep);
});

test("the session follows enter_worktree and exit_worktree", () => {
  const worktreePath = box.worktree();
  const output = { llmContent: JSON.stringify({ worktreePath }) };
  qwen.shell("cd sub");
  expect(qwen.send({ kind: "after-tool", tool: "enter_worktree", input: {}, output }).notice).toContain(worktreePath);
  expect(qwen.where()).toBe(worktreePath);
  qwen.send({ kind: "after-tool", tool: "exit_worktree", input: {}, output });
  expect(qwen.where()).toBe(box.sub);
});

test("under a guard, tools that write nothing run, and their reads are checked", () => {
  qwen.user("guard", "set", "--read", "sub");
  expect(qwen.before("record_artifact", {}).denied).toBeUndefined();
  expect(qwen.before("zoom_image", { file_path: `${box.sub}/a.png` }).denied).toBeUndefined();
  expect(qwen.before("zoom_image", { file_path: `${box.other}/a.png` }).denied).toContain("guard");
});
