// Two different hosts in one repository. Each sees the other's process, since they share a jail.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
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

    const { session, title } = rig.sessions().find(({ host }) => host === "claude");
    expect(rig.requests("guest")[0]).toContain(session);
    expect(rig.resultOf(cleaning)).toContain(`in use by the session "${session}"`);
    expect(existsSync(`${rig.home}/worktrees/ws/guest/own`)).toBe(true);
    // pi had ended by then, so the stash ran, and holds the file.
    expect(rig.git("show", "--name-only", "--format=", "stash^3")).toBe("unsaved");
    expect([title, ...rig.sessions().map(({ activity }) => activity)]).toEqual(["script:main", "ended", "ended"]);
  },
  PATIENCE,
);
