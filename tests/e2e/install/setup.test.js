import { beforeEach, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { DEFAULTS } from "../../../src/session/config.ts";
import { CDSH, expectRefusal, Scratch, until } from "../../support/scratch.js";
import { CdshTerminal, KEY } from "../../support/terminal.js";

let box;
let config;
beforeEach(() => {
  box = new Scratch();
  config = `${box.home}/.config/cdsh/config.toml`;
  for (const host of ["claude", "pi"]) box.write(`bin/${host}`, "", 0o755);
});

const read = (path) => readFileSync(path, "utf8");
const wired = () => [...box.ok("init").matchAll(/^(\w+) .*wired up$/gm)].map(([, name]) => name);
const onTerminal = (...args) => new CdshTerminal(box, ["setup", ...args], { env: { HOME: box.home }, columns: 120 });

test("it wires the installed hosts, proves the result, and is repeatable", () => {
  const output = box.ok("setup", "--yes");
  expect(output).toContain("a cd lasts");
  expect(output).toContain("Restart Claude Code");
  expect([wired(), existsSync(config)]).toEqual([["pi", "claude"], false]);
  expect(box.cdsh("setup", "--yes").stderr).toContain("nothing to change");
  expect(box.cdsh("doctor").code).toBe(0);
});

test("without a terminal or --yes, and in a dry run, nothing is written", () => {
  expectRefusal(box.cdsh("setup"), 1, "--yes");
  expect(box.ok("setup", "--dry-run", "--fence")).toContain("+fence = true");
  expect(readdirSync(box.home)).toEqual([]);
});

test("an agent's command cannot run it", () => {
  expectRefusal(box.sh("cdsh setup --yes"), 1, "not the user's");
  expectRefusal(box.sh("cdsh init pi"), 1, "not the user's");
  expect(wired()).toEqual([]);
  box.ok("init", "pi");
  expectRefusal(box.sh("cdsh init pi --remove"), 1, "not the user's");
  expect(wired()).toEqual(["pi"]);
});

test("the diff has only what changes, and no raw escapes", () => {
  box.write("home/.claude/settings.json", '{"env":{"TOKEN":"dummy-1"},"permissions":{"allow":["dummy-2"]}}');
  box.write("home/.codex/config.toml", 'mcp_servers = { docs = { command = "dummy-3" } }');
  box.write("home/.dsh/cordis.patch.yml", "[{id: a, config: {key: dummy-4}}] # dummy-5");
  box.write("home/.pi/agent/settings.json", '{"shellPath": "/bin/\\u009bsh" /* \x1b]0;dummy-6\x07 */}');
  const diff = box.ok("setup", "--dry-run");
  expect(diff).toContain("+mcp_servers.cdsh.required = true");
  expect(diff).toContain('-shellPath = "/bin/\\u009bsh"');
  expect(diff).not.toMatch(/dummy|\x1b|\x9b/);
});

test("a read-only file is left alone, with the rest of its host", () => {
  const settings = box.write("home/.claude.json", "{}", 0o444);
  expectRefusal(box.cdsh("setup", "--yes"), 1, `${settings} is read-only`);
  expect([wired(), read(settings), existsSync(`${box.home}/.claude`)]).toEqual([["pi"], "{}", false]);
  chmodSync(settings, 0o640);
  box.ok("setup", "--yes");
  expect(statSync(settings).mode & 0o777).toBe(0o640);
});

const strace = (injection) => [
  "strace",
  "-fo",
  `${box.root}/trace`,
  "-e",
  "trace=renameat2",
  "-e",
  `inject=renameat2:${injection}`,
];

test.if(Bun.which("strace") !== null)(
  "a host's save just before the rename is kept, and a kill leaves no copy",
  async () => {
    const settings = box.write("home/.pi/agent/settings.json", '{"token": "dummy"}');
    box.call([...strace("signal=KILL"), CDSH, "init", "pi"]);
    expect([readdirSync(`${box.home}/.pi/agent`).filter((name) => name.includes("tmp")), read(settings)]).toEqual([
      [],
      '{"token": "dummy"}',
    ]);
    box.write("trace", "");
    const init = Bun.spawn([...strace("delay_enter=2s:when=1"), CDSH, "init", "pi"], {
      env: box.env,
      stdio: ["ignore", "ignore", "ignore"],
    });
    await until(() => read(`${box.root}/trace`).includes("renameat2("), "the rename");
    box.write(settings, '{"theme": "dark"}');
    expect(await init.exited).toBe(0);
    expect(JSON.parse(read(settings))).toMatchObject({ theme: "dark", shellPath: expect.any(String) });
    expect(readdirSync(`${box.state}/wiring`).filter((name) => name.includes("tmp"))).toEqual([]);
  },
);

test("one host's unreadable file stops only that host", () => {
  const settings = box.write("home/.claude/settings.json", "{ broken");
  expectRefusal(box.cdsh("setup", "--yes"), 1, "Claude Code is skipped", settings);
  expect([wired(), read(settings), existsSync(`${box.home}/.claude.json`)]).toEqual([["pi"], "{ broken", false]);
  expectRefusal(box.cdsh("setup", "--yes", "--remove"), 1, "until what was skipped is out");
  expect(wired()).toEqual([]);
});

test("a broken configuration stops the setup, but not the removal", () => {
  box.ok("setup", "--yes");
  box.write(config, "fence = ");
  expectRefusal(box.cdsh("setup", "--yes"), 1, config);
  expectRefusal(box.cdsh("setup", "--yes", "--remove"), 1, config);
  expect([wired(), read(config)]).toEqual([[], "fence = "]);
});

test.each([
  '# mine\nconsent = "user"',
  "\ufeff# mine\r\nconsent = 'user' # why\r\n\r\n# the end\r\n",
  "# nothing yet\n",
  "worktrees = false\n",
  "fence   = false # for now\n",
  "",
])("the configuration %j keeps its comments, and comes back whole", (text) => {
  box.write(config, text);
  const environment = !DEFAULTS.environment;
  box.ok("setup", "--yes", "--fence", `--environment=${environment}`);
  expect(Bun.TOML.parse(read(config))).toEqual({ ...Bun.TOML.parse(text), fence: true, environment });
  expect(read(config).match(/#.*/g)).toEqual(text.match(/#.*/g));
  expect(box.cdsh("setup", "--yes", "--remove").stderr).toContain(box.state);
  expect(read(config)).toBe(text);
});

test("--remove takes back only the settings that setup changed", () => {
  const worktrees = `worktrees = ${!DEFAULTS.worktrees}\n`;
  box.ok("setup", "--yes", `--worktrees=${!DEFAULTS.worktrees}`, "--fence");
  box.ok("setup", "--yes", "--no-fence");
  expect(read(config)).toBe(worktrees);
  box.ok("setup", "--yes", "--remove");
  expect(readdirSync(box.home)).toEqual([".local"]);
  box.write(config, "# why\nfence = True\n");
  box.ok("setup", "--yes", "--fence", `--worktrees=${!DEFAULTS.worktrees}`);
  box.write(config, `${read(config)}follow = "never"\n`);
  box.ok("setup", "--yes", "--remove");
  expect(read(config)).toBe('# why\nfence = true\nfollow = "never"\n');
});

test("on a terminal it lists the files and asks once, and what a host saves meanwhile is kept", async () => {
  box.write(config, "fence = true\n");
  const terminal = onTerminal();
  await terminal.see("Go ahead?");
  expect(terminal.row("~/.claude/settings.json")).toMatch(/new: .*hooks/);
  expect(terminal.row("other checkouts")).toMatch(/fence +on/);
  terminal.type(`d${KEY.enter}`);
  await terminal.see(/Go ahead.*Go ahead/s);
  const settings = box.write("home/.claude/settings.json", '{"model": "m"}');
  terminal.type(KEY.enter);
  expect(await terminal.finished()).toEqual({ code: 0, stdout: expect.stringContaining("+hooks.PreToolUse[] = ") });
  expect([read(config), JSON.parse(read(settings)).model]).toEqual(["fence = true\n", "m"]);
});

test("Ctrl-C at a question cancels the whole setup", async () => {
  const terminal = onTerminal();
  await terminal.see("Go ahead?");
  terminal.type(KEY.ctrl("c"));
  expect((await terminal.finished()).code).toBe(130);
  expect(wired()).toEqual([]);
});

test.if(Bun.which("strace") !== null)("where a system call fails, setup names it and wires no host", () => {
  const box = new Scratch();
  const hostHome = box.mkdir("home/.dsh");
  const failing = ["strace", "-f", "-o", "/dev/null", "-e", "trace=flock", "-e", "inject=flock:error=ENOSYS"];
  const { code, stdout, stderr } = box.call([...failing, CDSH, "setup", "--yes"], { env: { CDSH_SESSION: null } });
  expect([code, readdirSync(hostHome)], stderr).toEqual([1, []]);
  expect(stdout).toContain("locking a file");
});
