// One task in each host's own interface, with its default permissions: in the main checkout without cdsh, and in a
// worktree after `cdsh setup --yes`. CDSH_TEST_REPORT=1 prints the counts of prompts.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import * as codex from "./hosts/codex.js";
import { HOSTS } from "./hosts.js";
import { outside, PATIENCE } from "./lab.js";
import { HostRig } from "./rig.js";
import { User } from "./user.js";

const COMMIT = "git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm work";

/** `made`: the host is started as usual, and makes a worktree. `beside`: `cdsh run`, the fence, and the user's own worktree. */
async function promptsFor(host, place) {
  const statusLine = { type: "command", command: "cdsh status --line --stdin" };
  const rig = new HostRig(host, {
    wired: false,
    settings: place && host.name === "claude" ? { statusLine } : undefined,
  });
  rig.write("ws/f.txt", "old\nneedle\n");
  rig.write("ws/.gitignore", ".venv\n");
  rig.git("add", "-A");
  rig.git("commit", "-qm", "file");
  // So that there is an environment to load.
  rig.write("ws/.venv/pyvenv.cfg", "");
  const { shell, cd, write, read, edit, grep } = host.tools;
  const isBeside = place === "beside";
  rig.write(`bin/${host.name}`, "", 0o755);
  if (place) expect(rig.ok("setup", "--yes", ...(isBeside ? ["--fence"] : []))).toContain(host.title);
  if (isBeside) rig.git("worktree", "add", "-q", "-b", "task", `${rig.root}/ws-task`);
  const arrive = { made: cd({ worktree: "task" }), beside: cd({ path: "../ws-task" }) }[place] ?? [];
  const search = (!host.terminal?.searchesByShell && grep?.("needle")) || shell("grep -r needle .");
  const work = [search, write("by-tool"), read?.("f.txt") ?? [], edit("f.txt")];
  const steps = [arrive, shell("git status"), shell("touch by-shell"), work, shell(COMMIT)];
  const approvals = host.terminal ? await inTerminal(rig, place, steps) : await inBrowser(rig, steps);
  if (place) {
    const cwd = /^worktree (.*task)$/m.exec(rig.git("worktree", "list", "--porcelain"))[1];
    // Codex's sandbox refuses every commit, unless `cdsh run` has opened git's folders.
    if (host.name === "codex" && !isBeside) rig.call(["sh", "-c", COMMIT], { cwd });
    expect(rig.git("diff", "--name-only", "main", "task")).toBe("by-shell\nby-tool\nf.txt");
    expect(rig.git("status", "--porcelain")).toBe("");
    expect(rig.resultOf(search)).toContain("f.txt");
  }
  return approvals;
}

async function inTerminal(rig, place, steps) {
  const { addFolder, hasStatusLine } = rig.host.terminal;
  const user = new User(rig);
  await user.start({ launcher: place === "beside" ? ["cdsh", "run", "--"] : place ? undefined : [] });
  expect(user.asked.join()).not.toContain("the following folders");
  if (place === "beside" && addFolder) {
    await user.enter(addFolder(`${rig.root}/ws-task`));
    await user.see("Successfully added");
    await user.quit();
    await user.start();
    expect(user.asked).toHaveLength(1);
  }
  await user.turn(...steps);
  if (place && hasStatusLine) await user.see(place === "beside" ? "(task, fenced)" : "(task)");
  return user.approvals;
}

async function inBrowser(rig, steps) {
  const [, events] = await rig.host.act(rig, [["prompt", "script:main"], ["events"]], { main: steps });
  return events.filter(({ type }) => type === "approval/asked").length;
}

/** Plain `copilot` asks about the cd tool. Gemini CLI asks about every command outside its project, also `git status`. */
const MORE_PROMPTS = { copilot: { made: 1 }, gemini: { beside: 1 } };

for (const host of HOSTS) {
  const check = async () => {
    const [alone, made] = [await promptsFor(host), await promptsFor(host, "made")];
    // A host with no terminal interface has one writable folder.
    const beside = host.terminal ? await promptsFor(host, "beside") : 0;
    if (process.env.CDSH_TEST_REPORT) console.log(host.name, { alone, made, beside });
    const more = { made: 0, beside: 0, ...MORE_PROMPTS[host.name] };
    expect(Math.max(made - more.made, beside - more.beside)).toBeLessThanOrEqual(alone);
  };
  test(`${host.name}: a worktree costs only the prompts that the manual gives`, check, 3 * PATIENCE);
}

function codexProject() {
  const rig = new HostRig(codex);
  rig.write("home/.gitconfig", "[user]\nname = t\nemail = t@example.invalid\n");
  rig.write("ws/.gitattributes", "*.cfg filter=f\n");
  rig.write("ws/app.cfg", "port\n");
  rig.git("add", "-A");
  rig.git("commit", "-qm", "files");
  rig.git("config", "filter.f.smudge", "tr a-z A-Z");
  rig.git("config", "filter.f.clean", "tr A-Z a-z");
  return rig;
}

test("codex: started in a worktree, it commits and rebases, and outlives the removal of another", async () => {
  const rig = codexProject();
  const { shell } = codex.tools;
  rig.git("branch", "task");
  rig.git("commit", "-q", "--allow-empty", "-m", "later");
  rig.git("worktree", "add", "-q", `${rig.root}/beside`);
  rig.call(["ln", "-s", codex.CODEX, `${rig.bin}/codex`]);
  const main = [
    shell(`touch one && ${COMMIT} && git rebase main`),
    shell(`touch ${rig.ws}/.git/hooks/pre-commit ${rig.ws}/.git/commondir; git config a.b c`),
    outside(`git -C ${rig.ws} worktree remove ${rig.root}/beside`),
    shell("touch two && git add two && git commit -q --amend -m both"),
  ];
  const host = ["codex", "exec", "--dangerously-bypass-hook-trust", "script:main"];
  await rig.jailed(["cdsh", "run", "--worktree", "task", "--", ...host], { main });
  expect(rig.git("log", "--format=%s", "task")).toBe("both\nlater\nfiles\nstart");
  expect(
    ["beside", "ws/.git/hooks/pre-commit", "ws/.git/commondir"].filter((path) => existsSync(`${rig.root}/${path}`)),
  ).toEqual([]);
  expect(rig.text("ws/.git/config")).not.toContain("[a]");
});

test("codex: started by itself in a subfolder, it gets a worktree that it can write, with its filtered files", async () => {
  const rig = codexProject();
  const { shell, cd } = codex.tools;
  await rig.turn([cd({ worktree: "task" }), shell("cat app.cfg >seen; echo MORE >>app.cfg")], { cwd: rig.sub });
  const cwd = `${rig.sub}/.worktrees/task`;
  expect([rig.text(`${cwd}/seen`), rig.git("status", "--short", "--ignored", { cwd })]).toEqual([
    "PORT\n",
    expect.stringMatching(/^ ?M app.cfg\n\?\? seen$/),
  ]);
});
