import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { ClaudeRig } from "./claude-rig.js";
import { CLAUDE, EVERY_TOOL, MODEL, tools } from "./hosts/claude.js";
import { outside } from "./lab.js";

const { shell: bash, write, cd: cdTool, subagent } = tools;

async function expectResumesIn(rig, directory, said) {
  await rig.resume([bash("touch resumed")], { cwd: directory });
  expect(rig.requests()[0]).toContain(said);
  expect(rig.foldersWith("resumed")).toEqual([directory]);
  expect(rig.standing()).toMatchObject({ workspace: directory, override: null, relocation: null });
}

test("a confirmed switch waits for the host to exit, and the conversation goes on in the new workspace", async () => {
  const rig = new ClaudeRig();
  rig.write("home/.config/cdsh/config.toml", 'consent = "agent"');
  const steps = [
    bash("echo first words"),
    cdTool({ path: rig.other, workspace: true, confirmed: true }),
    outside(`cdsh relocate ${rig.other} --yes --session ${rig.id} 2> ${rig.home}/refusal`),
  ];
  // The namespace ends with its command, so that waits for the move.
  const settled = `cdsh status --session ${rig.id} | grep -q "^workspace *${rig.other}"`;
  await rig.turn(steps, { launcher: ["sh", "-c", `"$@" && until ${settled}; do sleep .2; done`, "-"] });
  expect(rig.text("home/refusal")).toContain("in the middle of a turn");
  await expectResumesIn(rig, rig.other, "first words");
});

test("--host moves a conversation that cdsh never saw, to a directory with a long name", async () => {
  const rig = new ClaudeRig({}, { wired: false });
  const target = rig.mkdir(`other/é 😀/${"long-".repeat(45)}`);
  await rig.turn([bash("echo first words"), subagent("kid")], { scripts: { kid: [] } });
  rig.own("relocate", target, "--host", "claude", "--yes");
  await expectResumesIn(rig, target, "first words");
  expect([...new Bun.Glob(`*/${rig.id}/subagents/*.jsonl`).scanSync(join(rig.home, ".claude/projects"))]).toEqual([
    expect.stringContaining("long-long"),
  ]);
});

test("relink takes only the renamed folder's conversations from a key that two folders share", async () => {
  const rig = new ClaudeRig();
  const [renamed, namesake, target] = [rig.mkdir("a-b"), rig.mkdir("a/b"), join(rig.root, "c")];
  await rig.turn([bash("echo first words")], { cwd: renamed });
  await rig.turn([bash("echo other words")], { cwd: namesake, start: [] });
  renameSync(renamed, target);
  rig.ok("relink", renamed, "--yes", { cwd: target });
  await expectResumesIn(rig, target, "first words");
  await rig.resume([], { cwd: namesake });
  expect(rig.requests()[0]).toContain("other words");
});

test("a move between two folders that share a key is resumed in the new one", async () => {
  const rig = new ClaudeRig();
  const [from, to] = [rig.mkdir("a-b"), rig.mkdir("a/b")];
  await rig.turn([bash("echo first words")], { cwd: from });
  rig.own("relocate", to, "--yes");
  await expectResumesIn(rig, to, "first words");
});

test("the native /cd becomes the session's workspace", async () => {
  const rig = new ClaudeRig();
  const keys = [["script:main", "done"], [`/cd ${rig.other}`, "Moved to"], ["script:next", "all done"], ["/exit"]];
  const argv = [CLAUDE, "--session-id", rig.id, ...MODEL, ...EVERY_TOOL];
  const typist = [process.execPath, join(import.meta.dir, "claude-typist.js"), JSON.stringify(keys), ...argv];
  await rig.jailed(typist, { main: [bash("cd sub")], next: [bash("touch a"), write("b"), { text: "all done" }] });
  expect([rig.foldersWith("a"), rig.foldersWith("b")]).toEqual([[rig.other], [rig.other]]);
  expect(rig.standing()).toMatchObject({ workspace: rig.other, override: null, previous: rig.sub });
});
