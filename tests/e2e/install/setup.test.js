import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expectRefusal, Scratch } from "../../support/scratch.js";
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
  const output = box.ok("setup", "--yes", "--worktrees");
  expect(output).toContain("a cd lasts");
  expect(output).toContain("Restart Claude Code");
  expect([wired(), read(config)]).toEqual([["pi", "claude"], "worktrees = true\n"]);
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
  expect(wired()).toEqual([]);
});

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
  box.ok("setup", "--yes", "--fence", "--environment");
  expect(Bun.TOML.parse(read(config))).toEqual({ ...Bun.TOML.parse(text), fence: true, environment: true });
  expect(read(config).match(/#.*/g)).toEqual(text.match(/#.*/g));
  expect(box.cdsh("setup", "--yes", "--remove").stderr).toContain(box.state);
  expect(read(config)).toBe(text);
});

test("--remove leaves only the state, and what the user wrote since", () => {
  box.ok("setup", "--yes", "--worktrees", "--fence");
  box.ok("setup", "--yes", "--no-fence");
  expect(read(config)).toBe("worktrees = true\n");
  box.ok("setup", "--yes", "--remove");
  expect(readdirSync(box.home)).toEqual([".local"]);
  box.write(config, "# why\nfence = true\n\nworktrees = true\n");
  box.ok("setup", "--yes", "--remove");
  expect(read(config)).toBe("# why\nfence = false\n");
});

test("on a terminal it asks, and what a host saves meanwhile is kept", async () => {
  box.write(config, "fence = true\n");
  const terminal = onTerminal();
  for (const [question, answer] of [
    [/worktrees.*\[y\/N\]/, "y"],
    [/anywhere else\? \[Y\/n\]/, ""],
    ["direnv", ""],
  ]) {
    await terminal.see(question);
    terminal.type(answer + KEY.enter);
  }
  await terminal.see(/Make these changes to \d files\?/);
  const settings = box.write("home/.claude/settings.json", '{"model": "m"}');
  terminal.type(`y${KEY.enter}`);
  expect((await terminal.finished()).code).toBe(0);
  expect([read(config), JSON.parse(read(settings)).model]).toEqual(["fence = true\nworktrees = true\n", "m"]);
});

test("Ctrl-C at a question cancels the whole setup", async () => {
  const terminal = onTerminal();
  await terminal.see("worktrees");
  terminal.type(KEY.ctrl("c"));
  expect((await terminal.finished()).code).toBe(130);
  expect(wired()).toEqual([]);
});
