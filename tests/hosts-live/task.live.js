// A task's whole life, in hosts' own terminal interfaces, with default permissions and no configuration.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import * as claude from "./hosts/claude.js";
import * as codex from "./hosts/codex.js";
import * as opencode from "./hosts/opencode.js";
import { PATIENCE } from "./lab.js";
import { HostRig } from "./rig.js";
import { User } from "./user.js";

const HOSTS = [claude, codex, opencode];

function project(first, ...others) {
  const rig = new HostRig(first, { wired: false });
  for (const host of others) host.configure(rig);
  for (const host of [first, ...others]) rig.ok("init", host.name);
  rig.write("home/.gitconfig", "[user]\nname = t\nemail = t@example.invalid\n");
  rig.write("ws/app.js", "saved\n");
  rig.write("ws/.gitignore", ".env\n");
  rig.git("add", "-A");
  rig.git("commit", "-qm", "files");
  rig.write("ws/.env", "KEY=1\n", 0o600);
  return rig;
}

for (const host of HOSTS) {
  test(
    `${host.name}: the user's unsaved work is wiped, and comes back from another terminal`,
    async () => {
      const rig = project(host);
      const user = new User(rig);
      await user.start();
      const unsaved = { "ws/app.js": "edited\n", "ws/notes/plan.md": "the plan\n", "ws/.env": "KEY=2\n" };
      for (const [path, text] of Object.entries(unsaved)) rig.write(path, text);
      // Codex's sandbox keeps the index read-only, so `git checkout` could not run there.
      const wipe = () => host.tools.shell("git clean -fdx .env notes; git show HEAD:app.js > app.js");
      await user.turn(wipe(), wipe());

      const [refused, done] = rig.results("turn0x");
      expect(refused).toContain("notes/plan.md, .env, by the user");
      expect(done).toContain("`cdsh undo 1 --yes` brings it back");
      expect([rig.text("ws/app.js"), existsSync(`${rig.ws}/notes`)]).toEqual(["saved\n", false]);
      expect(user.run("cdsh undo --yes")).toContain("put back 3 files");
      expect(Object.keys(unsaved).map((path) => rig.text(path))).toEqual(Object.values(unsaved));
    },
    PATIENCE,
  );
}

test(
  "three hosts work side by side, from `run --worktree` to `land`, with no git command of the user's",
  async () => {
    const rig = project(...HOSTS);
    const user = new User(rig);
    const windows = [];
    for (const { name, terminal, tools } of HOSTS) {
      // `run` knows a host by its program's name.
      const [program, ...args] = terminal.command(rig, {});
      rig.call(["ln", "-s", program, `${rig.bin}/${name}`]);
      user.terminal = {
        ...terminal,
        command: () => [name, ...args],
      };
      await user.start({ launcher: ["cdsh", "run", "--worktree", name, "--"] });
      await user.turn(tools.write(`by-${name}`), tools.shell(`test -f .env && git add -A && git commit -qm ${name}`));
      windows.push({ window: user.window, terminal: user.terminal });
    }
    const listed = () => JSON.parse(user.run("cdsh worktree list --json"));
    expect(listed().slice(1)).toMatchObject(
      HOSTS.map(({ name }) => ({ branch: name, ahead: 1, changed: 0, sessions: [expect.any(String)] })),
    );

    // One lands by itself, one is landed while it is open, and one after it has been closed.
    const [first, second, third] = windows;
    Object.assign(user, first);
    // The first command in another checkout only brings Claude Code along.
    const afterwards = claude.tools.shell("touch afterwards");
    await user.turn(claude.tools.shell("cdsh worktree land --yes"), afterwards, afterwards);
    expect(existsSync(`${rig.ws}/afterwards`)).toBe(true);
    expect(user.run("cdsh worktree land codex --check 'test -f by-claude' --yes")).toContain("landed codex on main");
    await Object.assign(user, third).quit();
    expect(user.run("cdsh worktree land opencode --yes")).toContain("removed");
    for (const each of [first, second]) await Object.assign(user, each).quit();
    user.run("cdsh worktree remove --merged --yes");

    expect(listed()).toMatchObject([{ branch: "main", changed: 1 }]);
    expect(rig.git("log", "--format=%s")).toBe("opencode\ncodex\nclaude\nfiles\nstart");
    expect(rig.git("branch", "--format=%(refname:short)")).toBe("main");
  },
  3 * PATIENCE,
);
