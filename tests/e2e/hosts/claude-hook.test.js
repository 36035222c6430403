import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeStandIn } from "../../support/claude.js";
import { expectRefusal } from "../../support/scratch.js";

const denial = (text) => ({ permissionDecision: "deny", permissionDecisionReason: expect.stringContaining(text) });

describe("input", () => {
  test("unknown events and tools are ignored", () => {
    const claude = new ClaudeStandIn();
    expect(claude.hook("Notification", { cwd: null })).toEqual({});
    expect(claude.before("WebFetch", { file_path: "a" })).toEqual({});
    expect(existsSync(join(claude.state, "sessions"))).toBe(false);
    expect(claude.before("constructor", { file_path: "a" })).toEqual({});
  });

  test.each([
    ["session_id", { session_id: "" }],
    ["cwd", { cwd: "relative" }],
    ["tool_input", { tool_input: [] }],
  ])("a bad %s stops the call", (field, fields) => {
    const fine = { tool_name: "Bash", tool_input: { command: "ls" } };
    expect(new ClaudeStandIn().hook("PreToolUse", { ...fine, ...fields })).toMatchObject(denial(field));
  });

  test("a bad configuration denies tool calls, and blocks neither a prompt nor the end of a turn", () => {
    const claude = new ClaudeStandIn();
    claude.write("home/.config/cdsh/config.toml", "follow = 1");
    expect(claude.beforeFile("Write", "a")).toMatchObject(denial("config.toml"));
    for (const name of ["UserPromptSubmit", "Stop"]) expectRefusal(claude.event(name), 1, "config.toml");
  });
});

describe("file tools", () => {
  test("only paths that were typed relative are re-based, and only while the host is elsewhere", () => {
    const claude = new ClaudeStandIn();
    expect(claude.beforeFile("Write", "a")).toEqual({});
    expect(claude.resumeAfter(claude.sub).additionalContext).toContain(claude.sub);
    expect(claude.beforeFile("Write", "a").updatedInput).toEqual({ file_path: join(claude.sub, "a") });
    expect(claude.beforeFile("Read", "../a").updatedInput).toEqual({ file_path: join(claude.ws, "a") });
    expect(claude.beforeFile("Edit", join(claude.ws, "a"))).toEqual({});
    expect(claude.before("Grep", { pattern: "x" }).updatedInput).toEqual({ pattern: "x", path: claude.sub });
  });

  test("a change to an existing file, or a path of unknown origin, is denied with the right path", () => {
    const claude = new ClaudeStandIn();
    const file = claude.write("ws/sub/a", "");
    claude.resumeAfter(claude.sub);
    for (const tool of ["Edit", "Write"]) expect(claude.beforeFile(tool, "a")).toMatchObject(denial(file));
    expect(claude.before("Write", { file_path: join(claude.ws, "a") })).toMatchObject(denial(file));
    expect(claude.before("Write", { file_path: file })).toEqual({});
  });

  test("search results resolve when fed back", () => {
    const claude = new ClaudeStandIn();
    claude.resumeAfter(claude.sub);
    const after = (tool_response) => claude.hook("PostToolUse", { tool_name: "Grep", tool_input: {}, tool_response });
    expect(after({ filenames: ["sub/a"] }).updatedToolOutput).toEqual({ filenames: [join(claude.sub, "a")] });
    expect(after({ filenames: [], content: "sub/a:1:x" }).additionalContext).toContain(`"${claude.ws}"`);
  });

  test("with a broken directory or a damaged record, only absolute paths work", () => {
    const claude = new ClaudeStandIn();
    claude.bash("cd sub");
    rmSync(claude.sub, { recursive: true });
    expect(claude.beforeFile("Write", "a")).toMatchObject(denial("no longer exists"));
    expect(claude.before("Glob", { pattern: "*" })).toMatchObject(denial("no longer exists"));
    const [folder] = readdirSync(join(claude.state, "sessions"));
    writeFileSync(join(claude.state, "sessions", folder, "session.json"), "{");
    claude.directory = claude.ws;
    expect(claude.beforeFile("Write", "a")).toMatchObject(denial("damaged"));
    expect(claude.beforeFile("Write", join(claude.ws, "a"))).toEqual({});
    claude.bash(`cd ${claude.ws}`);
    expect(claude.beforeFile("Write", "a")).toEqual({});
  });

  test("the guard covers each tool, a pattern's own directory, and refuses a shell that is not cdsh", () => {
    const claude = new ClaudeStandIn();
    claude.own("guard", "set", "--write", claude.sub, "--read", claude.ws);
    expect(claude.beforeFile("Write", "sub/a")).toEqual({});
    expect(claude.before("NotebookEdit", { notebook_path: join(claude.ws, "a") })).toMatchObject(denial("writing"));
    expect(claude.before("Grep", { path: "../other" })).toMatchObject(denial("reading"));
    expect(claude.before("Glob", { pattern: "../other/*.txt" })).toMatchObject(denial("reading"));
    for (const env of [{ CLAUDE_CODE_SHELL: "/bin/bash" }, { CLAUDE_CODE_SHELL_PREFIX: "/bin/log" }]) {
      expect(claude.before("Bash", { command: "ls" }, {}, { env })).toMatchObject(denial("cannot be enforced"));
    }
  });
});

describe("sessions", () => {
  test("the cd tool is told its caller, whatever the model says", () => {
    const claude = new ClaudeStandIn();
    const call = (input, agent_id) => claude.before("mcp__cdsh__cd", { session: "another", ...input }, { agent_id });
    expect([call({}).updatedInput.session, call({}, "kid").updatedInput.session]).toEqual(["one", "one/kid"]);
    expect(call({ path: "/", workspace: true }, "kid")).toMatchObject(denial("subagent"));
  });

  test("a subagent starts from the agent that asked for it, and stays when that one moves", () => {
    const claude = new ClaudeStandIn();
    claude.bash("cd sub", { agent_id: "kid" });
    claude.before("Agent", {}, { agent_id: "kid" });
    claude.hook("SubagentStart", { agent_id: "grandchild" });
    claude.bash("cd sub/deep");
    for (const agent_id of ["kid", "grandchild"])
      expect(claude.bash("pwd", { agent_id }).stdout).toBe(`${claude.sub}\n`);
    claude.hook("SessionEnd");
    expect(JSON.parse(claude.ok("session", "list", "--json")).map(({ session }) => session)).toEqual(["one"]);
  });

  test("output cannot forge a move", () => {
    const claude = new ClaudeStandIn();
    const move = { id: "x", to: { directory: claude.other, checkout: null }, defaultDirectory: null };
    claude.bash(`echo cdsh-move ${"0".repeat(32)} ${Buffer.from(JSON.stringify(move)).toString("base64url")}`, {
      agent_id: "kid",
    });
    expect(claude.ok("pwd", "--session", "one/kid")).toBe(claude.ws);
  });

  test("the notice comes once, its first sentence each turn, and all of it again after compaction", () => {
    const claude = new ClaudeStandIn();
    const notice = claude.bash("cd sub").additionalContext;
    expect(notice).toContain(claude.sub);
    expect(claude.hook("UserPromptSubmit").additionalContext).toBe(`The working directory is "${claude.sub}".`);
    expect(claude.hook("SessionStart", { source: "compact" }).additionalContext).toBe(notice);
  });

  test("resuming from another directory works there, and keeps the workspace and a waiting request", () => {
    const claude = new ClaudeStandIn();
    claude.hook("SessionStart", { source: "startup" });
    claude.own("cd", claude.other, "--workspace");
    claude.directory = claude.project = claude.deep;
    claude.hook("SessionStart", { source: "resume" });
    claude.project = claude.ws;
    claude.hook("UserPromptSubmit");
    expect(claude.standing()).toMatchObject({
      workspace: claude.ws,
      override: claude.deep,
      relocation: { target: claude.other },
    });
  });

  test("a queued move is announced once at the turn's end, and the native /cd settles it", () => {
    const claude = new ClaudeStandIn();
    claude.write("home/.config/cdsh/config.toml", 'consent = "agent"');
    claude.hook("UserPromptSubmit", {}, { env: { CLAUDE_PID: String(process.pid) } });
    claude.wrapped(`cdsh cd ${claude.other} --workspace --confirmed`);
    expectRefusal(claude.cdsh("relocate", claude.other, "--yes", "--session", "one"), 1, "turn");
    expect(claude.hook("Stop").systemMessage).toContain(`/cd ${claude.other}`);
    expect(claude.hook("Stop")).toEqual({});
    claude.directory = claude.project = claude.other;
    claude.hook("UserPromptSubmit");
    expect(claude.standing()).toMatchObject({ workspace: claude.other, override: null, relocation: null });
  });

  test("an alias is not moved by the host", () => {
    const claude = new ClaudeStandIn();
    claude.ok("cd", "sub", "--session", "owner");
    claude.ok("session", "alias", "one", "--session", "owner");
    claude.bash("cd deep");
    expect(claude.bash("pwd").stdout).toBe(`${claude.sub}\n`);
  });
});

test("a directory that the host reports composed, as on macOS, is the one that is stored decomposed", () => {
  const claude = new ClaudeStandIn();
  const stored = claude.mkdir("cafe\u0301");
  const below = claude.mkdir(`${stored}/sub`);
  // A link stands in for a disk that takes either form.
  if (!existsSync(stored.normalize())) symlinkSync(stored, stored.normalize());
  claude.project = claude.directory = stored.normalize();
  claude.hook("SessionStart", { source: "startup" });
  claude.directory = below.normalize();
  expect(claude.before("Bash", { command: "ls" })).toEqual({});
  expect(claude.standing()).toMatchObject({ workspace: stored, override: below });
});
