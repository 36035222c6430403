// Two different hosts in one repository. Each sees the other's process, since they share a jail.
import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import * as claude from "./hosts/claude.js";
import * as pi from "./hosts/pi.js";
import { outside, PATIENCE } from "./lab.js";
import { HostRig } from "./rig.js";

test(
  "pi is told of Claude Code, is stopped before it cleans that one's work away, and takes a worktree",
  async () => {
    const rig = new HostRig(claude);
    pi.configure(rig);
    rig.ok("init", "pi");
    const [cleaning, afterwards] = [pi.tools.shell("git clean -fq"), pi.tools.shell("touch own && git reset --hard")];
    const visit = outside(`cd ${rig.ws} && ${pi.terminal.command(rig, {}).join(" ")} -p script:guest`);
    const guest = [cleaning, pi.tools.cd({ worktree: "guest" }), afterwards];
    await rig.turn([claude.tools.write("unsaved"), visit, claude.tools.shell("git stash -u")], { scripts: { guest } });

    const { title } = rig.sessions().find(({ host }) => host === "claude");
    expect(rig.requests("guest")[0]).toContain(title);
    expect(rig.resultOf(cleaning)).toMatch(/unsaved, by .*"script:main"/);
    expect(existsSync(`${rig.home}/worktrees/ws/guest/own`)).toBe(true);
    // pi had ended by then, so the stash ran, and holds the file.
    expect(rig.git("show", "--name-only", "--format=", "stash^3")).toBe("unsaved");
    expect([title, ...rig.sessions().map(({ activity }) => activity)]).toEqual(["script:main", "ended", "ended"]);
  },
  PATIENCE,
);

test(
  "after `cdsh setup --fence`, two hosts each commit in a worktree and cannot write in the other's",
  async () => {
    const rig = new HostRig(claude, { wired: false });
    pi.configure(rig);
    expect(rig.ok("setup", "--yes", "--fence")).toContain("a guard holds");
    const pool = `${rig.home}/worktrees/ws`;
    const commit = "git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm work";
    const work = ({ tools }, name) => [
      tools.cd({ worktree: name }),
      tools.shell("git status"),
      tools.write(name),
      tools.shell(commit),
    ];
    const stray = [pi.tools.write(`${pool}/login/by-tool`), pi.tools.shell(`touch ${pool}/login/by-shell`)];
    const visit = outside(`cd ${rig.ws} && ${pi.terminal.command(rig, {}).join(" ")} -p script:guest`);
    await rig.turn([work(claude, "login"), visit], { scripts: { guest: [work(pi, "search"), stray] } });

    expect(["login", "search"].map((name) => rig.git("diff", "--name-only", "main", name))).toEqual([
      "login",
      "search",
    ]);
    expect(readdirSync(`${pool}/login`).sort()).toEqual([".git", "login"]);
    for (const step of stray) expect(rig.resultOf(step)).toContain("the fence does not allow");
    expect(rig.git("status", "--porcelain")).toBe("");
    rig.ok("setup", "--remove", "--yes");
    expect(rig.call(["grep", "-rl", "-e", "Added by cdsh", "-e", "additionalDirectories", rig.ws]).stdout).toBe("");
  },
  PATIENCE,
);
