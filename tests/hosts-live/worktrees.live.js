// One task in each host's own terminal interface, with its default permissions: in the main checkout without cdsh,
// and in a new worktree with it. CDSH_TEST_REPORT=1 prints the counts of prompts.
import { expect, test } from "bun:test";
import { HOSTS } from "./hosts.js";
import { PATIENCE } from "./lab.js";
import { HostRig } from "./rig.js";
import { User } from "./user.js";

const COMMIT = "git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm work";

async function promptsFor(host, place) {
  const rig = new HostRig(host, { wired: false });
  rig.write("ws/f.txt", "old\nneedle\n");
  rig.git("add", "-A");
  rig.git("commit", "-qm", "file");
  const { shell, cd, write, read, edit, grep } = host.tools;
  if (place) {
    rig.write("home/.config/cdsh/config.toml", "worktrees = true\nfence = true\n");
    rig.ok("init", host.name);
  }
  if (place === "beside") rig.git("worktree", "add", "-q", "-b", "task", `${rig.root}/ws-task`);
  const user = new User(rig);
  await user.start({ launcher: place ? ["cdsh", "run", "--"] : [], question: place && host.terminal.folderQuestion });
  const arrive = { made: cd({ worktree: "task" }), beside: cd({ path: "../ws-task" }) }[place] ?? [];
  const search = (!host.terminal.searchesByShell && grep?.("needle")) || shell("grep -r needle .");
  const work = [search, write("by-tool"), read?.("f.txt") ?? [], edit("f.txt")];
  await user.turn(arrive, shell("touch by-shell"), work, shell(COMMIT));
  if (place) {
    expect(rig.git("diff", "--name-only", "main", "task"), user.screen()).toBe("by-shell\nby-tool\nf.txt");
    expect(rig.git("status", "--porcelain")).toBe("");
    expect(rig.resultOf(search)).toContain("f.txt");
    if (host.terminal.hasStatusLine) await user.see("(task, fenced)");
  }
  return user.approvals;
}

for (const host of HOSTS.filter(({ terminal }) => terminal)) {
  const check = async () => {
    const [alone, made, beside] = [
      await promptsFor(host),
      await promptsFor(host, "made"),
      await promptsFor(host, "beside"),
    ];
    if (process.env.CDSH_TEST_REPORT) console.log(host.name, { alone, made, beside });
    expect(Math.max(made, beside)).toBeLessThanOrEqual(alone);
  };
  test(`${host.name}: a worktree costs no more prompts than the main checkout`, check, 3 * PATIENCE);
}
