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
  [["histroy"], "there is no command `histroy`. Did you mean `cdsh history`?"],
  [["rm"], "cdsh worktree remove"],
  [["help", "udno"], "undo"],
  [["run", "claude"], "cdsh run -- AGENT"],
  [["exec", "ls"], "cdsh exec -- ls"],
  [["back"], "cdsh cd -"],
  [["guard", "off"], "cdsh guard clear"],
  [["guard", "nonsense"], "There are set, show, check, clear"],
  [["worktree"], "add, list, diff, land, remove"],
  [["worktree", "rm", "fix"], "cdsh worktree remove NAME"],
  [["worktree", "land", "--nonsense"], "cdsh worktree land --help"],
  [["worktree", "land", "--no-check"], "there is no option --no-check"],
  [["undo", "--no-path"], "there is no option --no-path"],
  [["worktree", "add"], "a name is missing.\n"],
  [["cd", "--confirmed", "sub"], "--confirmed needs --workspace"],
  [["worktree", "--dry-run", "remove", "fix"], "cdsh worktree remove --dry-run"],
  [["--json", "status"], "cdsh status --json"],
  [["--verison"], "verison"],
  [["session", "close", "abc"], "--session ID"],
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
  for (const word of ["version", "-v", "-V"]) expect(box.ok(word)).toBe(box.ok("--version"));
});

function startTurn(box, session, prompt) {
  const event = { event: "turn-start", session, workspace: box.ws, pid: process.pid, prompt };
  box.ok("hook", "pi", { stdin: JSON.stringify(event) });
}

test.each([
  ["3f2a9c1e-77aa-4bbb-8ccc-0123456789ab", "3f2a9c1e"],
  ["01a2d939-1234-7bbb-8ccc-0123456789ab", "456789ab"],
  ["session-3f2a9c1e-77aa-4bbb-8ccc-0123456789ab", "456789ab"],
  ["ses_3f2a9c1e7ffeAbCdEfGh012345", "Gh012345"],
  ["review-10", "review-10"],
])("the conversation %s is shown as %s, and every command takes that back", (id, short) => {
  const box = new Scratch();
  startTurn(box, id, "Fix the login");
  box.ok("--session", id, "-c", "touch made; cd sub");
  expect(box.ok("changes", { env: { CDSH_SESSION: null } })).toContain(`"Fix the login" (${short})`);
  expect(box.ok("--session", short, "-c", "pwd")).toBe(box.sub);
  box.ok("guard", "set", "--write", ".", "--session", id);
  expect(box.ok("guard", "show", "--session", short)).toContain(box.sub);
  box.ok("guard", "clear", "--session", short);
  expect(box.ok("guard", "show", "--session", id)).toBe("no guard");
});

test("a UUID's start names its conversation if no other has it, and a new name is no part of another", () => {
  const box = new Scratch();
  const named = (id) => JSON.parse(box.ok("status", "--json", "--session", id)).session;
  const [first, second] = ["1234", "5678"].map((part) => `01a2d939-${part}-7bbb-8ccc-01234567${part}`);
  for (const id of [first, second, "review-10"]) startTurn(box, id, "Fix the login");
  expect(["01a2d939-12", "review-1"].map(named)).toEqual([first, "review-1"]);
  expectRefusal(box.cdsh("status", "--session", "01a2d939"), 2, "01a2d939 is short for 2 sessions");
});

test("the words after -- are paths for undo and changes, and operands for the other commands", () => {
  const box = new Scratch();
  box.ok("-c", "touch a b");
  box.ok("-c", "touch c");
  expect(JSON.parse(box.ok("changes", "--json", "--", "a")).map(({ id }) => id)).toEqual([1]);
  box.ok("undo", "--yes", "1", "--", "a");
  expect(["a", "b", "c"].map((name) => existsSync(`${box.ws}/${name}`))).toEqual([false, true, true]);
  box.write("ws/--json/file", "");
  box.ok("cd", "--", "--json");
  expect(box.ok("pwd")).toBe(`${box.ws}/--json`);
  expectRefusal(box.cdsh("history", "--", "extra"), 2, "extra");
});

test("another language's script, or a saved diff, is not run as a shell script", () => {
  const box = new Scratch();
  box.write("bin/agent", "#!/usr/bin/env node\ntouch ran\n", 0o755);
  box.write("ws/diff", "> ran\n");
  expectRefusal(box.cdsh("agent"), 2, "cdsh run -- agent");
  expectRefusal(box.cdsh("diff"), 2, "cdsh worktree diff");
  expect(existsSync(`${box.ws}/ran`)).toBe(false);
});

test("a word like a subcommand makes no branch, but leads to one that exists", () => {
  const box = new Scratch();
  box.call(["sh", "-c", "git init -q; git -c user.name=t -c user.email=t@example.invalid commit -qm 1 --allow-empty"]);
  for (const word of ["lst", "dif", "remov", "LIST", "switch", "unlock"])
    expectRefusal(box.cdsh("worktree", word), 2, `cdsh worktree add ${word}`);
  box.call(["git", "branch", "status"]);
  for (const word of ["status", "lint"]) expect(box.ok("worktree", word)).toEndWith(`/${word}`);
  expectRefusal(box.cdsh("worktree", "remove", "lint", "--yes", "--", "--dry-run"), 1, "--dry-run");
  expect(box.ok("worktree", "list")).toContain("lint");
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
