import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { expectRefusal, Scratch } from "../../support/scratch.js";
import { CdshTerminal } from "../../support/terminal.js";

// The command line, as people type it.

test.each([
  [["land"], "cdsh worktree land"],
  [["diff"], "cdsh worktree diff"],
  [["ls"], "`cdsh worktree list` or `cdsh session list`"],
  [["--session", "x", "log"], "`cdsh history` or `cdsh changes`"],
  [["histroy"], "there is no such command. Did you mean history?"],
  [["rm"], "cdsh worktree remove"],
  [["help", "udno"], "undo"],
  [["run", "claude"], "cdsh run -- AGENT"],
])("%p names the way out", (words, hint) => {
  for (const CDSH_SESSION of ["one", null])
    expectRefusal(new Scratch().cdsh(...words, { env: { CDSH_SESSION } }), 2, hint);
});

test("a script on PATH still runs, whatever its name", () => {
  const box = new Scratch();
  box.write("bin/land", "echo landed\n\0", 0o755);
  expect(box.ok("land")).toBe("landed");
});

test("help and version are commands too", () => {
  const box = new Scratch();
  expect(box.ok("help")).toBe(box.ok("--help"));
  expect(box.ok("help", "worktree", "land")).toBe(box.ok("worktree", "land", "--help"));
  expect(box.ok("version")).toBe(box.ok("--version"));
});

function startTurn(box, session, prompt) {
  const event = { event: "turn-start", session, workspace: box.ws, pid: process.pid, prompt };
  box.ok("hook", "pi", { stdin: JSON.stringify(event) });
}

test("a short id names the one conversation that it was shown for, and never a script's session", () => {
  const box = new Scratch();
  const named = (id) => JSON.parse(box.ok("status", "--json", "--session", id)).session;
  startTurn(box, "0123abcd-first", "Fix the login");
  box.ok("session", "open", "--session", "workflow-1");
  expect(["0123abcd", "workflow"].map(named)).toEqual(["0123abcd-first", "workflow"]);
  startTurn(box, "0123abcd-second", "Speed up search");
  expectRefusal(box.cdsh("status", "--session", "0123abcd"), 2, "2 sessions begin with 0123abcd");
});

test("lists show local time, and sessions their state and title", () => {
  const box = new Scratch();
  const env = { TZ: "Asia/Kathmandu", CDSH_SESSION: "s" };
  box.ok("cd", "sub", { env });
  const [{ at }] = JSON.parse(box.ok("history", "--json", { env }));
  const local = new Date(at).toLocaleTimeString("en-GB", { timeZone: env.TZ, timeStyle: "short" });
  expect(box.ok("history", { env })).toContain(`${local}  ${box.sub}`);
  startTurn(box, "talk", "Fix the login");
  expect(box.ok("session", "list")).toMatch(/^talk\tpi\t.*\tworking\t[\d: -]+\tFix the login$/m);
});

test("an agreement that is not enough says why", () => {
  const box = new Scratch();
  const reply = (...flags) => box.cdsh("cd", box.other, "--workspace", ...flags).stderr;
  expect(reply()).not.toContain("not enough");
  expect(reply("--confirmed")).toContain("not enough here: that folder is outside the workspace and its repository");
});

test("on a terminal, the list of sessions has headings", async () => {
  const box = new Scratch();
  startTurn(box, "talk", "Fix the login");
  const terminal = new CdshTerminal(box, ["-c", "cdsh session list >&2"], { binary: "/bin/sh" });
  await terminal.see(/SESSION +HOST +DIRECTORY +STATE +LAST +TITLE\ntalk +pi +~\/ws +working/);
});

test.each([
  ["a repository", "git init -q"],
  ["a plain folder", "true"],
])("undo in the home folder leaves %s below it alone, unless that has been deleted", (_, setUp) => {
  const box = new Scratch();
  const notes = box.write("home/shop/notes", "mine");
  const [inShop, atHome] = [{ cwd: `${box.home}/shop` }, { cwd: box.home, env: { CDSH_SESSION: null } }];
  box.call(["/bin/sh", "-c", setUp], inShop);
  box.sh("touch made", inShop);
  expectRefusal(box.cdsh("undo", "--yes", atHome), 1, `change 1, in ${inShop.cwd}`, "cdsh undo 1");
  expect(existsSync(`${inShop.cwd}/made`)).toBe(true);
  box.write("home/.config/cdsh/config.toml", 'collisions = "off"');
  box.sh("rm -rf shop", { cwd: box.home, env: { CDSH_SESSION: "two" } });
  expect(existsSync(notes)).toBe(false);
  box.ok("undo", "--yes", atHome);
  expect(existsSync(notes)).toBe(true);
});
