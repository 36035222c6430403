import { beforeEach, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { onCleanUp, Scratch } from "../../support/scratch.js";
import { CdshTerminal, KEY } from "../../support/terminal.js";

let box;
let tree;
beforeEach(() => {
  box = new Scratch();
  const identity = "[user]\nname = test\nemail = test@example.invalid\n";
  box.write("home/.config/git/config", identity);
  tree = box.worktree();
});

const inTree = (...args) => box.git(...args, { cwd: tree });
const words = (line) => line.replace(/ +/g, " ").trim();

function commit(folder, name, text) {
  box.write(`${folder}/${name}`, text);
  box.git("add", name, { cwd: folder });
  box.git("commit", "-qm", `Edit ${name}`, { cwd: folder });
}

async function open(options = {}, args = ["ui"]) {
  const terminal = new CdshTerminal(box, args, { ...options, env: { CDSH_SESSION: null, ...options.env } });
  await terminal.see("Worktrees of ws");
  return terminal;
}

test("it opens on the checkouts, with their agents, files, distance and state, and follows them", async () => {
  commit(tree, "a", "theirs\n");
  commit(box.ws, "a", "ours\n");
  box.write("tree/new", "");
  box.write("home/.config/cdsh/config.toml", "fence = true");
  box.ok("cd", tree);
  const terminal = await open();
  await terminal.see(/fix +one +idle fenced +1 +↑1 ↓1/);
  expect(words(terminal.lines[3])).toBe("▌ main");
  box.call(["git", "rebase", "main"], { cwd: tree, env: { GIT_COMMITTER_NAME: "test" } });
  box.git("worktree", "add", "-qb", "later", `${box.root}/later`);
  await terminal.see(/fix +one +rebasing.*\n +later/);
});

test.each([80, 160])("at %i columns the lists have the base and the author", async (columns) => {
  const long = box.mkdir("long");
  box.git("branch", "-m", "master");
  box.git("worktree", "add", "-qb", "a-rather-long-branch-name", long);
  commit(long, "a", "theirs\n");
  commit(box.ws, "b", "ours\n");
  const event = { event: "turn-start", session: "one", workspace: long, pid: process.pid };
  box.ok("hook", "pi", { stdin: JSON.stringify({ ...event, prompt: "Fix the login and tidy up" }) });
  box.sh("echo 'a line that makes this command long' > notes", { cwd: long });
  const terminal = await open({ columns });
  await terminal.see(/working +1 +↑1 ↓1 +master/);
  terminal.type(KEY.down + KEY.right);
  await terminal.see(/\+1 +Fix the/);
  await terminal.see("by Fix the login and tidy up");
});

test.if(process.platform === "linux")("a server that an agent started shows its port", async () => {
  const serve = "const { port } = Bun.serve({ port: 0, hostname: '127.0.0.1', fetch() {} }); console.log(port)";
  box.ok("cd", tree);
  const server = box.start("exec", "--", process.execPath, "-e", serve);
  const port = Buffer.from((await server.stdout.getReader().read()).value)
    .toString()
    .trim();
  onCleanUp(() => server.kill("SIGTERM"));
  await (await open()).see(new RegExp(`fix .*${port}`));
});

test("Enter shows a worktree's diff, which scrolls, and cannot drive the terminal", async () => {
  commit(tree, "long", Array.from({ length: 60 }, (_, line) => `line ${line}\n`).join(""));
  box.write("tree/new", "\x1b]0;title\x07\tend\r\n");
  const terminal = await open();
  terminal.type(`fix${KEY.enter}`);
  await terminal.see(/─ fix ─.* 1-22\/.*\+line 0/s);
  terminal.type("]]");
  await terminal.see("+\\x1b]0;title\\x07    end");
  terminal.type("q");
  await terminal.see("1/2");
});

test("a branch's commits, files and long lines can be read, and searched", async () => {
  for (const name of ["one", "two"])
    box.write(`tree/${name}`, `${"filler\n".repeat(30)}${"x".repeat(76)}Needle ${name}\n`);
  box.write("tree/picture", "\0");
  inTree("add", ".");
  inTree("commit", "-qm", "Trim the name\n\nSpaces broke the login.");
  const terminal = await open();
  terminal.type("fix");
  await terminal.see(/base main.*Trim the name \(test\)/s);
  terminal.type(KEY.enter);
  await terminal.see("Spaces broke the login.");
  terminal.type(`/needle${KEY.enter}`);
  await terminal.see(/xNee\n ↳dle one.*match 1\/2/s);
  terminal.type("n");
  await terminal.see(/─ fix +two.*↳dle two.*match 2\/2/s);
  terminal.type(`f${KEY.up}${KEY.up}`);
  await terminal.see(/ {2}one +new\n▌ picture +new +binary\n {2}two/);
  terminal.type(KEY.enter);
  await terminal.see(/─ fix +picture.*━━ picture +new +binary ━━/s);
});

test("a commit, and what is uncommitted, can each be read alone", async () => {
  commit(box.ws, "old", "before\n");
  inTree("merge", "-q", "main");
  commit(tree, "old", "first\n");
  commit(tree, "later", "second\n");
  box.write("tree/old", "draft\n");
  const terminal = await open();
  const only = async (shown, ...others) => {
    await terminal.see(shown);
    for (const other of others) expect(terminal.text).not.toContain(other);
  };
  terminal.type(`fix${KEY.enter}`);
  await terminal.see(/Uncommitted: 1 file.*\n━━ later +new ━+\n.*\n\n━━ old +uncommitted ━+\n/s);
  terminal.type("c");
  await terminal.see(/▌ All changes\n +Uncommitted: 1 file\n +\w{7} Edit later\n +\w{7} Edit old/);
  terminal.type(KEY.down + KEY.enter);
  await only(/─ fix +Uncommitted.*-first\n\+draft/s, "second", "before");
  terminal.type(">");
  await only(/─ fix +\w{7} Edit later.*\+second/s, "draft", "first");
  terminal.type(">");
  await only(/-before\n\+first/, "draft", "second");
  terminal.resize(160, 45);
  await terminal.see(/All changes +│.*▌ \w{7} Edit old +│/s);
});

test("the main checkout's review lists its unpushed commits", async () => {
  box.git("remote", "add", "origin", box.other);
  box.git("update-ref", "refs/remotes/origin/main", "main");
  box.git("branch", "--set-upstream-to", "origin/main");
  commit(box.ws, "a", "local\n");
  await (await open()).see(/1 unpushed.*Edit a \(test\).*\+local/s);
});

test("a commit's message is wrapped between words, and a resize keeps the place and whole labels", async () => {
  commit(box.ws, "LICENSE", "terms\n");
  inTree("merge", "-q", "main");
  box.write("tree/A", `${"long ".repeat(14)}\n`.repeat(40));
  inTree("add", ".");
  inTree("commit", "-qm", `Edit\n\n${"word ".repeat(14)}because it must`);
  inTree("rm", "-q", "LICENSE");
  const terminal = await open();
  terminal.type(`fix${KEY.enter}`);
  await terminal.see(/word\n {8}because it must/);
  terminal.type("]]");
  await terminal.see(/─\n━━ LICENSE/);
  terminal.resize(30, 24);
  await terminal.see(/─\n━━ LICENSE +deleted +unc\S*… ━━\n/);
  terminal.resize(160, 45);
  await terminal.see("▌ LICENSE  deleted  uncommitted");
});

test("a match is shown with the lines above it, and only a match has a number", async () => {
  commit(
    tree,
    "long",
    Array.from({ length: 90 }, (_, line) => `line ${line}${line % 40 === 39 ? " needle" : ""}\n`).join(""),
  );
  const terminal = await open();
  terminal.type(`fix${KEY.enter}`);
  await terminal.see("━━ long");
  terminal.type(`/needle${KEY.enter}`);
  await terminal.see(/\+line 36\n.*line 39 needle.*match 1\/2/s);
  terminal.type("g");
  await terminal.see("2 matching lines");
  terminal.type("N");
  await terminal.see(/line 79 needle.*match 2\/2/s);
});

test("? lists the review's keys, and comes back to it", async () => {
  commit(tree, "a", "work\n");
  const terminal = await open();
  terminal.type(`fix${KEY.enter}?`);
  await terminal.see(/Keys in the diff.*list the commits/s);
  terminal.type("q");
  await terminal.see(/─ fix ─.*\+work/s);
});

test("! opens the user's shell in the worktree, and comes back", async () => {
  const terminal = await open({ env: { SHELL: "/bin/sh", PS1: "ready> " } });
  terminal.type(`${KEY.down}!`);
  await terminal.see("ready>");
  terminal.type("touch made; exit\r");
  await terminal.see(/Worktrees of ws.*fix +1/s);
  terminal.type(KEY.escape);
  expect([(await terminal.finished()).code, existsSync(`${tree}/made`)]).toEqual([130, true]);
});

test("after filtering, each key in the footer works, and erasing the filter keeps the row", async () => {
  const terminal = await open({ env: { SHELL: "/bin/sh", PS1: "ready> " } });
  terminal.type("fix");
  await terminal.see("! shell  ^Y resume");
  terminal.type("?");
  await terminal.see("Keys in Worktrees");
  terminal.type(" !");
  await terminal.see("ready>");
  terminal.type("touch made; exit\r");
  await terminal.see(/> fix\n.*▌ fix +1/s);
  terminal.type(KEY.ctrl("u"));
  await terminal.see(/main.*\n▌ fix.*\+ new/s);
});

test("the review shows what the user did in the shell", async () => {
  const terminal = await open({ env: { SHELL: "/bin/sh", PS1: "ready> " } });
  terminal.type(KEY.down + KEY.enter);
  await terminal.see("scroll");
  terminal.type("!");
  await terminal.see("ready>");
  terminal.type("echo fresh > made; exit\r");
  await terminal.see("+fresh");
});

test("Ctrl-Y prints no way into a worktree that has gone", async () => {
  const event = { hook_event_name: "UserPromptSubmit", session_id: "a", cwd: tree, prompt: "Fix it" };
  box.ok("hook", "claude", { cwd: tree, stdin: JSON.stringify(event), env: { CDSH_SESSION: null } });
  box.git("worktree", "remove", tree);
  const terminal = await open();
  terminal.type(KEY.ctrl("r"));
  await terminal.see("Fix it");
  terminal.type(KEY.ctrl("y"));
  await terminal.see(/Its workspace is gone.*type a\s+path.*press \^O/s);
  terminal.type(KEY.enter);
  await terminal.see(/History of.*Its workspace is gone/s);
  terminal.type(`~/ws${KEY.ctrl("o")}`);
  await terminal.see(/to +~\/ws .*y queue it/s);
});

test("landing shows its plan, and only a y lands", async () => {
  commit(tree, "a", "work\n");
  const terminal = await open();
  terminal.type(`fix${KEY.ctrl("l")}y`);
  await terminal.see(/Land fix.*main.*y land/s);
  terminal.type(KEY.enter);
  await terminal.see("1/2");
  expect(existsSync(`${box.ws}/a`)).toBe(false);
  terminal.type(KEY.ctrl("l"));
  await terminal.see("y land");
  terminal.type("y");
  await terminal.see("✓ Land fix");
  expect([readFileSync(`${box.ws}/a`, "utf8"), existsSync(tree)]).toEqual(["work\n", false]);
  terminal.type(KEY.enter);
  await terminal.see("No worktree matches");
});

test("a session that only waits for a relocation does not hold a landing up", async () => {
  commit(tree, "a", "work\n");
  box.ok("cd", tree, "--workspace");
  const terminal = await open();
  terminal.type(`fix${KEY.ctrl("l")}`);
  await terminal.see("y land");
  expect(terminal.text).not.toContain("turn");
});

test("a landing that is refused says why", async () => {
  commit(tree, "a", "work\n");
  box.write("tree/a", "more\n");
  const terminal = await open();
  terminal.type(`fix${KEY.ctrl("l")}`);
  await terminal.see(/✗ Land fix.*uncommitted/s);
});

test("a failed check shows the end of its output and the verdict, and scrolls", async () => {
  commit(tree, "a", "work\n");
  box.git("config", "cdsh.check", String.raw`seq -f 'test %g ok' 60; printf -- '- \033[31mFAIL\033[0m\t500\n'; exit 1`);
  const terminal = await open();
  terminal.type(`fix${KEY.ctrl("l")}`);
  await terminal.see("y land");
  terminal.type("y");
  await terminal.see(/✗ Land fix.*↑ \d+ more lines.*- FAIL {4}500.*not landed/s);
  terminal.type("g");
  await terminal.see(/test 1 ok.*↓ \d+ more lines/s);
  terminal.type(KEY.down);
  await terminal.see("↑ 1 more line");
  terminal.type(KEY.end);
  await terminal.see("not landed");
});

test("a worktree is made, removed with its uncommitted file, and brought back from the main checkout's changes", async () => {
  const terminal = await open();
  terminal.type(`+new task${KEY.enter}`);
  await terminal.see("✓ New worktree");
  const file = box.write("worktrees/ws/new-task/notes", "unsaved");
  terminal.type(KEY.enter);
  await terminal.see(/▌ new-task +1/);
  terminal.type(KEY.ctrl("x"));
  await terminal.see(/uncommitted.*y remove/s);
  terminal.type("y");
  await terminal.see("✓ Remove new-task");
  expect(existsSync(file)).toBe(false);
  terminal.type(KEY.enter + KEY.right);
  await terminal.see(/Changes in main.*worktree remove new-task +-1 .*━━ ~\/worktrees\/ws\/new-task\/notes +deleted/s);
  expect(terminal.text).not.toMatch(new RegExp(`\\.git|${box.root}`));
  terminal.type(KEY.ctrl("z"));
  await terminal.see("y undo");
  terminal.type("y");
  await terminal.see("✓ Undo");
  expect(readFileSync(file, "utf8")).toBe("unsaved");
});

test("a session's changes are listed with their diff, and one is undone after a yes", async () => {
  const notes = box.write("tree/notes", "an hour's work\n");
  box.sh("touch elsewhere", { env: { CDSH_SESSION: "two" } });
  box.ok("cd", tree);
  box.sh("rm notes");
  box.sh("echo more > later");
  const terminal = await open();
  terminal.type(`${KEY.ctrl("r")}one${KEY.left}`);
  await terminal.see(/Changes of one.*echo more > later +\+1.*rm notes +-1/s);
  expect(terminal.text).not.toContain("elsewhere");
  terminal.type(KEY.down);
  await terminal.see("-an hour's work");
  terminal.type(KEY.ctrl("z"));
  await terminal.see(/restore +notes.*y undo/s);
  expect(existsSync(notes)).toBe(false);
  terminal.type("y");
  await terminal.see("✓ Undo");
  terminal.type(KEY.enter);
  await terminal.see(/rm notes +undone/);
  expect([readFileSync(notes, "utf8"), existsSync(`${tree}/later`)]).toEqual(["an hour's work\n", true]);
});

test("a screen that an agent's command opened changes no checkout", async () => {
  const terminal = await open({ env: { CDSH_INSIDE: "1" } });
  terminal.type(`fix${KEY.ctrl("x")}`);
  await terminal.see("an agent's command opened this screen");
  expect(inTree("branch", "--show-current")).toBe("fix");
});

test.each([
  [null, "claude --resume 'a b'"],
  ["named", "claude --resume"],
])("Ctrl-Y prints the command that resumes a conversation whose given name is %p", async (name, command) => {
  const event = { hook_event_name: "UserPromptSubmit", session_id: "a b", cwd: tree, prompt: "Fix it" };
  box.ok("hook", "claude", { cwd: tree, stdin: JSON.stringify(event), env: { CDSH_SESSION: name } });
  const terminal = await open();
  await terminal.see(/fix +Fix it/);
  terminal.type(KEY.down + KEY.ctrl("y"));
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `cd ${tree} && ${command}\n` });
});

test("an agent's history is one key away, and moving it asks first", async () => {
  box.ok("cd", tree);
  const terminal = await open();
  terminal.type(KEY.down + KEY.left);
  await terminal.see("History of one");
  terminal.type(KEY.down + KEY.enter + KEY.enter + KEY.enter);
  await terminal.see(/Move one.*from ~\/tree to ~\/ws/s);
  expect(box.where()).toBe(tree);
  terminal.type("y");
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `${box.ws}\n` });
  expect(box.where()).toBe(box.ws);
});

test("another project's session leads to that project's worktrees", async () => {
  box.git("init", "-qb", "theirs", box.other);
  box.sh("true", { cwd: box.other });
  const terminal = await open();
  terminal.type(KEY.ctrl("r"));
  await terminal.see("theirs");
  terminal.type(KEY.left + KEY.left);
  await terminal.see(/Worktrees of other.*▌ theirs +one/s);
});

test("--print gives a worktree's folder", async () => {
  const terminal = await open({}, ["ui", "--print"]);
  terminal.type(`fix${KEY.enter}`);
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `${tree}\n` });
});
