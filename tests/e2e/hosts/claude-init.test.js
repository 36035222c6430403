import { expect, test } from "bun:test";
import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CDSH, expectRefusal, Scratch } from "../../support/scratch.js";

const SETTINGS = "home/.claude/settings.json";
const textOf = (scratch, path) => readFileSync(join(scratch.root, path), "utf8");
const THEIRS = `${JSON.stringify(
  { permissions: { deny: ["Bash(rm:*)"] }, hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] } },
  null,
  2,
)}\n`;

test.each([
  ["plain", THEIRS],
  ["BOM and CRLF", `\ufeff${THEIRS.replaceAll("\n", "\r\n")}`],
])("init is repeatable, allows only its own tools, and --remove restores %s settings", (_, before) => {
  const scratch = new Scratch();
  scratch.write(SETTINGS, before);
  scratch.ok("init", "claude");
  const wired = textOf(scratch, SETTINGS);
  const { env, permissions, hooks } = JSON.parse(wired.trim());
  expect(realpathSync(env.CLAUDE_CODE_SHELL)).toBe(realpathSync(CDSH));
  expect([permissions, hooks.Stop.length]).toEqual([{ allow: ["mcp__cdsh__*"], deny: ["Bash(rm:*)"] }, 2]);
  expect(JSON.parse(textOf(scratch, "home/.claude.json")).mcpServers.cdsh.args).toEqual(["mcp", "--host", "claude"]);
  expect(scratch.ok("init", "claude", { env: { SHELL: "/bin/zsh" } })).toBe("");
  scratch.ok("init", "claude", "--remove");
  expect(textOf(scratch, SETTINGS)).toBe(before);
  expect(existsSync(join(scratch.home, ".claude.json"))).toBe(false);
});

test("a shell that the user had chosen stays the real one, and comes back", () => {
  const scratch = new Scratch();
  scratch.write(SETTINGS, JSON.stringify({ env: { CLAUDE_CODE_SHELL: "/opt/zsh" } }));
  scratch.ok("init", "claude");
  expect(JSON.parse(textOf(scratch, SETTINGS)).env).toEqual({
    CLAUDE_CODE_SHELL: `${scratch.state}/bin/zsh`,
    CDSH_SHELL: "/opt/zsh",
  });
  scratch.ok("init", "claude", "--remove");
  expect(JSON.parse(textOf(scratch, SETTINGS))).toEqual({ env: { CLAUDE_CODE_SHELL: "/opt/zsh" } });
});

test("CLAUDE_CONFIG_DIR holds both files, and one that cannot be parsed changes neither", () => {
  const scratch = new Scratch();
  const options = { env: { CLAUDE_CONFIG_DIR: scratch.mkdir("config") } };
  const broken = scratch.write("config/.claude.json", "{");
  expectRefusal(scratch.cdsh("init", "claude", options), 1, broken);
  expect(existsSync(join(scratch.root, "config/settings.json"))).toBe(false);
  rmSync(broken);
  expect(scratch.ok("init", "claude", options)).toBe(`wrote ${scratch.root}/config/settings.json\nwrote ${broken}`);
});

test("the installed hooks block only tool calls, and with cdsh missing only when there is a guard", () => {
  const scratch = new Scratch();
  scratch.env.CDSH_HOME = join(scratch.root, "it's state");
  scratch.ok("init", "claude");
  const { hooks } = JSON.parse(textOf(scratch, SETTINGS));
  const blocking = () =>
    Object.entries(hooks)
      .filter(([, [group]]) => group.hooks[0].command)
      .map(([name, [group]]) => [name, scratch.call(["sh", "-c", group.hooks[0].command], { stdin: "{" })])
      .flatMap(([name, { code, stderr }]) => (code === 1 && stderr.includes("cdsh") ? [] : [[name, code]]));
  expect(blocking()).toEqual([]);
  rmSync(join(scratch.env.CDSH_HOME, "bin/cdsh"));
  expect(blocking()).toEqual([]);
  scratch.ok("guard", "set", "--write", scratch.sub);
  expect(blocking()).toEqual([["PreToolUse", 2]]);
});

test("init keeps a comment, and it and doctor say that the host ignores such a file", () => {
  const scratch = new Scratch();
  const file = scratch.write(SETTINGS, "// mine\n{}");
  expect(scratch.cdsh("init", "claude").stderr).toContain(`Claude Code cannot read ${file}`);
  expect(textOf(scratch, SETTINGS)).toStartWith("// mine\n");
  expect(scratch.cdsh("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining("plain JSON") });
});
