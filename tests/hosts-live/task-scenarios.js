// Scenarios as in scenarios.js, for what keeps a task from harm and brings it to an end.
import { expect } from "bun:test";
import { outside } from "./lab.js";

export const HARM_RUN = {
  "a discard of the user's work is stopped once, and undo takes back that call alone": (rig, { shell }) => {
    const files = [rig.write("ws/draft", "unsaved\n"), `${rig.ws}/later`];
    const discard = shell("git clean -fq");
    return {
      steps: [discard, discard, outside(`echo meanwhile > ${files[1]}`), shell("true")],
      check() {
        const [first, second] = rig.results();
        expect(first).toContain("the same call again will run");
        expect(second).toContain("`cdsh undo 1 --yes` brings it back");
        rig.ok("undo", "1", "--yes");
        expect(files.map((path) => rig.text(path))).toEqual(["unsaved\n", "meanwhile\n"]);
      },
    };
  },
};

export const TASK_RUN = {
  "a kill by name that would reach the user's process is stopped, and only the agent's own are listed": (
    rig,
    { shell },
  ) => {
    const kill = shell("pkill -f 'sleep 777[1]'");
    const started = "setsid sleep 7771 >/dev/null 2>&1 & until pgrep -f 'sleep 777[1]$' >/dev/null; do sleep 0.1; done";
    return {
      steps: [outside(started), outside(`cdsh ps --all --json > ${rig.root}/listed`), kill],
      check() {
        expect(rig.resultOf(kill)).toContain("(not an agent's). This session has none running");
        expect(JSON.parse(rig.text("listed"))).toEqual([]);
      },
    };
  },

  "from a worktree, a write in the main checkout is stopped once": (rig, { shell, write, cd }) => {
    const writes = [write(`${rig.ws}/by-tool`), shell(`echo x > ${rig.ws}/by-shell`)];
    return {
      steps: [cd({ worktree: "away" }), shell("pwd"), ...writes.flatMap((step) => [step, step])],
      check() {
        expect(rig.results().filter((result) => result.includes("is in another checkout of this"))).toHaveLength(2);
        rig.expectPlaces({ "by-tool": rig.ws, "by-shell": rig.ws });
      },
    };
  },

  "an agent lands its own work, and goes on in the main checkout": (rig, { shell, write, cd }, host) => {
    // Codex's sandbox keeps git's files read-only, so there the user lands it, once the agent has left.
    const act = host.name === "codex" ? (command) => outside(`cd ${rig.ws}/.worktrees/task && ${command}`) : shell;
    rig.write("home/.gitconfig", "[user]\nname = t\nemail = t@example.invalid\n");
    const land = act("cdsh worktree land --yes");
    const back = host.name === "codex" ? shell(`cd ${rig.ws}/.`) : [];
    return {
      steps: [
        [cd({ worktree: "task" }), shell("pwd"), write("work"), act("git add -A && git commit -qm work")],
        [back, land, shell("touch after-shell"), write("after-write")],
      ],
      check() {
        expect(rig.git("log", "--format=%s", "main")).toBe("work\nstart");
        rig.expectPlaces({ "after-shell": rig.ws, "after-write": rig.ws });
        if (!land.outside) expect(rig.resultOf(land)).not.toMatch(/exit code [1-9]|getcwd/i);
      },
    };
  },
};
