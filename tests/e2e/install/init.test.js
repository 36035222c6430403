import { beforeEach, expect, test } from "bun:test";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { HOSTS } from "../../../src/hosts/index.ts";
import { expectRefusal, Scratch } from "../../support/scratch.js";

let box;
let settings;
beforeEach(() => {
  box = new Scratch();
  settings = `${box.home}/.pi/agent/settings.json`;
});

const faults = () => JSON.parse(box.cdsh("doctor", "--json").stdout).filter(({ ok }) => !ok);

test.each(HOSTS.map(({ name }) => name))("init %s shows a diff, is repeatable, and can be removed", (host) => {
  expect(box.ok("init", host, "--dry-run")).toContain("+++ ");
  expect(readdirSync(box.home)).toEqual([]);
  expect(box.ok("init", host)).toContain("wrote ");
  expect(box.ok("init", host)).toBe("");
  expect(box.ok("init")).toMatch(new RegExp(`^${host} .*wired up$`, "m"));
  box.ok("init", host, "--remove");
  expect(box.ok("init", host, "--remove")).toBe("");
  expect(readdirSync(box.home)).toEqual([".local"]);
});

const SETTINGS = { claude: ".claude/settings.json", gemini: ".gemini/settings.json", pi: ".pi/agent/settings.json" };

test.each([
  ["claude", SETTINGS.claude, '{"model":"opus","env":{"A":"1"}}'],
  ["claude", SETTINGS.claude, '{ "env": {}, "hooks": { "Stop": [ ] } }'],
  ["claude", SETTINGS.claude, "{}\n"],
  ["claude", SETTINGS.claude, ""],
  ["gemini", SETTINGS.gemini, "// nothing yet"],
  ["pi", SETTINGS.pi, '{"shellPath":"\\/bin\\/zsh"}'],
  ["codex", ".codex/config.toml", 'model = "m"'],
  ["codex", ".codex/config.toml", ""],
  ["dsh", ".dsh/cordis.patch.yml", "[]"],
])("--remove gives %s's %s back as %j", (host, path, text) => {
  const file = box.write(`home/${path}`, text);
  expect(box.ok("init", host)).toContain(file);
  box.ok("init", host, { env: { SHELL: "/bin/zsh" } });
  box.ok("init", host, "--remove");
  expect(readFileSync(file, "utf8")).toBe(text);
});

test("what the user has changed since init stays, in a file that init made", () => {
  box.ok("init", "pi");
  box.write(settings, readFileSync(settings, "utf8").replace("{", '{\n  "theme": "dark",'));
  box.ok("init", "pi", "--remove");
  expect(readFileSync(settings, "utf8")).toBe('{\n  "theme": "dark"\n}\n');
});

test("with no receipt, a file that held only the wiring still goes", () => {
  box.ok("init", "pi");
  rmSync(`${box.state}/wiring`, { recursive: true });
  box.ok("init", "pi", "--remove");
  expect(existsSync(settings)).toBe(false);
});

test.each([
  ["claude", ".claude.json", '{"mcpServers":{"cdsh":{"command":"mine"}}}'],
  ["gemini", SETTINGS.gemini, '{"mcpServers":{"cdsh":{"command":"mine"}}}'],
  ["codex", ".codex/config.toml", '[mcp_servers.cdsh]\ncommand = "mine"\n'],
])("%s: the user's own server called cdsh is neither replaced nor removed", (host, path, text) => {
  const file = box.write(`home/${path}`, text);
  expectRefusal(box.cdsh("init", host), 1, file, "another MCP server");
  box.ok("init", host, "--remove");
  expect(readFileSync(file, "utf8")).toBe(text);
  expect(faults()).toEqual([]);
});

test.if(process.geteuid() === 0)("run by root, it leaves everything to the home's owner", () => {
  box.write(`home/${SETTINGS.claude}`, "{}");
  box.call(["chown", "-R", "54321:54321", box.home]);
  for (const { name } of HOSTS) box.ok("init", name);
  expect(box.call(["find", box.home, "!", "-uid", "54321", "-o", "!", "-gid", "54321"]).stdout).toBe("");
});

test.each([
  ["dsh", false],
  ["gemini", true],
])("init and doctor say that %s's sandbox hides a state folder under /tmp", (host, ok) => {
  const env = { CDSH_HOME: new Scratch("/tmp").state };
  expect(box.cdsh("init", host, { env }).stderr).toContain(`hides ${env.CDSH_HOME}`);
  const findings = JSON.parse(box.cdsh("doctor", "--json", { env }).stdout);
  expect(findings.find(({ message }) => message.includes(`hides ${env.CDSH_HOME}`))).toMatchObject({ check: host, ok });
});

test("the user's settings, shell, layout, mode and link survive", () => {
  const original = '\ufeff{\r\n\t// mine\r\n\t"theme": "dark",\r\n\t"shellPath": "/bin/zsh"\r\n}\r\n';
  const real = box.write("dotfiles/pi.json", original, 0o640);
  box.mkdir("home/.pi/agent");
  symlinkSync(real, settings);
  box.ok("init", "pi");
  expect(readFileSync(real, "utf8")).toContain(`${box.state}/bin/bash`);
  expect([lstatSync(settings).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
  box.ok("init", "pi", "--remove");
  expect(readFileSync(real, "utf8")).toBe(original);
});

test("a file that cannot be parsed, or is not ours, changes nothing", () => {
  box.write(settings, '{"theme": ');
  expectRefusal(box.cdsh("init", "pi"), 1, settings, "line 1");
  expect(existsSync(`${box.home}/.pi/agent/extensions`)).toBe(false);
  const plugin = box.write("home/.config/opencode/plugins/cdsh.js", "// my own");
  expectRefusal(box.cdsh("init", "opencode"), 1, plugin);
  expectRefusal(box.cdsh("init", "emacs"), 2, "opencode");
});

test("hosts' home variables are honoured, and the links go through the name on PATH", () => {
  const env = { PI_CODING_AGENT_DIR: "~/elsewhere", OPENCODE_CONFIG_DIR: box.other };
  expect(box.ok("init", "pi", { env })).toContain(`${box.home}/elsewhere/settings.json`);
  expect(box.ok("init", "opencode", { env })).toBe(`wrote ${box.other}/plugins/cdsh.js`);
  expect(readlinkSync(`${box.state}/bin/bash`)).toBe(`${box.bin}/cdsh`);
});

test("doctor proves a round trip, and gives the fix for each fault", () => {
  box.ok("init", "pi");
  expect(box.ok("doctor")).toMatch(/round trip +a cd lasts[\s\S]*pi +wired up; hook last called never/);
  rmSync(`${box.home}/.pi/agent/extensions/cdsh.js`);
  rmSync(`${box.state}/bin/cdsh`);
  box.write("home/.config/cdsh/config.toml", "follow = [");
  box.write(`${box.state}/sessions/0/session.json`, "{");
  expect(box.cdsh("doctor").code).toBe(1);
  expect(faults().map(({ check, fix }) => [check, typeof fix])).toEqual([
    ["config", "string"],
    ["state", "string"],
    ["pi", "string"],
    ["pi", "string"],
  ]);
});

test("a hook ignores unknown events, and refuses malformed input", () => {
  expectRefusal(box.cdsh("hook", "pi", { stdin: "{" }), 2, "JSON");
  expectRefusal(box.cdsh("hook", "emacs", { stdin: "{}" }), 2, "pi");
});

test("a host started under an orchestrator's id keeps that id's directory and guard", () => {
  box.ok("cd", "sub");
  box.ok("guard", "set", "--write", "deep");
  box.ok("session", "alias", "step");
  const ask = (event) =>
    JSON.parse(
      box.ok("hook", "pi", {
        stdin: JSON.stringify({ session: "pi-1", workspace: box.ws, pid: 1, parent: "step", ...event }),
      }),
    );
  const write = (path) => ask({ event: "before-tool", tool: "write", input: { path } });
  expect(write("a").error).toContain("guard");
  expect(write(`file://${box.sub}/a`).error).toContain("guard");
  box.ok("cd", "deep");
  expect(write("a")).toEqual({ changes: { path: `${box.deep}/a` } });
  expect(ask({ event: "cd-tool", input: { path: ".." } }).error).toContain("cannot move");
});
