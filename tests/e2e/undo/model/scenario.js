// A scenario is plain data: where its files lie, two sessions, and steps that the player takes one after another.
import { existsSync } from "node:fs";
import { Commands } from "./commands.js";
import { FILES, PROJECT, projectSteps, WORKTREE } from "./project.js";
import { Random } from "./random.js";

const SHELLS = ["bash", existsSync("/usr/bin/zsh") ? "zsh" : "bash"];
const PLAIN_FILES = FILES.filter((word) => !word.includes("'"));

/** A command waits at its gate, a named pipe, until a later step resumes it. Calls thus overlap in a fixed order. */
export function gateOf(call) {
  return `/run/gate-${call}`;
}

export function generate(seed) {
  const random = new Random(seed);
  const hasWorktree = random.chance(0.25);
  const commands = new Commands(random, hasWorktree);
  const sessionIn = (workspace) => {
    const host = random.pick(["shell", "dsh", "claude"]);
    return { host, shell: host === "dsh" ? "bash" : random.pick(SHELLS), workspace };
  };
  const sessions = { one: sessionIn(PROJECT), two: sessionIn(hasWorktree ? WORKTREE : PROJECT) };
  const session = () => (random.chance(0.6) ? "one" : "two");
  const statements = (least, most) => random.several(least, most, () => commands.statement());

  const waiting = [];
  let calls = 0;
  const call = (script, more) => ({ do: "call", call: ++calls, session: session(), script, ...more });
  const gated = (waits, scriptAround) => {
    waiting.push(calls + 1);
    return call(scriptAround(`cat ${gateOf(calls + 1)}`), { waits });
  };
  const takeWaiting = () => waiting.splice(random.below(waiting.length), 1)[0];
  const withJob = (gate) => [`{ (${gate}; ${commands.inCheckout()}) >/dev/null 2>&1 & }`, ...statements(0, 1)];

  const plainFile = () => [commands.file(), random.pick(PLAIN_FILES)].find((word) => PLAIN_FILES.includes(word));

  const step = () =>
    random.weighted(
      [20, () => call(statements(1, 2))],
      [4, () => gated("foreground", (gate) => [...statements(0, 1), gate, ...statements(1, 2)])],
      [1, () => gated("background", (gate) => [gate, ...statements(1, 2)])],
      [2, () => gated("job", withJob)],
      [waiting.length * 6, () => ({ do: "resume", call: takeWaiting() })],
      [waiting.length, () => ({ do: "kill", call: takeWaiting(), isReported: random.chance(0.5) })],
      [2, () => call(statements(1, 2), { killAfterMs: random.below(40) })],
      [random.chance(0.2) ? 1 : 0, () => call(statements(1, 2), { whileAsked: commands.save() })],
      [5, () => ({ do: "write", session: session(), path: plainFile(), text: random.uniqueWord() })],
      [9, () => ({ do: "user", command: commands.save() })],
      [2, () => ({ do: "turn", session: session(), edge: random.pick(["start", "end"]) })],
      [2, () => ({ do: "signal-background", signal: random.chance(0.9) ? "SIGKILL" : "SIGSTOP" })],
      [1, () => ({ do: "cdsh", args: ["changes"] })],
      [2, () => ({ do: "cdsh", args: ["undo", "--yes", ...random.pick([[], ["--force"], ["1", "--force"]])] })],
      [hasWorktree ? 1 : 0, () => ({ do: "cdsh", args: ["worktree", "remove", "fix", "--force", "--yes"] })],
    );

  const project = projectSteps(random, hasWorktree);
  if (random.chance(0.005)) project.splice(1, 0, { do: "commit-many", count: 20_000 });
  const firstTurn = random.chance(0.6) ? [{ do: "turn", session: "one", edge: "start" }] : [];
  return {
    seed,
    /** With `split`, the state is on another file system than the project, and cannot link to it. */
    storage: random.pick(["disk", "memory", "memory", "split"]),
    restoresBy: random.pick(["change", "path"]),
    sessions,
    steps: [...project, ...firstTurn, ...random.several(4, 10, step)],
  };
}
