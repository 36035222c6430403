import { beforeEach, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, renameSync, statSync } from "node:fs";
import { RenamedProject } from "../../support/project.js";
import { CDSH, expectRefusal } from "../../support/scratch.js";

let box;
beforeEach(() => {
  box = new RenamedProject();
});

test("it works the old name out, shows one plan, and brings everything along", () => {
  box.rename();
  expect(box.cdsh("doctor", { cwd: box.store }).stdout).toContain(`this folder was ${box.ws}`);
  const { stderr } = box.relink("--dry-run");
  for (const words of ["claude: 1 conversation", "codex: 1 conversation", "trust, allowed tools", "is repaired"])
    expect(stderr).toContain(words);
  expectRefusal(box.relink(), 1, "--yes");
  expect(box.relink("--yes")).toMatchObject({ code: 0 });
  box.expectRelinked();
  expect(box.ok("worktree", "next", "--session", "one", { cwd: box.store })).toBe(`${box.home}/worktrees/ws/next`);
  expect(box.cdsh("doctor", { cwd: box.store }).stdout).not.toContain("this folder was");
});

test("it covers the projects below a renamed folder", () => {
  const [before, after] = [box.mkdir("code"), `${box.root}/work`];
  box.mkdir("code/api");
  box.git("init", "-q", { cwd: `${before}/api` });
  box.git("commit", "-q", "--allow-empty", "-m", "start", { cwd: `${before}/api` });
  box.git("worktree", "add", "-q", "../api-fix", { cwd: `${before}/api` });
  box.ok("--session", "below", "-c", "cd ../api-fix", { cwd: `${before}/api` });
  renameSync(before, after);
  box.ok("relink", "--yes", { cwd: after });
  expect(box.ok("--session", "below", "-c", "git branch --show-current", { cwd: `${after}/api` })).toBe("api-fix");
});

test("several old names are listed", () => {
  renameSync(box.ws, `${box.root}/middle`);
  box.ok("session", "open", "--session", "later", { cwd: `${box.root}/middle` });
  renameSync(`${box.root}/middle`, box.store);
  expectRefusal(box.relink("--yes"), 1, `cdsh relink ${box.ws}`, `cdsh relink ${box.root}/middle`);
});

test("while the old folder is there, it keeps its trust and its worktrees", () => {
  box.call(["cp", "-a", box.ws, box.store]);
  expect(box.relink(box.ws, "--yes").stderr).toContain("that folder is still there");
  expect(
    [".claude.json", ".codex/config.toml", "worktrees/ws/fix/.git"].filter((name) =>
      box.text(name).includes(box.store),
    ),
  ).toEqual([]);
});

test("what the new name has already is never overwritten", () => {
  const projects = { [box.ws]: { allowedTools: ["a"], mcpServers: { s: { command: "old" }, t: {} } } };
  projects[box.store] = { hasTrustDialogAccepted: false, allowedTools: ["b"], mcpServers: { s: { url: "new" } } };
  box.write("home/.claude.json", JSON.stringify({ projects }));
  const memory = `${box.claudeFolder(box.store)}/memory`;
  box.write(`${memory}/MEMORY.md`, "newer");
  box.rename();
  expect(box.relink("--yes").stderr).toContain("MEMORY.old.md");
  expect(["MEMORY.md", "MEMORY.old.md"].map((name) => box.text(`${memory}/${name}`))).toEqual(["newer", "remembered"]);
  expect(JSON.parse(box.text(".claude.json")).projects).toEqual({
    [box.ws]: projects[box.ws],
    [box.store]: { hasTrustDialogAccepted: false, allowedTools: ["b", "a"], mcpServers: { s: { url: "new" }, t: {} } },
  });
});

test("a folder that shares the storage key keeps its conversations and the memory", () => {
  const twin = `${box.root}-ws`;
  const log = box.addClaude("theirs", twin);
  box.rename();
  expect(box.relink("--yes").stderr).toContain(`${twin} shares it`);
  const memories = [box.ws, box.store].map((directory) => `${box.claudeFolder(directory)}/memory/MEMORY.md`);
  expect([log, ...memories].map(existsSync)).toEqual([true, true, true]);
});

test("a folder that shares Qwen Code's key keeps the memory", () => {
  const folderOf = (directory) => `${box.home}/.qwen/projects/${directory.replace(/[^a-zA-Z0-9]/g, "-")}`;
  box.write(`${folderOf(box.ws)}/chats/theirs.jsonl`, `${JSON.stringify({ cwd: `${box.root}-ws` })}\n`);
  box.write(`${folderOf(box.ws)}/memory/MEMORY.md`, "remembered");
  box.rename();
  box.relink("--yes");
  expect([box.ws, box.store].map((each) => existsSync(`${folderOf(each)}/memory/MEMORY.md`))).toEqual([true, true]);
});

test("conversations in other places are found", () => {
  const named = box.addClaude("c2", box.ws, `${box.home}/.claude/projects/named`);
  box.write("home/.cache/.gemini/tmp/ws/.project_root", box.ws);
  box.write("home/.cache/.gemini/tmp/ws/chats/session-1-5eed0000.jsonl", '{"sessionId":"5eed0000-1"}\n');
  box.write("home/.cache/.gemini/tmp/ws/memory/MEMORY.md", "");
  box.rename();
  expect(box.relink("--yes")).toMatchObject({ code: 0 });
  expect(box.text(named)).toContain(`"relocatedCwd":"${box.store}"`);
  expect(readdirSync(`${box.home}/.cache/.gemini/tmp/store`).sort()).toEqual([".project_root", "chats", "memory"]);
});

test("a conversation that cannot be read is named, and the rest move", () => {
  const damaged = [
    box.write(`${box.claudeFolder(box.ws)}/bad.jsonl`, "\0\0\0"),
    box.write(box.rollout.replace("0001.jsonl", "0002.jsonl"), `\0\0"cwd":"${box.ws}"\n`),
    box.write(`home/.pi/agent/sessions/--${box.ws.slice(1).replaceAll("/", "-")}--/1_p.jsonl`, "{"),
  ];
  box.rename();
  expectRefusal(box.relink("--yes"), 1, ...damaged);
  box.expectRelinked();
});

test.if(process.geteuid() === 0 && process.platform === "linux")(
  "odd permissions stop neither a move nor its undo",
  () => {
    const folder = box.write(`${box.claudeFolder(box.ws)}/c1/closed/file`, "").replace("/closed/file", "");
    chmodSync(box.root, 0o755);
    box.call(["chown", "-R", "54321:54321", box.root]);
    chmodSync(`${folder}/closed`, 0);
    chmodSync(folder, 0o555);
    const asUser = (...args) =>
      box.call(["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", CDSH, ...args]);
    expect(asUser("relocate", box.other, "--host", "claude", "--session", "c1", "--yes")).toMatchObject({ code: 0 });
    expect(asUser("relocate", "--undo", "--session", "c1", "--yes")).toMatchObject({ code: 0 });
    expect([folder, `${folder}/closed`].map((path) => statSync(path).mode & 0o777)).toEqual([0o555, 0]);
    expect(readdirSync(`${box.home}/.claude`)).toEqual(["projects"]);
  },
);

test("--host takes one host's conversations, and a second run takes the rest", () => {
  box.rename();
  expect(box.relink("--host", "codex", "--yes").stdout).toMatch(/^codex\t.*\n$/);
  expect(box.relink(box.ws, "--yes").stdout).not.toContain("codex\t");
  box.expectRelinked();
});
