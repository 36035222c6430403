// The table of events in docs/hosts.md, through the engine, as hosts' hooks deliver them.
import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { ClaudeStandIn } from "../../support/claude.js";
import { CodexStandIn } from "../../support/codex.js";
import { expectRefusal, Scratch } from "../../support/scratch.js";

describe.each(["pi", "opencode"])("%s", (host) => {
  /** The conversation `one` works in `sub`, under a guard. */
  function scene() {
    const box = new Scratch();
    const send = (session, event, more) => {
      const message = { session, workspace: box.ws, pid: process.pid, event, ...more };
      return JSON.parse(box.ok("hook", host, { stdin: JSON.stringify(message), env: { CDSH_SESSION: null } }));
    };
    send("one", "open");
    box.ok("cd", "sub");
    box.ok("guard", "set", "--write", ".");
    return { box, send, of: (id) => box.status({ env: { CDSH_SESSION: id } }) };
  }

  test("a fork has the source's directory and guard, and is told", () => {
    const { box, send, of } = scene();
    send("two", "open", { cause: "fork", parent: "one" });
    expect(send("two", "turn-start").notice).toContain(`The working directory is "${box.sub}"`);
    expect(of("two")).toMatchObject({ directory: box.sub, guard: box.status().guard });
  });

  test("a clear starts at the workspace, and keeps the guard", () => {
    const { box, send, of } = scene();
    send("one", "close");
    expect(send("two", "open", { cause: "clear" }).text).toContain("keeps the last one's guard");
    expect(of("two")).toMatchObject({ directory: box.ws, guard: box.status().guard });
  });
});

test("a rewrite that another hook replaced is reported, and later calls are refused until init", () => {
  const codex = new CodexStandIn();
  codex.shell("cd sub");
  const { call } = codex.before("Bash", { command: "ls" });
  const after = codex.hook("PostToolUse", { ...call, tool_input: { command: "proxy ls" }, tool_response: "" });
  expect(after.reply.additionalContext).toContain(`it ran from ${codex.ws}`);
  expect(codex.shell("ls").denied).toContain("another hook rewrites Bash calls");
  codex.ok("init", "codex");
  expect(codex.shell("pwd").stdout).toBe(`${codex.sub}\n`);
});

test("a command that lost its marker is refused while a subagent is somewhere else", () => {
  const claude = new ClaudeStandIn();
  claude.hook("SessionStart", { source: "startup" });
  claude.hook("SubagentStart", { agent_id: "a" });
  claude.bash("cd sub", { agent_id: "a" });
  expectRefusal(claude.wrapped("touch lost"), 125, "cannot tell which agent is calling");
  expect(claude.wrapped(`cd ${claude.deep} && touch placed`).code).toBe(0);
  expect([`${claude.ws}/lost`, `${claude.deep}/placed`].map(existsSync)).toEqual([false, true]);
});

test("a named run keeps Codex out of its shared server", () => {
  const box = new Scratch();
  box.write("bin/codex", '#!/bin/sh\necho "$@"\n', 0o755);
  expect(box.ok("run", "--session", "named", "--", "codex", "resume")).toBe("--no-daemon resume");
  expect(box.ok("run", "--", "codex", "resume")).toBe("resume");
});
