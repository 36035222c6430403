import { describe, expect, test } from "bun:test";
import { Scratch } from "../../support/scratch.js";

describe.each(["pi", "opencode"])("%s", (host) => {
  /** The parent works in `other`, away from its workspace. */
  function scene() {
    const scratch = new Scratch();
    scratch.ok("cd", scratch.other);
    const send = (event, workspace, more) => {
      const message = { session: "child", workspace, pid: process.pid, parent: "one", isSubagent: false, event };
      const reply = JSON.parse(scratch.ok("hook", host, { stdin: JSON.stringify({ ...message, ...more }) }));
      expect(reply.error).toBeUndefined();
      return reply;
    };
    return { scratch, send, child: () => scratch.status({ env: { CDSH_SESSION: "child" } }) };
  }

  test("a conversation started in its parent's directory has the host's workspace, and the parent's guard", () => {
    const { scratch, send, child } = scene();
    scratch.ok("guard", "set", "--write", ".");
    expect(send("turn-start", scratch.other).notice ?? "").not.toContain(scratch.ws);
    expect(child()).toMatchObject({ workspace: scratch.other, override: null, guard: scratch.status().guard });
    expect(scratch.cdsh("relocate", "--undo", "--yes", "--session", "child").stderr).toContain("nothing to undo");
    expect(scratch.status()).toMatchObject({ workspace: scratch.ws, directory: scratch.other });
  });

  test("a fork keeps its parent's directory until the host moves it", () => {
    const { scratch, send, child } = scene();
    send("open", scratch.ws);
    expect(child()).toMatchObject({ workspace: scratch.ws, directory: scratch.other, parent: "one" });
    send("open", scratch.sub);
    expect(child()).toMatchObject({ workspace: scratch.sub, override: null });
  });

  test("a subagent that the host starts in another folder works there", () => {
    const { scratch, send, child } = scene();
    send("open", scratch.sub, { isSubagent: true });
    expect(child()).toMatchObject({ workspace: scratch.sub, directory: scratch.sub });
  });
});

test("a plugin from another version is refused only where cdsh cannot understand it, and the way out is setup", () => {
  const scratch = new Scratch();
  scratch.ok("cd", "sub");
  const send = (more) => {
    const message = { session: "one", workspace: scratch.ws, pid: process.pid, event: "before-tool", ...more };
    return JSON.parse(scratch.ok("hook", "dsh", { stdin: JSON.stringify(message) }));
  };
  const write = { tool: "write", input: { file_path: "a" } };
  expect(send(write).changes).toEqual({ file_path: `${scratch.sub}/a` });
  expect(send({ protocol: 2, tool: "mcp__docs__find", isForeign: true }).error).toBeUndefined();
  for (const message of [{ event: "move-live" }, { ...write, protocol: 99 }])
    expect(send(message).error).toContain("`cdsh setup`");
});
